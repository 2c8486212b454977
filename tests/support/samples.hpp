#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/type_fwd.h>

namespace weft::test {

/// A script that makes the table `numbers (i LONG)`, with `count` rows that rise from 0.
std::string create_numbers(size_t count);

/// A query that would take years over 100,000 `numbers`, and needs little memory.
inline constexpr std::string_view endless_query =
    "SELECT count(*) FROM numbers a, numbers b, numbers c WHERE a.i + b.i + c.i < 0";

struct JsonColumn {
  std::string name;
  std::shared_ptr<arrow::DataType> type;
  std::string values;  ///< A JSON array.
};

std::shared_ptr<arrow::RecordBatch> arrow_batch(const std::vector<JsonColumn>& columns);

}  // namespace weft::test
