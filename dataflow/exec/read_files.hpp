#pragma once

#include "codecs/converting_reader.hpp"
#include "codecs/parquet_file.hpp"
#include "codecs/schemas/files.capnp.h"

namespace weft {

/// Reads parts of users' files, one after another. It throws `ErrorKind::data` if a file is no
/// longer as the planner saw it, when a part is opened, fails or ends.
class SliceReader {
 public:
  /// The wanted columns of each part become `columns`.
  explicit SliceReader(Schema columns) : columns_(std::move(columns)) {}

  void open(wire::FileSlice::Reader slice);
  bool is_open() const { return rows_.has_value(); }
  /// As `ConvertingReader::next`. It closes the part at its end.
  std::optional<Batch> next();
  void close() { rows_.reset(); }

 private:
  std::unique_ptr<FileReader> open_file(wire::FileSlice::Reader slice, const UserInput& input,
                                        const std::vector<uint32_t>& positions);
  void check_version() const;

  Schema columns_;
  std::optional<ConvertingReader> rows_;
  // Of the last file, which the next part is often of too.
  UserPath path_;
  uint64_t version_ = 0;
  ParquetFooter footer_;
};

}  // namespace weft
