#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "codecs/file_reader.hpp"

namespace weft {

struct CsvOptions {
  char delimiter = 0;  ///< If 0, whichever of comma, semicolon, tab and bar the header uses.
  bool header = true;
  uint32_t skipped_lines = 0;
  std::string null_text;  ///< An empty cell without quotes is NULL too.
};

/// How the rows of one file are written.
struct CsvDialect {
  char delimiter = ',';
  uint32_t skipped_lines = 0;  ///< The header and all above it.
  uint32_t column_count = 0;
  /// The rest of the columns have no name, as after a delimiter that ends each line, and must be
  /// empty.
  uint32_t named_count = 0;
  bool padded = false;  ///< A space follows each delimiter of the header, and so is not data.
  std::string null_text;
};

struct CsvOutline {
  CsvDialect dialect;
  std::vector<std::string> names;
};

/// Finds the header: of the first lines, the one that holds most of the `expected` names, so that a
/// title above it does no harm. A title has fewer cells than the header. Failing that, it is the
/// first that is not blank.
CsvOutline outline_csv(const std::string& path, const CsvOptions& options,
                       std::span<const std::string> expected);

/// Every column is read as a STRING. Rows of nothing but empty cells are left out, unless the file
/// has one column, where a blank line is the only way to write NULL.
std::unique_ptr<FileReader> read_csv(const std::string& path, CsvDialect dialect,
                                     std::vector<uint32_t> columns);

}  // namespace weft
