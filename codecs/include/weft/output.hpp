#pragma once

#include <cstdint>
#include <memory>

#include <arrow/type_fwd.h>

namespace weft {

enum class Format : uint8_t {
  table,  ///< Aligned columns, for people.
  csv,    ///< With a header. NULL is an empty cell, and the empty string is "".
  json,   ///< One object per row and line.
  arrow,  ///< An Arrow IPC stream.
};

/// The room for a `Format::table`, where 0 is no limit. "…" marks what is cut or left out, and a
/// last line then counts the rows and columns.
struct TableFit {
  size_t width = 0;  ///< In columns of a terminal.
  size_t rows = 0;   ///< Half are the first and half the last, so all wait for `finish`.
};

/// Writes one result to a file descriptor, which stays the caller's. Throws `Error` if it cannot.
class RowWriter {
 public:
  static std::unique_ptr<RowWriter> open(Format format, int descriptor,
                                         const std::shared_ptr<arrow::Schema>& schema,
                                         TableFit fit = {});
  virtual ~RowWriter() = default;

  virtual void write(const arrow::RecordBatch& batch) = 0;
  /// Writes the rows that are held back to align them.
  virtual void flush() {}
  /// Writes whatever is still held. Call it once, after the last batch.
  virtual void finish() = 0;
};

}  // namespace weft
