#pragma once

#include "codecs/cancellation.hpp"
#include "dataflow/storage/data_folder.hpp"

namespace weft {

/// Neighbours in a partition, and the segment that has taken their place.
struct Merge {
  std::vector<Segment> parts;
  Segment whole;
};

/// Merges the small segments of some partitions, where at least `least_parts` of like size have
/// gathered, so that a partition keeps few and a row is written again O(log n) times.
struct Compaction {
  std::string database;
  std::string table;
  std::set<GroupKey> partitions;
  size_t least_parts = 4;
  Cancellation cancellation;

  /// It commits by itself, and must be within a pin. It never throws: if it fails, or someone holds
  /// it off, nothing changes and the next write to those partitions makes up for it.
  std::vector<Merge> run(DataFolder& data) const;
};

}  // namespace weft
