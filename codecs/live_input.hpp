#pragma once

#include <memory>

#include "codecs/file_reader.hpp"
#include "codecs/text_options.hpp"

namespace weft {

/// The rows of standard input, as CSV or JSON Lines, as soon as they arrive. Columns are matched
/// and converted as a file's are, but a header must be the first line that is not blank or skipped.
/// One thread at a time may use it, and any may interrupt it.
class LiveInput {
 public:
  using Format = FileFormat;

  /// The descriptor stays the caller's. Throws `ErrorKind::usage` for Parquet.
  LiveInput(int descriptor, Format format, TextOptions options, Schema columns,
            bool allows_other_columns);
  LiveInput(const LiveInput&) = delete;
  LiveInput& operator=(const LiveInput&) = delete;
  ~LiveInput();

  /// Waits for a whole row, and gives those that have arrived, up to a block of text. Nothing at
  /// the end. It gives the rows before a fault, and then throws `ErrorKind::data` with the line
  /// and column.
  std::optional<Batch> next();
  /// Whether `next` would return or throw without waiting. It may read ahead to find out.
  bool has_more_now() const;
  /// Makes `next` throw `ErrorKind::cancelled`, now or when it is called.
  void interrupt();

 private:
  class State;

  std::unique_ptr<State> state_;
};

}  // namespace weft
