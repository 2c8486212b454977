#pragma once

#include <memory>
#include <string>
#include <vector>

#include "codecs/file_outline.hpp"
#include "codecs/file_reader.hpp"
#include "codecs/user_input.hpp"

namespace parquet {
class FileMetaData;
}

namespace weft {

/// What the statistics of a row group promise of one column.
struct ColumnBounds {
  std::string least;  ///< Canonical keys. Both are empty if there are no known bounds.
  std::string greatest;
  bool may_be_null = true;
};

using ParquetFooter = std::shared_ptr<parquet::FileMetaData>;

/// Reads the footer alone.
FileOutline outline_parquet(const UserInput& input);

/// For each row group, the bounds of each of `columns`. They are of the family of its type.
std::vector<std::vector<ColumnBounds>> parquet_bounds(const UserInput& input,
                                                      const std::vector<uint32_t>& columns);

/// It holds a page of each column at a time. `footer` is read and set if it is null, and otherwise
/// must be that of this version of the file.
std::unique_ptr<FileReader> read_parquet(const UserInput& input, ParquetFooter& footer,
                                         const std::vector<uint32_t>& columns,
                                         uint32_t first_row_group, uint32_t row_group_count);

}  // namespace weft
