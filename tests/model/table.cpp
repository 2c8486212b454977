#include "tests/model/table.hpp"

#include <algorithm>
#include <cmath>

#include <boost/test/unit_test.hpp>

namespace weft::model {

Table::Table(size_t row_count) : rows(row_count) { add("id", types::int64, integer); }

Table& Table::add(std::string name, Type type, const std::function<Value(size_t)>& value_at) {
  schema.push_back({std::move(name), type});
  for (size_t row = 0; row < rows.size(); ++row) rows[row].push_back(value_at(row));
  return *this;
}

size_t Table::position_of(std::string_view name) const { return find_field(schema, name).value(); }

Vector to_vector(const Values& values, Type type) {
  DictionaryBuilder words;
  Vector vector = visit_values(type.layout(), [&]<class T>(T) {
    auto [result, out] = make_vector<T>(type, values.size());
    for (const Value& value : values) {
      if constexpr (std::is_same_v<T, double>) {
        *out++ = value.is_null() ? NAN : value.real;
      } else if (type.layout() == Layout::coded) {
        *out++ = static_cast<T>(words.add(value.is_null() ? "~" : value.text));
      } else {
        *out++ = static_cast<T>(value.is_null() ? value_range(type).greatest : value.integer);
      }
    }
    return result;
  });
  if (type.layout() == Layout::coded) vector.dictionary = std::move(words).finish();
  if (std::ranges::any_of(values, &Value::is_null)) {
    uint8_t* valid = make_validity(vector);
    for (const Value& value : values) *valid++ = !value.is_null();
  }
  return vector;
}

Batch to_batch(const Table& table) {
  Batch batch{{}, table.rows.size()};
  for (size_t column = 0; column < table.schema.size(); ++column) {
    Values values;
    values.reserve(batch.rows);
    for (const Row& row : table.rows) values.push_back(row[column]);
    batch.columns.push_back(to_vector(values, table.schema[column].type));
  }
  return batch;
}

Values to_values(const Vector& vector) {
  Values values(vector.size);
  const Layout layout = vector.type.layout();
  for (size_t row = 0; row < vector.size; ++row) {
    if (vector.is_null(row)) continue;
    values[row] = layout == Layout::coded ? text(std::string(vector.text(row)))
                  : layout == Layout::f64 ? real(vector.at<double>(row))
                                          : integer(vector.integer(row));
  }
  return values;
}

Rows to_rows(const Batch& batch) {
  Rows rows(batch.rows, Row(batch.columns.size()));
  for (size_t column = 0; column < batch.columns.size(); ++column) {
    Values values = to_values(batch.columns[column]);
    for (size_t row = 0; row < batch.rows; ++row) rows[row][column] = std::move(values.at(row));
  }
  return rows;
}

void check_equal(const Rows& found, const Rows& expected, std::string_view what) {
  const auto [ours, theirs] = std::ranges::mismatch(found, expected);
  BOOST_CHECK_MESSAGE(ours == found.end() && theirs == expected.end(),
                      what << "\n  gives " << found.size() << " rows, and the model "
                           << expected.size() << "; row " << ours - found.begin() << " is "
                           << (ours == found.end() ? "absent" : to_text(*ours)) << ", not "
                           << (theirs == expected.end() ? "absent" : to_text(*theirs)));
}

}  // namespace weft::model
