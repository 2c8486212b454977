#pragma once

#include <memory>

#include "codecs/cell_reader.hpp"
#include "codecs/text_window.hpp"

namespace weft {

/// How the rows of one file are written.
struct CsvDialect {
  /// With the file's own delimiter. The skipped lines are the header and all above it.
  TextOptions options;
  uint32_t column_count = 0;
  /// The rest of the columns have no name, as after a delimiter that ends each line, and must be
  /// empty.
  uint32_t named_count = 0;
  bool padded = false;  ///< A space follows each delimiter of the first row, and so is not data.
};

/// Blank lines and rows of nothing but delimiters are left out, unless the file has one column,
/// where a blank line is the only way to write NULL.
std::unique_ptr<CellReader> read_csv(std::shared_ptr<TextWindow> window, CsvDialect dialect);

}  // namespace weft
