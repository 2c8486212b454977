#pragma once

#include <functional>
#include <string>

#include "codecs/vector.hpp"
#include "tests/model/value.hpp"

namespace weft::model {

struct Table {
  /// Starts with one column, `id`, which numbers the rows from 0.
  explicit Table(size_t row_count);

  /// Adds a column of `value_at(row)`.
  Table& add(std::string name, Type type, const std::function<Value(size_t)>& value_at);
  size_t position_of(std::string_view name) const;

  Schema schema;
  Rows rows;
};

/// Under each NULL lies an extreme value, which shows in the result of a kernel that reads it.
Vector to_vector(const Values& values, Type type);
Batch to_batch(const Table& table);
Values to_values(const Vector& vector);
Rows to_rows(const Batch& batch);

/// Fails the test, showing `what` and the first difference, unless the rows are equal.
void check_equal(const Rows& found, const Rows& expected, std::string_view what);

}  // namespace weft::model
