#include "tests/support/lake.hpp"

#include <arrow/io/file.h>
#include <arrow/table.h>
#include <parquet/arrow/writer.h>

#include "codecs/arrow_arrays.hpp"

namespace weft::test {

std::string Lake::write_parquet(const std::string& name, const std::vector<JsonColumn>& columns,
                                int64_t row_group_rows) const {
  return write_parquet(
      name, arrow_batch(columns),
      parquet::WriterProperties::Builder().max_row_group_length(row_group_rows)->build());
}

std::string Lake::write_parquet(
    const std::string& name, const std::shared_ptr<arrow::RecordBatch>& rows,
    const std::shared_ptr<parquet::WriterProperties>& properties,
    const std::shared_ptr<parquet::ArrowWriterProperties>& arrow_properties) const {
  std::string path = folder.write(name, "");
  check(parquet::arrow::WriteTable(
      *checked(arrow::Table::FromRecordBatches({rows})), arrow::default_memory_pool(),
      checked(arrow::io::FileOutputStream::Open(path)), properties->max_row_group_length(),
      properties, arrow_properties));
  return path;
}

std::string Lake::placed(std::string_view script) const {
  std::string text;
  for (const char c : script) text += c == '@' ? folder.path().string() : std::string(1, c);
  return text;
}

}  // namespace weft::test
