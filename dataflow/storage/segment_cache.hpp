#pragma once

#include <filesystem>
#include <list>
#include <mutex>
#include <span>
#include <unordered_map>

#include "codecs/schemas/catalog.capnp.h"
#include "codecs/vector.hpp"
#include "dataflow/storage/common_dictionaries.hpp"
#include "dataflow/storage/segment_store.hpp"

namespace weft {

/// Reads segments through a bounded number of mappings: of the files themselves if the store is a
/// path, and of local mirrors if it is a URI. Safe to share between threads.
class SegmentCache {
 public:
  /// The mirrors lie in `scratch_folder`. Beside those being read they take `limit_bytes` at most,
  /// or if that is 0, a quarter of the room that is free there.
  SegmentCache(std::unique_ptr<SegmentStore> store, std::filesystem::path scratch_folder,
               size_t limit_bytes);

  const SegmentStore& store() const { return *store_; }
  CommonDictionaries& common_dictionaries() { return common_dictionaries_; }
  size_t mirrored_bytes();

  /// The given columns. Each is checked against its checksum the first time that it is read from a
  /// mapping. Throws `ErrorKind::damaged`, naming the file and `table`. A column that the segment
  /// lacks is damage too, unless it has a value in `fills`.
  Batch read(wire::Place::Reader place, std::span<const uint32_t> column_ids,
             std::string_view table, std::span<const Vector> fills = {});

  /// Unmaps the files that have been removed, so that the disk gets their space back. Mirrors stay
  /// until their room is needed.
  void forget_removed_files();

 private:
  struct Mapping;
  using Recent = std::list<std::shared_ptr<Mapping>>;

  std::shared_ptr<Mapping> mapping_of(const std::string& file);
  std::shared_ptr<Mapping> map(const std::string& file) const;
  /// Counts what a mirror has fetched since it was last counted.
  void charge(Mapping& mapping);
  /// These need the lock.
  void forget(const std::string& file);
  void evict();

  std::unique_ptr<SegmentStore> store_;
  bool mirrors_;
  std::filesystem::path scratch_folder_;
  size_t limit_bytes_;
  std::mutex mutex_;
  size_t mirrored_bytes_ = 0;
  Recent recent_;
  std::unordered_map<std::string, Recent::iterator> by_file_;
  CommonDictionaries common_dictionaries_;
};

}  // namespace weft
