#pragma once

#include "tests/support/process.hpp"

namespace weft::test {

/// A session, and a folder for it to write files in.
struct ExportFolder {
  std::filesystem::path place(const std::string& file) const { return folder.path() / file; }
  /// That path as SQL.
  std::string quoted(const std::string& file) const;
  /// `rows` is a table, or a query in parentheses.
  std::string statement(const std::string& rows, const std::string& file,
                        const std::string& options = "") const;
  void copy(const std::string& rows, const std::string& file, const std::string& options = "");
  std::string failure(const std::string& rows, const std::string& file,
                      const std::string& options = "");
  /// All that the folder itself holds, hidden or not, in order and with spaces between.
  std::string names() const;
  /// What Python prints for an expression, in the folder and with Polars as `pl`, or its error.
  std::string polars(const std::string& expression) const;

  TemporaryFolder folder;
  Session session = Session::open({});
};

}  // namespace weft::test
