#pragma once

#include <array>

#include "actors/transport.hpp"
#include "dataflow/plan/profiler.hpp"

namespace weft {

/// A planner's dealings with the runners of one job: it knows which attempts each has, and gives
/// out tasks as they become free. Its cost for a task does not grow with the number of busy
/// workers.
class Dispatcher {
 public:
  using TaskKey = plan::Job::TaskKey;
  using Time = plan::Job::Time;

  /// All must outlive it. `profiler` may be null.
  Dispatcher(plan::Job& job, Transport& transport, plan::Profiler* profiler);
  Dispatcher(const Dispatcher&) = delete;
  Dispatcher& operator=(const Dispatcher&) = delete;
  ~Dispatcher();

  void add_worker(const std::shared_ptr<Roster::Worker>& worker);
  /// Returns the attempts that it was running, without those that were only queued.
  std::vector<TaskKey> lose_worker(uint32_t node);
  /// A runner has answered an attempt, perhaps one of an earlier job.
  void take_answer(TaskKey key, bool is_done);

  /// Carries out what the job has decided: stops attempts, frees pieces and starts tasks.
  void hand_out(Time now);
  /// Starts further attempts beside stragglers, on workers that are idle. Returns how many.
  size_t race_stragglers(Time now);
  /// Stops every attempt, and lets go of the output of those that had not been answered.
  void abort() const;
  /// Lets the nodes free all that the job has left with them.
  void forget() const;

  bool is_idle() const { return attempts_.empty(); }
  /// Whether a runner in this very process has an attempt.
  bool is_running_here() const;

 private:
  struct Runner {
    std::vector<TaskKey> attempts;  ///< The first is the one being run.
    bool was_used = false;
  };

  struct Crew {
    std::shared_ptr<Roster::Worker> worker;
    std::array<std::vector<Runner>, 2> runners;  ///< Mappers, and reducers.
    bool was_used = false;
  };

  /// Of the runners with so many of this job's attempts, the one with the fewest of all jobs'.
  std::optional<Address> runner_with(size_t attempts, uint32_t node, Role role) const;
  void offer(Role role, plan::Job::Offer offer, Time now);
  void start(Address runner, TaskKey key);
  template <class Fill>
  void send(Address to, const Fill& fill, std::vector<Bytes> frames = {}) const;
  template <class Visit>
  void for_each_runner(uint32_t node, const Visit& visit) const;

  plan::Job& job_;
  Transport& transport_;
  plan::Profiler* profiler_;
  std::map<uint32_t, Crew> crews_;
  std::map<TaskKey, Address> attempts_;
  /// For each role, the nodes that may have a runner with no attempt, and one with just one.
  std::array<std::array<std::set<uint32_t>, 2>, 2> with_room_;
};

}  // namespace weft
