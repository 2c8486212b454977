#include "dataflow/storage/segment_cache.hpp"

#include <unordered_set>

#include "codecs/batch_bytes.hpp"
#include "codecs/errors.hpp"
#include "codecs/file.hpp"

namespace weft {
namespace {

/// Linux allows a process about 65,000.
constexpr size_t most_mappings = 16'384;

}  // namespace

struct SegmentCache::Mapping {
  std::string file;
  Bytes bytes;
  std::mutex mutex;
  /// The offset of a segment plus the position of a column: a header is longer than its column
  /// count.
  std::unordered_set<uint64_t> verified;

  void verify(const BatchReader& segment, uint64_t offset, size_t position) {
    if (const std::lock_guard lock(mutex); verified.contains(offset + position)) return;
    if (!segment.checksum_matches(position)) {
      throw error(ErrorKind::damaged, "column {} fails its checksum", position + 1);
    }
    const std::lock_guard lock(mutex);
    verified.insert(offset + position);
  }
};

std::shared_ptr<SegmentCache::Mapping> SegmentCache::mapping_of(const std::string& file) {
  const std::lock_guard lock(mutex_);
  if (const auto known = by_file_.find(file); known != by_file_.end()) {
    recent_.splice(recent_.begin(), recent_, known->second);
    return recent_.front();
  }
  if (!std::filesystem::exists(data_folder_ / file))
    throw Error(ErrorKind::damaged, "it is missing");
  const File opened = File::open(data_folder_ / file, O_RDONLY);
  auto mapping = std::make_shared<Mapping>();
  mapping->file = file;
  mapping->bytes = opened.map(opened.size());
  recent_.push_front(mapping);
  by_file_[file] = recent_.begin();
  if (recent_.size() > most_mappings) {
    by_file_.erase(recent_.back()->file);
    recent_.pop_back();
  }
  return mapping;
}

Batch SegmentCache::read(wire::Place::Reader place, std::span<const uint32_t> column_ids,
                         std::string_view table) {
  Batch batch{{}, place.getRows()};
  if (column_ids.empty()) return batch;
  const std::string file(view(place.getFile()));
  try {
    const std::shared_ptr<Mapping> mapping = mapping_of(file);
    if (place.getOffset() + place.getSize() > mapping->bytes.size) {
      throw Error(ErrorKind::damaged, "it is cut short");
    }
    // An owner of its own, so that threads that read one file do not share a reference count.
    const auto owner = std::make_shared<Bytes>(mapping->bytes);
    const Bytes bytes{{owner, owner->data.get() + place.getOffset()}, place.getSize()};
    if (BatchReader::header_checksum(bytes) != place.getChecksum()) {
      throw Error(ErrorKind::damaged, "a header fails its checksum");
    }
    const BatchReader segment(bytes);
    for (const uint32_t id : column_ids) {
      const std::optional<size_t> position = segment.position_of(id);
      if (!position) throw Error(ErrorKind::damaged, "it lacks a column");
      mapping->verify(segment, place.getOffset(), *position);
      batch.columns.push_back(segment.column(*position));
    }
    return batch;
  } catch (const Error& failure) {
    if (failure.kind() != ErrorKind::damaged) throw;
    throw error(ErrorKind::damaged, "the segment file {} of table {} is damaged: {}",
                (data_folder_ / file).string(), table, failure.cause())
        .with_remedy("restore the file from a copy, or drop the table and load it again");
  }
}

void SegmentCache::forget_removed_files() {
  const std::lock_guard lock(mutex_);
  std::erase_if(recent_, [&](const std::shared_ptr<Mapping>& mapping) {
    std::error_code unreadable;
    return !std::filesystem::exists(data_folder_ / mapping->file, unreadable) &&
           by_file_.erase(mapping->file) != 0;
  });
}

}  // namespace weft
