#pragma once

#include "codecs/file.hpp"
#include "dataflow/exec/group.hpp"

namespace weft {

/// The bytes of rows that an operator on this group may hold before it spills.
size_t holding_bytes(const Group& group);

/// Batches in a file with no name, for an operator that cannot hold them.
class SpillFile {
 public:
  struct Place {
    size_t offset;
    size_t size;
  };

  /// The group must outlive it.
  explicit SpillFile(const Group& group);

  Place write(const Batch& rows);
  /// The rows lie in a mapping, and so take none of the budget.
  Batch read(Place place);

 private:
  const Group& group_;
  File file_;
  size_t size_ = 0;
  Bytes mapping_;
};

}  // namespace weft
