#pragma once

#include <string>
#include <vector>

#include <parquet/properties.h>

#include "tests/support/samples.hpp"
#include "tests/support/sql.hpp"

namespace weft::test {

/// A session and a folder of files, for which `@` stands in the text of a statement.
struct Lake {
  /// Each returns the path.
  std::string write_parquet(const std::string& name, const std::vector<JsonColumn>& columns,
                            int64_t row_group_rows = 2) const;
  std::string write_parquet(
      const std::string& name, const std::shared_ptr<arrow::RecordBatch>& rows,
      const std::shared_ptr<parquet::WriterProperties>& properties,
      const std::shared_ptr<parquet::ArrowWriterProperties>& arrow_properties =
          parquet::default_arrow_writer_properties()) const;

  std::string placed(std::string_view script) const;
  std::string ask(std::string_view script) { return answer(session, placed(script)); }
  std::string failure(std::string_view script) { return failure_of(session, placed(script)); }
  std::string plan(const std::string& query) { return ask("EXPLAIN " + query); }

  TemporaryFolder folder;
  Session session = Session::open();
};

}  // namespace weft::test
