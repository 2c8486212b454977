#pragma once

#include <span>

#include "codecs/canonical_key.hpp"
#include "dataflow/storage/segment_store.hpp"

namespace weft {

/// Appends segments to one new file.
class SegmentWriter {
 public:
  SegmentWriter(const SegmentStore& store, std::string file, bool compresses = false)
      : name_(std::move(file)), file_(store.create(name_)), compresses_(compresses) {}

  /// Returns the segment's record for the catalog. `rows` are one or more, already sorted by the
  /// columns at `sorted_by`; `leading`, if not null, is the column that they ascend in.
  Bytes append(const Batch& rows, std::span<const uint32_t> column_ids, const GroupKey& partition,
               std::span<const uint32_t> sorted_by, const Vector* leading);
  /// The same rows in order, cut into as many segments as they need.
  std::vector<Batch> cut(const Batch& rows) const;
  /// No record may be reported before this has returned.
  void finish() { file_->finish(); }

 private:
  std::string name_;
  std::unique_ptr<SegmentStore::NewFile> file_;
  bool compresses_;
  size_t size_ = 0;
};

}  // namespace weft
