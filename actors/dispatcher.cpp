#include "actors/dispatcher.hpp"

#include <algorithm>

namespace weft {
namespace {

using Builder = wire::Envelope::Builder;
using Offer = plan::Job::Offer;

constexpr std::array roles{Role::MAPPER, Role::REDUCER};

size_t index_of(Role role) { return role == Role::REDUCER ? 1 : 0; }

}  // namespace

Dispatcher::Dispatcher(plan::Job& job, Transport& transport, plan::Profiler* profiler)
    : job_(job), transport_(transport), profiler_(profiler) {
  for (const auto& [id, worker] : job.workers()) add_worker(worker);
}

Dispatcher::~Dispatcher() {
  for (const auto& [key, runner] : attempts_) --crews_[runner.node].worker->loads[runner.index];
}

template <class Fill>
void Dispatcher::send(Address to, const Fill& fill, std::vector<Bytes> frames) const {
  transport_.send(Envelope::build(planner_of(job_.id()), to, job_.id(), fill, std::move(frames)));
}

template <class Visit>
void Dispatcher::for_each_runner(uint32_t node, const Visit& visit) const {
  for (const Role role : roles) {
    for (uint64_t index = 0; const Runner& runner : crews_.at(node).runners[index_of(role)])
      visit(Address{node, role, index++}, runner);
  }
}

void Dispatcher::add_worker(const std::shared_ptr<Roster::Worker>& worker) {
  const std::vector<Runner> runners(worker->threads);
  crews_.try_emplace(worker->id, Crew{worker, {runners, runners}});
  for (auto& nodes : with_room_) nodes[0].insert(worker->id);
}

std::vector<Dispatcher::TaskKey> Dispatcher::lose_worker(uint32_t node) {
  std::vector<TaskKey> begun;
  if (!crews_.contains(node)) return begun;
  for_each_runner(node, [&](Address /*address*/, const Runner& runner) {
    if (!runner.attempts.empty()) begun.push_back(runner.attempts.front());
    for (const TaskKey key : runner.attempts) attempts_.erase(key);
  });
  crews_.erase(node);
  if (profiler_) profiler_->lose_worker(node);
  for (auto& of_role : with_room_) {
    for (std::set<uint32_t>& nodes : of_role) nodes.erase(node);
  }
  return begun;
}

void Dispatcher::take_answer(TaskKey key, bool is_done) {
  const auto attempt = attempts_.extract(key);
  if (!attempt) return;
  const auto [node, role, index] = attempt.mapped();
  Crew& crew = crews_.at(node);
  std::vector<TaskKey>& left = crew.runners[index_of(role)][index].attempts;
  std::erase(left, key);
  with_room_[index_of(role)][left.size()].insert(node);
  --crew.worker->loads[index];
  crew.worker->tasks_done += is_done;
  job_.vacate(key.stage, node);
  if (profiler_) profiler_->end_task(attempt.mapped(), key, is_done);
}

void Dispatcher::hand_out(Time now) {
  for (const TaskKey key : job_.take_given_up()) {
    if (const auto attempt = attempts_.find(key); attempt != attempts_.end())
      send(attempt->second,
           [&](Builder out) { key.write(out.initTaskFailed().initId(), job_.id()); });
  }
  for (const uint32_t stage : job_.take_released()) {
    for (const auto& [node, crew] : crews_) {
      if (crew.was_used) send(partition_of(node), [&](Builder out) { out.setRelease(stage); });
    }
  }
  // A runner has one task to run, and one to start on while the planner hears of the first.
  for (const Offer kind : {Offer::own, Offer::any, Offer::queued}) {
    for (const Role role : roles) offer(role, kind, now);
  }
}

void Dispatcher::offer(Role role, Offer offer, Time now) {
  const size_t attempts = offer == Offer::queued ? 1 : 0;
  std::set<uint32_t>& nodes = with_room_[index_of(role)][attempts];
  for (auto node = nodes.begin(); node != nodes.end() && job_.has_task(role, offer);) {
    if (const auto runner = runner_with(attempts, *node, role); !runner) {
      node = nodes.erase(node);
    } else if (const auto task = job_.start_task(*node, role, offer, now)) {
      start(*runner, *task);
    } else {
      ++node;
    }
  }
}

std::optional<Address> Dispatcher::runner_with(size_t attempts, uint32_t node, Role role) const {
  const Crew& crew = crews_.at(node);
  std::optional<Address> best;
  for (uint64_t index = 0; index < crew.worker->threads; ++index) {
    if (crew.runners[index_of(role)][index].attempts.size() == attempts &&
        (!best || crew.worker->loads[index] < crew.worker->loads[best->index]))
      best = {node, role, index};
  }
  return best;
}

void Dispatcher::start(Address runner, TaskKey key) {
  if (profiler_) profiler_->begin_task(runner, key);
  send(runner, [&](Builder out) { job_.write_task(out.initRun(), key); },
       {job_.plan().stages[key.stage].pipeline});
  Crew& crew = crews_.at(runner.node);
  Runner& state = crew.runners[index_of(runner.role)][runner.index];
  state.attempts.push_back(key);
  state.was_used = crew.was_used = true;
  if (state.attempts.size() == 1) with_room_[index_of(runner.role)][1].insert(runner.node);
  attempts_[key] = runner;
  ++crew.worker->loads[runner.index];
}

size_t Dispatcher::race_stragglers(Time now) {
  size_t started = 0;
  for (const TaskKey straggler : job_.stragglers(now)) {
    const Role role = job_.plan().stages[straggler.stage].role;
    for (const uint32_t node : with_room_[index_of(role)][0]) {
      const auto runner = runner_with(0, node, role);
      if (!runner || crews_.at(node).worker->loads[runner->index] != 0) continue;
      const auto spare = job_.start_spare(straggler, node, now);
      if (!spare) continue;
      start(*runner, *spare);
      ++started;
      break;
    }
  }
  return started;
}

void Dispatcher::abort() const {
  std::set<Address> busy;
  for (const auto& [key, runner] : attempts_) busy.insert(runner);
  for (const Address& runner : busy)
    send(runner, [&](Builder out) { out.setAbort(job_.attempt()); });
}

void Dispatcher::forget() const {
  const auto fill = [](Builder out) { out.setForget(false); };
  for (const auto& [node, crew] : crews_) {
    if (!crew.was_used) continue;
    for_each_runner(node, [&](Address address, const Runner& runner) {
      if (runner.was_used) send(address, fill);
    });
    send(partition_of(node), fill);
  }
}

bool Dispatcher::is_running_here() const { return !is_idle() && crews_.contains(coordinator_node); }

}  // namespace weft
