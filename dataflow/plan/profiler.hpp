#pragma once

#include "dataflow/plan/job.hpp"
#include "dataflow/plan/timeline.hpp"

namespace weft::plan {

/// Gathers the profile of one statement. A task's span is as its planner sees it: from when its
/// runner has it and no earlier one, until the answer comes.
class Profiler {
 public:
  using Clock = std::chrono::steady_clock;

  Profiler(std::string_view statement, uint32_t line, Clock::time_point began);

  void begin_job(const Plan& plan);
  void begin_task(Address runner, Job::TaskKey task);
  void end_task(Address runner, Job::TaskKey task, bool is_done);
  void lose_worker(uint32_t node);
  /// It need not have finished.
  void end_job(const Job& job);

  /// Of the jobs that have ended.
  Profile profile(const std::optional<Error>& failure) const;

 private:
  using Time = Profile::Time;

  struct Runner {
    std::vector<Job::TaskKey> tasks;  ///< The first is being run.
    Time since{};
  };

  struct StageRun {
    uint32_t position = 0;
    Time began = Time::max();
    Time ended{};
  };

  Time now() const { return Clock::now() - began_; }
  void give_up(Address address, Runner& runner);

  Clock::time_point began_;
  Profile profile_;
  Timeline timeline_;
  std::map<uint64_t, uint32_t> first_positions_;  ///< Of each kind of job.
  std::vector<Time> slowest_runs_;                ///< For each position.

  // Of the present job.
  std::map<uint32_t, StageRun> stages_;
  std::map<Address, Runner> runners_;
};

}  // namespace weft::plan
