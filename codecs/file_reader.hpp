#pragma once

#include <optional>
#include <string>

#include "codecs/vector.hpp"

namespace weft {

enum class FileFormat : uint8_t { detect, csv, parquet, json, arrow };

/// Reads chosen columns of a user's file, in the types that the file gives them.
class FileReader {
 public:
  virtual ~FileReader() = default;

  /// Some rows, perhaps none. Nothing at the end, or while a pipe holds no whole row. If the file
  /// is malformed, it gives the rows before the fault and then throws `ErrorKind::data`, naming the
  /// file.
  virtual std::optional<Batch> next() = 0;
  /// Where a row of the last batch is in the file, such as "line 12".
  virtual std::string place_of(size_t row) const = 0;
};

}  // namespace weft
