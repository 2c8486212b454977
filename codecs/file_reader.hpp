#pragma once

#include <optional>
#include <string>

#include "codecs/vector.hpp"

namespace weft {

/// Reads chosen columns of a user's file, in the types that the file gives them.
class FileReader {
 public:
  virtual ~FileReader() = default;

  /// Nothing at the end. Throws `ErrorKind::data`, naming the file, if it is malformed.
  virtual std::optional<Batch> next() = 0;
  /// Where a row of the last batch is in the file, such as "line 12".
  virtual std::string place_of(size_t row) const = 0;
};

}  // namespace weft
