#pragma once

#include <filesystem>
#include <list>
#include <mutex>
#include <span>
#include <unordered_map>

#include "codecs/schemas/catalog.capnp.h"
#include "codecs/vector.hpp"

namespace weft {

/// Reads segments in place, through a bounded number of mappings. Safe to share between threads.
class SegmentCache {
 public:
  explicit SegmentCache(std::filesystem::path data_folder) : data_folder_(std::move(data_folder)) {}

  const std::filesystem::path& data_folder() const { return data_folder_; }

  /// The given columns. Each is checked against its checksum the first time that it is read from a
  /// mapping. Throws `ErrorKind::damaged`, naming the file and `table`.
  Batch read(wire::Place::Reader place, std::span<const uint32_t> column_ids,
             std::string_view table);

  /// Unmaps the files that have been removed, so that the disk gets their space back.
  void forget_removed_files();

 private:
  struct Mapping;
  using Recent = std::list<std::shared_ptr<Mapping>>;

  std::shared_ptr<Mapping> mapping_of(const std::string& file);

  std::filesystem::path data_folder_;
  std::mutex mutex_;
  Recent recent_;
  std::unordered_map<std::string, Recent::iterator> by_file_;
};

}  // namespace weft
