#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "dataflow/exec/group.hpp"

namespace weft {

/// What a task has made so far.
struct TaskOutput {
  struct Piece {
    GroupKey bucket;
    size_t rows;
    size_t bytes;
  };

  /// An IMDC that a plugin function has made or, with no schema, removed.
  struct SideEffect {
    std::string name;
    Schema schema;
    size_t memory_bytes = SIZE_MAX;
    size_t piece_count = 0;
  };

  void add_piece(GroupKey bucket, const Batch& rows);
  void add_side_collection(SideEffect effect, const Batch& rows);
  void write_report(wire::TaskReport::Builder out) const;

  std::vector<Piece> pieces;
  std::vector<Bytes> unsent;  ///< The last pieces, until the actor takes them.
  std::vector<Bytes> segments;
  std::vector<SideEffect> side_effects;
  std::vector<Piece> side_pieces;
  std::vector<Bytes> side_bytes;
  size_t unmatched_rows = 0;
  uint32_t unmatched_level = 0;
  std::string unmatched_example;
  size_t spilled_bytes = 0;
};

/// The end of a pipeline, for one task. Where it cuts its output depends on the data alone.
class Sink {
 public:
  virtual ~Sink() = default;

  /// Takes one or more rows.
  virtual void push(Batch rows) = 0;
  virtual void end_group() {}
  virtual void end_task() = 0;
};

/// What a sink is made from. All of it outlives the sink.
struct SinkBlueprint {
  wire::Stage::Sink::Reader plan;
  const std::vector<Type>& types;
  const Group& group;
  TaskOutput& output;
  wire::TaskId::Reader task;
};

std::unique_ptr<Sink> make_sink(const SinkBlueprint& blueprint);
std::unique_ptr<Sink> make_shuffle_sink(const SinkBlueprint& blueprint);
std::unique_ptr<Sink> make_write_sink(const SinkBlueprint& blueprint);

}  // namespace weft
