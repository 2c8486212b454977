#pragma once

#include <optional>
#include <string>

#include "tests/model/database.hpp"
#include "tests/model/random.hpp"

namespace weft::model {

/// How one column divides rows, in a database or in a repartitioning.
struct Division {
  enum class Kind : uint8_t { value, range, list, hash };

  Field key;
  Kind kind = Kind::value;
  Values bounds;
  std::vector<Values> entries;
  size_t buckets = 0;  ///< For every kind but VALUE.

  /// What orders the groups: for VALUE the key, and otherwise its bucket, if it has one.
  std::optional<Value> place(const Value& value) const;
  /// What `group_key` gives for a place.
  Value name_of(const Value& place) const;
  /// As in CREATE DATABASE.
  std::string sql() const;
};

/// The columns of a `RandomDatabase` that rows can be divided by.
Schema key_columns();

/// A division for a database. It has a place for every key but, if it is a RANGE or a LIST, NULL.
Division stored_division(Random& random, const Field& key);
/// A division for a job, which may leave keys out. The entries of a LIST are single values.
Division requested_division(Random& random, const Field& key);

/// Two tables, `a` and `b`, under a random scheme of up to three levels. Their columns are `id`,
/// the key columns `day`, `sym` and `k`, which differ in width between the two, `v` and `x`.
struct RandomDatabase {
  RandomDatabase(Random& random, size_t most_rows);

  void load_into(Database& database) const;
  /// The place of a row at each level of the scheme.
  Row partition_of(const Row& row) const;
  /// The rows of a table in source order: by partition, and then as they were loaded.
  Rows scan(size_t table) const;

  std::vector<Division> scheme;
  std::vector<Table> tables;
  size_t writes;
};

}  // namespace weft::model
