#pragma once

#include <filesystem>
#include <span>

#include "codecs/canonical_key.hpp"
#include "codecs/file.hpp"

namespace weft {

/// Appends segments to one new file.
class SegmentWriter {
 public:
  /// `file` is relative to the data folder.
  SegmentWriter(const std::filesystem::path& data_folder, std::string file);

  /// Returns the segment's record for the catalog. `rows` are one or more, already sorted.
  Bytes append(const Batch& rows, std::span<const uint32_t> column_ids, const GroupKey& partition);

 private:
  std::string name_;
  File file_;
  size_t size_ = 0;
};

}  // namespace weft
