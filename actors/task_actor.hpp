#pragma once

#include <deque>
#include <list>

#include "actors/abort_flags.hpp"
#include "actors/actor.hpp"
#include "actors/admission.hpp"
#include "dataflow/exec/task_run.hpp"

namespace weft {

/// A mapper or a reducer. The two differ in the stages that the planner gives them, not in how they
/// run a task: in short steps, with scratch memory of their own. A job's tasks run in order, and
/// jobs take steps in turn. Each "run" is answered exactly once, by "done", by way of the partition
/// actor, or by "taskFailed". A "taskFailed" from the planner gives up that one attempt.
class TaskActor final : public Actor {
 public:
  TaskActor(Address address, Transport& transport, std::shared_ptr<MemoryBudget> budget,
            size_t sharers, Admission& admission, SegmentCache& segments, AbortFlags& aborts)
      : Actor(address, transport),
        budget_(std::move(budget)),
        scratch_(budget_, sharers),
        admission_(admission),
        segments_(segments),
        aborts_(aborts) {}

  Next receive(const Envelope& envelope) override;
  Next resume() override;
  std::optional<Time> alarm() const override;

 private:
  /// The tasks of one job.
  struct Lane {
    uint64_t job = 0;
    std::deque<Envelope> queue;  ///< The first is the task being run.
    /// Kept for the next task of the same stage and attempt.
    std::unique_ptr<Pipeline> pipeline;
    std::pair<uint32_t, uint32_t> pipeline_stage;
    Admission::Ticket ticket;
    std::optional<Time> refused_at;  ///< When the task last asked for one in vain.
    std::unique_ptr<TaskRun> run;
    uint64_t run_number = 0;  ///< Part of each ticket, so that pieces for an earlier run are known.
    size_t steps = 0;         ///< Of the task being run.

    wire::TaskId::Reader task() const { return queue.front()->getRun().getId(); }
    bool can_work() const {
      return !queue.empty() && !refused_at && !(run && run->inbox().waiting());
    }
  };
  using Lanes = std::list<Lane>;

  void handle(const Envelope& envelope, Lane& lane);
  void forget(uint64_t job);
  bool can_work() const;
  Lanes::iterator next_lane();
  /// Unless it is not admitted.
  void begin_task(Lane& lane);
  void step(Lane& lane);
  void store_output(Lane& lane, bool finished);
  void fetch_pieces(Lane& lane);
  void take_pieces(const Envelope& envelope, Lane& lane);
  /// Stops the tasks whose id `test` picks.
  template <class Test>
  void stop_tasks(Lane& lane, const Test& test);
  void end_task(Lane& lane);
  void fail_task(Lane& lane, const Error& failure);

  std::shared_ptr<MemoryBudget> budget_;
  Scratch scratch_;
  Admission& admission_;
  SegmentCache& segments_;
  AbortFlags& aborts_;
  Lanes lanes_;  ///< In the order of their next turns.
  /// For each job, the last attempt that was aborted, until the job is forgotten.
  std::map<uint64_t, uint32_t> aborted_;
  uint64_t runs_begun_ = 0;
  size_t paged_bytes_ = 0;  ///< By the scratch, when the last task ended.
  size_t unanswered_stores_ = 0;
};

}  // namespace weft
