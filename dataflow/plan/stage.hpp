#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "codecs/envelope.hpp"
#include "dataflow/plan/key_label.hpp"
#include "dataflow/storage/catalog.hpp"

namespace weft::plan {

/// What one reading operator of a stage reads.
struct StageInput {
  struct Held {
    uint32_t node = 0;
    uint64_t id = 0;
    size_t bytes = 0;
  };

  /// A segment, a part of a file or of a series, or a piece of an IMDC, and the group that reads
  /// it.
  struct Part {
    GroupKey group;
    size_t rows = 0;
    const Segment* segment = nullptr;
    Bytes file;            ///< A `FileSlice` message.
    uint64_t lineage = 0;  ///< Stands for its rows.
    Held held;
    /// Of a segment among its table's, or of the first of these rows of a series.
    std::optional<uint64_t> ordinal;
  };

  std::vector<Part> parts;
  /// If set, it reads the output of this earlier stage instead, each group the bucket of its key.
  std::optional<uint32_t> exchange;
  /// If not empty, the one group that reads all the output of that stage.
  GroupKey group;
  /// Every group reads all of it.
  bool shared = false;
  /// If a group is split by key: the id of the column that divides these segments. An input with
  /// none is read whole by each part of the group.
  std::optional<uint32_t> split_column;
  /// If a group is split by rows: its rows follow those of the first input, and are divided too.
  bool splits_with_first = false;
  /// Stands for the table, the files or the IMDC that the parts are of.
  uint64_t origin = 0;
};

/// A group of more rows is split, where its stage allows.
inline constexpr size_t largest_unsplit_group = 400'000;

/// A pipeline that runs once for each of its groups: those listed, and those that have any input.
struct Stage {
  Role role = Role::MAPPER;
  Bytes pipeline;
  std::vector<StageInput> inputs;
  std::vector<GroupKey> listed_groups;
  /// Shuffles whose buckets are groups even if the pipeline does not read them.
  std::vector<uint32_t> keyed_by;
  /// How a big group may be run as several, whose outputs in turn stand for its own: by stretches
  /// of the rows of the first input, or by ranges of a key.
  bool splits_by_rows = false;
  bool splits_by_key = false;
  size_t least_part_rows = 0;  ///< Of a group that is split.
  /// A node runs one of its tasks at a time.
  bool serial = false;
  /// It runs on the coordinator's host, if that has workers.
  bool local = false;
  /// Only so many of its rows are needed, the first in source order.
  size_t row_limit = SIZE_MAX;
  /// The error for rows that its shuffle has no group for.
  std::function<Error(size_t rows, uint32_t level, std::string_view example)> unmatched;

  /// The earlier stages that must have run.
  std::set<uint32_t> needs() const;
  std::vector<std::string> plugin_functions() const;

  // For EXPLAIN and profiles.
  std::string grouping;
  std::vector<std::string> steps;
  KeyLabels key_labels;
};

struct Plan {
  /// Each after those that it reads. The output of the last is the result.
  std::vector<Stage> stages;
  /// Empty for a write or a fill.
  Schema result;
  /// Keeps the segments of the parts alive.
  std::vector<Segments> pinned;
  /// It only looks at system tables, which must be readable whatever has become of the workers.
  bool stays_on_coordinator = false;

  /// Stands for the rows that it gives, wherever the pieces that it reads lie.
  uint64_t lineage() const;
  /// The last stage, and those that it waits for. No other is run.
  std::set<uint32_t> needed_stages() const;
};

}  // namespace weft::plan
