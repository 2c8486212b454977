#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "codecs/file_reader.hpp"
#include "codecs/text_options.hpp"

namespace weft {

/// Cells of one column, each followed by `block_padding_bytes` that may be read. One with no data
/// pointer is NULL.
using Cells = std::span<const std::string_view>;

/// Takes a text file apart, a block of rows at a time.
class CellReader {
 public:
  virtual ~CellReader() = default;

  /// How many rows the next block has. It ends and fails as `FileReader::next` does.
  virtual std::optional<size_t> next_rows() = 0;
  /// The cells at a position among the file's columns. They last until the next call.
  virtual Cells cells(uint32_t position) = 0;
  virtual size_t line_of(size_t row) const = 0;
};

struct TextColumn {
  uint32_t position;
  Field field;
};

/// Converts cells as a write does. One that does not convert is a fault, named by the file's
/// `name`, its line and its column. A blank one is NULL unless it is text.
std::unique_ptr<FileReader> convert_cells(std::unique_ptr<CellReader> cells, std::string name,
                                          std::vector<TextColumn> columns,
                                          const Notation& notation);

}  // namespace weft
