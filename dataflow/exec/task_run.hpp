#pragma once

#include <chrono>

#include "dataflow/exec/piece_inbox.hpp"
#include "dataflow/exec/pipeline.hpp"
#include "dataflow/exec/sink.hpp"

namespace weft {

/// One attempt at a task: its groups, one after another, through a pipeline and into a sink.
class TaskRun {
 public:
  enum class Progress : uint8_t { running, waiting, finished };

  /// The task's message, the pipeline and the cache must outlive it. If it does not finish, the
  /// pipeline is not fit for another task.
  TaskRun(wire::Task::Reader task, Pipeline& pipeline, SegmentCache& segments,
          const MemoryBudget& budget, Cancellation cancellation);
  TaskRun(const TaskRun&) = delete;
  TaskRun& operator=(const TaskRun&) = delete;

  /// Works for about `slice`. It stops sooner to wait for its inbox.
  Progress step(std::chrono::nanoseconds slice);

  PieceInbox& inbox() { return inbox_; }
  TaskOutput& output() { return output_; }
  /// Writes what it has made, and what that has cost.
  void write_report(wire::TaskReport::Builder out) const;

 private:
  using Clock = std::chrono::steady_clock;

  struct Cost {
    Clock::duration busy{};
    size_t rows = 0;
  };

  /// Takes one batch through, or ends a group or the task. Returns true once that is done.
  bool advance(Cost& cost);
  void begin_group();
  void end_group();

  wire::Task::Reader task_;
  Pipeline& pipeline_;
  PieceInbox inbox_;
  std::vector<std::vector<Source>> group_sources_;
  TaskOutput output_;
  std::unique_ptr<Sink> sink_;
  std::vector<Cost> costs_;  ///< Of each group, and then of ending the task.
  size_t next_group_ = 0;
  bool in_group_ = false;
};

}  // namespace weft
