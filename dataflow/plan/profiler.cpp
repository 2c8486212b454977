#include "dataflow/plan/profiler.hpp"

#include <algorithm>

#include "codecs/cut_short.hpp"
#include "codecs/hash.hpp"

namespace weft::plan {
namespace {

constexpr size_t longest_statement_bytes = 4'000;
constexpr size_t longest_line_bytes = 1'000;

/// Equal for the rounds of an `imr`, whose steps differ only in the numbers of their states.
uint64_t kind_of(const Plan& plan) {
  uint64_t hash = 0;
  for (const Stage& stage : plan.stages) {
    hash = hash_word(hash) + hash_bytes(stage.pipeline.span());
    for (std::string step : stage.steps) {
      std::erase_if(step, [](char c) { return c >= '0' && c <= '9'; });
      hash = hash_word(hash) + hash_text(step);
    }
  }
  for (const uint32_t stage : plan.needed_stages()) hash = hash_word(hash) + stage;
  return hash;
}

}  // namespace

Profiler::Profiler(std::string_view statement, uint32_t line, Clock::time_point began)
    : began_(began),
      profile_{.statement = cut_short(statement, longest_statement_bytes), .line = line} {}

void Profiler::begin_job(const Plan& plan) {
  const auto [kind, is_new] = first_positions_.try_emplace(kind_of(plan), profile_.stages.size());
  for (uint32_t position = kind->second; const uint32_t index : plan.needed_stages()) {
    stages_[index].position = position++;
    if (!is_new) continue;
    const Stage& stage = plan.stages[index];
    Profile::Stage& added = profile_.stages.emplace_back();
    added.job = first_positions_.size();
    added.number = index + 1;
    added.on_reducers = stage.role == Role::REDUCER;
    added.grouping = cut_short(stage.grouping, longest_line_bytes);
    for (const std::string& step : stage.steps)
      added.steps.push_back(cut_short(step, longest_line_bytes));
    for (const uint32_t need : stage.needs()) added.reads.push_back(stages_.at(need).position);
  }
  slowest_runs_.resize(profile_.stages.size());
}

void Profiler::begin_task(Address runner, Job::TaskKey task) {
  Runner& state = runners_[runner];
  if (state.tasks.empty()) state.since = now();
  state.tasks.push_back(task);
}

void Profiler::end_task(Address runner, Job::TaskKey task, bool is_done) {
  Runner& state = runners_.at(runner);
  const bool was_begun = is_done || state.tasks.front() == task;
  std::erase(state.tasks, task);
  if (!was_begun) return;
  StageRun& stage = stages_.at(task.stage);
  stage.began = std::min(stage.began, state.since);
  stage.ended = now();
  timeline_.add(runner,
                {stage.position, 1, std::exchange(state.since, stage.ended), stage.ended, is_done});
}

void Profiler::give_up(Address address, Runner& runner) {
  if (!runner.tasks.empty()) end_task(address, runner.tasks.front(), false);
  runner.tasks.clear();
}

void Profiler::lose_worker(uint32_t node) {
  for (auto& [address, runner] : runners_) {
    if (address.node == node) give_up(address, runner);
  }
}

void Profiler::end_job(const Job& job) {
  for (auto& [address, runner] : runners_) give_up(address, runner);
  for (const auto& [index, run] : std::exchange(stages_, {})) {
    Profile::Stage& total = profile_.stages[run.position];
    const Time elapsed = run.ended - std::min(run.began, run.ended);
    Time& slowest = slowest_runs_[run.position];
    slowest = std::max(slowest, elapsed);
    job.measure(index, total, elapsed == slowest);
    total.elapsed += elapsed;
    ++total.runs;
  }
}

Profile Profiler::profile(const std::optional<Error>& failure) const {
  Profile whole = profile_;
  if (failure) whole.failure = cut_short(failure->cause(), longest_line_bytes);
  whole.elapsed = now();
  whole.runners = timeline_.runners();
  return whole;
}

}  // namespace weft::plan
