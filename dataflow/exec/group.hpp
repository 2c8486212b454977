#pragma once

#include <vector>

#include "codecs/cancellation.hpp"
#include "codecs/canonical_key.hpp"
#include "codecs/schemas/plan.capnp.h"

namespace weft {

class MemoryBudget;
class PieceInbox;
class SegmentCache;
struct TaskOutput;

/// A segment, a part of a file or a piece, and its number among all those of its task.
struct Source {
  wire::Task::Source::Reader place;
  size_t slot = 0;
};

/// The group that a pipeline is running on, and what its operators need to read it.
struct Group {
  uint32_t index = 0;
  GroupKey key;
  std::vector<std::vector<Source>> sources;  ///< For each input of the stage.
  SegmentCache* segments = nullptr;
  PieceInbox* pieces = nullptr;
  Cancellation cancellation;
  TaskOutput* output = nullptr;
  const MemoryBudget* budget = nullptr;
};

}  // namespace weft
