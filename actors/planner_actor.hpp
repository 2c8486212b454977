#pragma once

#include <map>
#include <optional>
#include <set>

#include "actors/actor.hpp"
#include "actors/dispatcher.hpp"
#include "actors/feeder.hpp"
#include "dataflow/plan/progress_meter.hpp"
#include "dataflow/plan/statement.hpp"

namespace weft {

/// Sees one statement through: plans it, has the tasks of each of its jobs run, passes its result
/// on as the client asks for it, and commits. It answers "finished" or "failed" only when no task
/// of its own is left running in this process. A worker may still be stopping one.
class PlannerActor final : public Actor {
 public:
  struct Settings {
    Time worker_wait;
    std::function<void(std::string_view)> log;
    std::shared_ptr<MemoryBudget> budget;
  };

  /// It must be told of every change to the session's roster from now on.
  PlannerActor(uint64_t job, Transport& transport, std::shared_ptr<plan::SessionState> session,
               Settings settings, Cancellation cancellation);

  Next receive(const Envelope& envelope) override;
  Next resume() override;
  std::optional<Time> alarm() const override;

 private:
  using TaskKey = plan::Job::TaskKey;

  /// One job, from its plan to its commit.
  struct Run {
    Run(plan::Job planned, Transport& transport, plan::Profiler* profiler)
        : job(std::move(planned)), dispatcher(job, transport, profiler) {}

    plan::Job job;
    Dispatcher dispatcher;
    /// It runs, then waits for its pieces to be held, then stops the tasks that it no longer needs.
    enum class Phase : uint8_t { running, handing, stopping } phase = Phase::running;
    std::vector<plan::Job::Output> fetching;
    size_t result_rows = 0;  ///< That have been fetched.
  };

  // planner_actor.cpp
  /// Does `work`, moves on as far as it can, and ends the statement if it is time to.
  template <class Work>
  Next step(const Work& work);
  void handle(const Envelope& envelope);
  /// Returns true once the statement is done.
  bool proceed();
  bool start_job();
  /// Returns true once the job needs nothing more.
  bool advance(Run& run);
  void fetch_result(Run& run);
  void forward_result(const Envelope& pieces, Run& run);
  void hand_over(const plan::Job& job);
  void take_held(const Envelope& envelope);
  void end_job();
  /// Lets the nodes free the IMDC pieces that nothing names.
  void drop_garbage();
  void end();
  bool is_running() const { return !failure_ && run_ && run_->phase == Run::Phase::running; }
  bool is_for_client() const {
    return !feeder_ && !statement_->file_export() && !statement_->analyzes();
  }
  std::set<uint32_t> live_nodes() const;
  void report(plan::JobList::State state) const;
  void log(std::string_view event) const;

  // planner_faults.cpp
  void add_worker(uint32_t node);
  void lose_worker(wire::Envelope::NodeLost::Reader loss);
  /// Throws once a task's plugin has ended its worker too often.
  void blame_plugins(wire::Envelope::NodeLost::Reader loss, const std::vector<TaskKey>& begun);
  /// Throws if there has been no worker for too long.
  void await_worker();
  void review_tasks();
  void fail(const Error& failure);
  bool has_stopped() const;

  // planner_profile.cpp
  void begin_profile(wire::Envelope::Execute::Reader request);
  void send_progress();
  /// The result of an EXPLAIN ANALYZE.
  void send_analysis();
  void send_profile();

  // planner_streams.cpp
  void start_stream_work(plan::StreamWork work);
  /// Returns true once the statement's own events are all sent.
  bool feed();
  bool awaits_streams() const { return awaits_change_ || (feeder_ && !feeder_->has_ended()); }

  uint64_t id_;
  Transport& transport_;
  std::shared_ptr<plan::SessionState> session_;
  Settings settings_;
  Scratch scratch_{settings_.budget, 64};  ///< For what it does itself, such as a compaction.
  Cancellation cancellation_;
  Roster::Workers workers_;
  Address client_;
  std::unique_ptr<plan::Statement> statement_;
  std::unique_ptr<plan::Profiler> profiler_;
  std::optional<Run> run_;
  uint32_t next_attempt_ = 1;
  plan::JobList::Progress earlier_progress_;
  std::multiset<uint32_t> handing_on_;  ///< A node for each handover that is unanswered.
  std::set<uint64_t> spilled_;

  size_t credit_ = 0;
  uint64_t fetch_ticket_ = 0;
  /// Of the plan that gives the result. If it is made again, the rows that were sent are skipped.
  std::optional<uint64_t> result_lineage_;
  size_t rows_sent_ = 0;

  std::optional<Error> failure_;
  Time failed_at_{};
  Time reviewed_at_{};
  std::optional<Time> waiting_since_;          ///< For a worker.
  std::map<uint64_t, unsigned> crash_counts_;  ///< By the identity of the task.
  std::optional<Error> last_crash_;

  plan::Profiler::Clock::time_point made_at_ = plan::Profiler::Clock::now();
  Time began_at_{};
  plan::ProgressMeter meter_;
  bool sends_profile_ = false;

  bool awaits_change_ = false;
  std::optional<Feeder> feeder_;
  std::function<std::optional<Batch>()> next_events_;
};

}  // namespace weft
