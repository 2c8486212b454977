#pragma once

#include <span>
#include <vector>

#include <weft/plugin_abi.h>

#include "codecs/vector.hpp"

/// Columns to and from a plugin, by the Arrow C Data Interface, in the layouts that its ABI names.
namespace weft {

/// A batch as struct arrays of `WEFT_CHUNK_ROWS` rows, which share its memory.
class ExportedRows {
 public:
  explicit ExportedRows(const Batch& rows);
  ExportedRows(const ExportedRows&) = delete;
  ExportedRows& operator=(const ExportedRows&) = delete;
  ~ExportedRows();

  WeftRows rows(const int32_t* key_starts) const {
    return {&schema_, static_cast<int64_t>(chunks_.size()), chunks_.data(), row_count_, key_starts};
  }

 private:
  ArrowSchema schema_{};
  std::vector<ArrowArray> chunks_;
  int64_t row_count_;
};

/// A copy of a column that stays its owner's. Throws `ErrorKind::data` unless it has `rows` values
/// of `type`.
Vector copy_of_column(const ArrowArray* column, Type type, size_t rows);

}  // namespace weft
