#pragma once

#include <string>
#include <vector>

#include "dataflow/plan/key_label.hpp"
#include "dataflow/storage/scheme.hpp"

namespace weft::plan {

/// How the rows of a fragment are divided among its groups.
struct Grouping {
  enum class Kind : uint8_t {
    single,     ///< One group has them all.
    stored,     ///< The groups are partitions of stored tables, and nothing has moved.
    hashed,     ///< A shuffle has spread the rows by the hash of some columns.
    other,      ///< Several groups, whose keys say nothing about their rows.
    inherited,  ///< Inside a function: whatever groups it is mapped over.
  };

  Kind kind = Kind::single;
  /// For `stored`: the scheme, the type of each level's key, and the positions of the columns that
  /// hold it. An `mr` over stored partitions has just the first two. For `hashed`, just those
  /// positions, for each hashed column.
  Scheme scheme;
  std::vector<Type> key_types;
  std::vector<std::vector<uint32_t>> keys;
  std::vector<GroupKey> listed{{}};
  std::vector<uint32_t> keyed_by;
  std::string description;
  KeyLabels labels;  ///< Only if the plan is described, and the keys mean something to a user.
};

struct SortedColumn {
  uint32_t position;
  bool descending = false;
  bool nulls_first = false;

  bool operator==(const SortedColumn&) const = default;
};

/// What is known of how some rows lie.
struct Shape {
  Grouping grouping;
  std::vector<SortedColumn> order;
  std::vector<uint32_t> fixed;
};

}  // namespace weft::plan
