#include "tests/support/samples.hpp"

#include <arrow/array/array_base.h>
#include <arrow/json/from_string.h>
#include <arrow/record_batch.h>
#include <fmt/format.h>

#include "codecs/arrow_arrays.hpp"

namespace weft::test {

std::string create_numbers(size_t count) {
  std::string tables = "digits d1";
  std::string number = "d1.d";
  for (size_t place = 10; place < count; place *= 10) {
    tables += fmt::format(", digits d{}", place);
    number += fmt::format(" + {0} * d{0}.d", place);
  }
  return fmt::format(R"(
      CREATE TABLE numbers (i LONG);
      INSERT INTO numbers
      WITH digits (d) AS (VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9))
      SELECT {0} AS i FROM {1} WHERE {0} < {2} ORDER BY i;)",
                     number, tables, count);
}

std::shared_ptr<arrow::RecordBatch> arrow_batch(const std::vector<JsonColumn>& columns) {
  arrow::FieldVector fields;
  arrow::ArrayVector arrays;
  for (const auto& [name, type, values] : columns) {
    fields.push_back(arrow::field(name, type));
    arrays.push_back(checked(arrow::json::ArrayFromJSONString(type, values)));
  }
  return arrow::RecordBatch::Make(arrow::schema(fields), arrays.at(0)->length(), arrays);
}

}  // namespace weft::test
