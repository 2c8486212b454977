#include "lookup.hpp"

#include <arrow/array/array_binary.h>
#include <arrow/record_batch.h>

namespace weft::command {

std::vector<std::vector<std::string>> look_up(Session& session, std::string_view query,
                                              const std::vector<Value>& values) {
  std::vector<std::vector<std::string>> rows;
  Result result = session.execute(query, values, "<shell>");
  while (const auto batch = result.next()) {
    for (int64_t row = 0; row < batch->num_rows(); ++row) {
      std::vector<std::string>& cells = rows.emplace_back();
      for (const auto& column : batch->columns())
        cells.push_back(dynamic_cast<const arrow::StringArray&>(*column).GetString(row));
    }
  }
  return rows;
}

std::string lower_case(std::string_view name) {
  std::string folded(name);
  for (char& c : folded) {
    if (c >= 'A' && c <= 'Z') c += 'a' - 'A';
  }
  return folded;
}

}  // namespace weft::command
