#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "codecs/envelope.hpp"
#include "dataflow/storage/catalog.hpp"

namespace weft::plan {

/// What one reading operator of a stage reads.
struct StageInput {
  /// A segment or a part of a file, and the group that reads it.
  struct Part {
    GroupKey group;
    size_t rows = 0;
    const Segment* segment = nullptr;
    Message<wire::FileSlice> file;
  };

  std::vector<Part> parts;
  /// If set, it reads the output of this earlier stage instead, each group the bucket of its key.
  std::optional<uint32_t> exchange;
  /// Every group reads all of it.
  bool shared = false;
};

/// A pipeline that runs once for each of its groups: those listed, and those that have any input.
struct Stage {
  Role role = Role::MAPPER;
  Bytes pipeline;
  std::vector<StageInput> inputs;
  std::vector<GroupKey> listed_groups;
  /// Shuffles whose buckets are groups even if the pipeline does not read them.
  std::vector<uint32_t> keyed_by;
  /// A node runs one of its tasks at a time.
  bool serial = false;
  /// Only so many of its rows are needed, the first in source order.
  size_t row_limit = SIZE_MAX;
  /// The error for rows that its shuffle has no group for.
  std::function<Error(size_t rows, uint32_t level, std::string_view example)> unmatched;

  // For EXPLAIN.
  std::string grouping;
  std::vector<std::string> steps;
};

struct Plan {
  /// Each after those that it reads. The output of the last is the result.
  std::vector<Stage> stages;
  /// Empty for a write.
  Schema result;
  /// Keeps the segments of the parts alive.
  std::vector<Segments> pinned;
};

/// The lines that EXPLAIN gives.
std::vector<std::string> explain(const Plan& plan);

}  // namespace weft::plan
