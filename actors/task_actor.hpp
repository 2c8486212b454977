#pragma once

#include <deque>
#include <tuple>

#include "actors/abort_flags.hpp"
#include "actors/actor.hpp"
#include "dataflow/exec/task_run.hpp"

namespace weft {

/// A mapper or a reducer. The two differ in the stages that the planner gives them, not in how they
/// run a task: in short steps, with scratch memory of their own. Each "run" is answered exactly
/// once, by "done", by way of the partition actor, or by "taskFailed".
class TaskActor final : public Actor {
 public:
  TaskActor(Address address, Transport& transport, std::shared_ptr<MemoryBudget> budget,
            size_t sharers, SegmentCache& segments, AbortFlags& aborts)
      : Actor(address, transport),
        scratch_(std::move(budget), sharers),
        segments_(segments),
        aborts_(aborts) {}

  Next receive(const Envelope& envelope) override;
  Next resume() override;

 private:
  wire::TaskId::Reader current_task() const { return queue_.front()->getRun().getId(); }
  bool can_work() const;
  void begin_task();
  void step();
  void store_output(bool finished);
  void fetch_pieces();
  void take_pieces(const Envelope& envelope);
  void abort(uint64_t job, uint32_t attempt);
  void fail_task(const Error& failure);

  Scratch scratch_;
  SegmentCache& segments_;
  AbortFlags& aborts_;
  std::deque<Envelope> queue_;  ///< The first is the task being run.
  /// Kept for the next task of the same job, stage and attempt.
  std::unique_ptr<Pipeline> pipeline_;
  std::tuple<uint64_t, uint32_t, uint32_t> pipeline_stage_;
  std::unique_ptr<TaskRun> run_;
  uint64_t runs_begun_ = 0;  ///< Part of each ticket, so that pieces for an earlier run are known.
  size_t unanswered_stores_ = 0;
};

}  // namespace weft
