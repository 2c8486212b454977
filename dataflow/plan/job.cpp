#include "dataflow/plan/job.hpp"

#include <algorithm>

#include "codecs/hash.hpp"

namespace weft::plan {
namespace {

/// Tasks of the last stage wait while this much of the result lies ready, so a slow reader slows
/// them.
constexpr size_t most_result_bytes_held = size_t{32} << 20;
constexpr size_t least_fetched_bytes = size_t{256} << 10;
constexpr size_t result_run_bytes = size_t{4} << 20;

size_t bytes_of_pieces(wire::TaskReport::Reader report, size_t first, size_t end) {
  size_t bytes = 0;
  for (size_t i = first; i < end; ++i) bytes += report.getPieces()[i].getBytes();
  return bytes;
}

}  // namespace

Job::Job(uint64_t id, Plan plan, uint32_t first_attempt)
    : id_(id), plan_(std::move(plan)), runs_(plan_.stages.size()), attempt_(first_attempt) {
  // From the last stage back, since one that nothing reads is not run.
  open_.insert(runs_.size() - 1);
  for (uint32_t stage = runs_.size(); stage-- > 0;) {
    if (!open_.contains(stage)) continue;
    const Stage& each = plan_.stages[stage];
    const std::set<uint32_t> needs = each.needs();
    runs_[stage].needs.assign(needs.begin(), needs.end());
    runs_[stage].pipeline_hash = hash_bytes(each.pipeline.span());
    for (const uint32_t need : needs) runs_[need].readers.push_back(stage);
    open_.insert(needs.begin(), needs.end());
  }
  advance();
}

bool Job::is_ready(uint32_t stage) const {
  return std::ranges::all_of(runs_[stage].needs,
                             [&](uint32_t need) { return runs_[need].complete(); });
}

void Job::advance() {
  for (auto at = open_.begin(); at != open_.end();) {
    const uint32_t stage = *at;
    if (!runs_[stage].divided && is_ready(stage)) divide(stage);
    if (!runs_[stage].complete()) {
      ++at;
      continue;
    }
    at = open_.erase(at);
    check_unmatched(stage);
    for (const uint32_t need : runs_[stage].needs) {
      const auto is_open = [&](uint32_t reader) { return open_.contains(reader); };
      if (std::ranges::none_of(runs_[need].readers, is_open) &&
          !std::exchange(runs_[need].released, true))
        released_.push_back(need);
    }
  }
}

void Job::check_unmatched(uint32_t stage) const {
  size_t rows = 0;
  std::optional<wire::TaskReport::Reader> first;
  for (const Task& task : runs_[stage].tasks) {
    rows += task.report->getUnmatchedRows();
    if (!first && rows != 0) first = *task.report;
  }
  if (first)
    throw plan_.stages[stage].unmatched(rows, first->getUnmatchedLevel(),
                                        view(first->getUnmatchedExample()));
}

std::optional<Job::TaskKey> Job::start_task(const Runner& runner) {
  const uint32_t node = runner.address.node;
  for (const uint32_t stage : open_) {
    const Stage& plan = plan_.stages[stage];
    StageRun& run = runs_[stage];
    if (run.pending.empty() || plan.role != runner.address.role || !is_ready(stage)) continue;
    if (plan.serial && run.running_on.contains(node)) continue;
    // Near the end a queued task might wait while another runner is idle.
    if (runner.busy &&
        (run.pending.size() <= 2 * runner.runner_count || plan.row_limit != SIZE_MAX))
      continue;
    auto choice = run.pending.begin();
    if (stage + 1 == runs_.size() && !plan_.result.empty() &&
        result_bytes_held_ > most_result_bytes_held) {
      // Only the task that the reader is waiting for may start.
      if (*choice > run.done_prefix || !next_result(runner.node_count).empty()) continue;
    } else {
      // A node prefers the same tasks each time, whose files it has mapped and checked already.
      // Unless rows are awaited in order, heavy tasks go first, so that none is left to end alone.
      const bool in_order = (stage + 1 == runs_.size() && !plan_.result.empty()) ||
                            plan.row_limit != SIZE_MAX || runner.runner_count == 1;
      size_t heaviest = 0;
      auto own = choice;
      for (uint32_t tried = 0; own != run.pending.end() && tried < 16 * runner.node_count;
           ++own, ++tried) {
        const Task& task = run.tasks[*own];
        const bool is_own =
            task.home ? *task.home == node : *own % runner.node_count == node % runner.node_count;
        if (!is_own || task.weight <= heaviest) continue;
        choice = own;
        heaviest = task.weight;
        if (in_order) break;
      }
    }
    const uint32_t index = run.pending.extract(choice).value();
    Task& task = run.tasks[index];
    task.state = Task::State::running;
    task.attempt = attempt_;
    task.node = node;
    run.running_on.insert(node);
    return TaskKey{stage, index, attempt_};
  }
  return std::nullopt;
}

bool Job::is_wanted(TaskKey key) const {
  if (key.stage >= runs_.size() || key.task >= runs_[key.stage].tasks.size()) return false;
  const Task& task = runs_[key.stage].tasks[key.task];
  return task.state == Task::State::running && task.attempt == key.attempt;
}

void Job::finish_task(wire::TaskReport::Reader report) {
  const TaskKey key = TaskKey::of(report.getId());
  if (!is_wanted(key)) return;
  StageRun& run = runs_[key.stage];
  Task& task = run.tasks[key.task];
  task.state = Task::State::done;
  task.report = Message<wire::TaskReport>::copy_of(report);
  run.running_on.erase(run.running_on.find(task.node));
  if (key.stage + 1 == runs_.size()) {
    result_bytes_held_ += bytes_of_pieces(report, key.task == result_task_ ? result_piece_ : 0,
                                          report.getPieces().size());
  }
  while (run.done_prefix < run.tasks.size() &&
         run.tasks[run.done_prefix].state == Task::State::done) {
    for (const auto piece : run.tasks[run.done_prefix++].report->getPieces())
      run.prefix_rows += piece.getRows();
    if (run.prefix_rows < plan_.stages[key.stage].row_limit) continue;
    run.tasks.resize(run.done_prefix);
    run.pending.clear();
  }
  advance();
}

void Job::lose_node(uint32_t node) {
  ++attempt_;
  result_bytes_held_ = 0;
  open_.clear();
  std::set<uint32_t> needed{static_cast<uint32_t>(runs_.size() - 1)};
  for (uint32_t stage = runs_.size(); stage-- > 0;) {
    StageRun& run = runs_[stage];
    const bool is_last = stage + 1 == runs_.size();
    run.running_on.clear();
    run.done_prefix = run.prefix_rows = 0;
    for (uint32_t index = 0; index < run.tasks.size(); ++index) {
      Task& task = run.tasks[index];
      const size_t pieces = task.state == Task::State::done ? task.report->getPieces().size() : 0;
      const size_t first_unread = !is_last || index > result_task_ ? 0
                                  : index == result_task_          ? result_piece_
                                                                   : pieces;
      const bool lost = first_unread < pieces && (task.node == node || run.released);
      if (task.state == Task::State::running || lost) {
        task.state = Task::State::pending;
        run.pending.insert(index);
      } else if (task.state == Task::State::done) {
        if (is_last) result_bytes_held_ += bytes_of_pieces(*task.report, first_unread, pieces);
        if (run.done_prefix != index) continue;
        for (const auto piece : run.tasks[run.done_prefix++].report->getPieces())
          run.prefix_rows += piece.getRows();
      }
    }
    run.released = false;
    if (!needed.contains(stage) || run.complete()) continue;
    for (const StageInput& input : plan_.stages[stage].inputs) {
      if (std::ranges::none_of(input.parts, [&](const StageInput::Part& part) {
            return part.held.id != 0 && part.held.node == node;
          }))
        continue;
      throw Error(ErrorKind::unavailable, "a worker that held some of an IMDC was lost",
                  "run the statement again");
    }
    open_.insert(stage);
    needed.insert(run.needs.begin(), run.needs.end());
  }
}

std::vector<Job::Output> Job::next_result(size_t node_count) const {
  const StageRun& last = runs_.back();
  // After its first rows, a small result waits for more, since one fetch can bring those of many
  // tasks.
  const bool has_begun = result_task_ != 0 || result_piece_ != 0;
  if (plan_.result.empty() || (has_begun && node_count == 1 && !last.complete() &&
                               result_bytes_held_ < least_fetched_bytes))
    return {};
  std::vector<Output> pieces;
  size_t bytes = 0;
  for (uint32_t task = result_task_, index = result_piece_; task < last.done_prefix;
       ++task, index = 0) {
    for (; index < last.tasks[task].report->getPieces().size(); ++index) {
      if (bytes >= result_run_bytes || (!pieces.empty() && last.tasks[task].node != pieces[0].node))
        return pieces;
      bytes += pieces.emplace_back(output_of(runs_.size() - 1, task, index)).bytes;
    }
  }
  return pieces;
}

void Job::delivered(std::span<const Output> pieces) {
  result_task_ = pieces.back().task.task;
  result_piece_ = pieces.back().index + 1;
  for (const Output& piece : pieces) result_bytes_held_ -= piece.bytes;
}

bool Job::finished() const {
  return runs_.back().complete() && (plan_.result.empty() || result_bytes_held_ == 0);
}

std::vector<Bytes> Job::segments() const {
  std::vector<Bytes> records;
  for (const Task& task : runs_.back().tasks) {
    for (const auto record : task.report->getSegments()) records.push_back(copy_bytes(record));
  }
  return records;
}

std::vector<GroupKey> Job::last_groups() const {
  std::vector<GroupKey> keys;
  for (const Group& group : runs_.back().groups) keys.push_back(group.key);
  return keys;
}

std::vector<Job::Output> Job::last_output() const {
  std::vector<Output> pieces;
  const std::vector<Task>& tasks = runs_.back().tasks;
  for (uint32_t task = 0; task < tasks.size(); ++task) {
    for (uint32_t index = 0; index < tasks[task].report->getPieces().size(); ++index)
      pieces.push_back(output_of(runs_.size() - 1, task, index));
  }
  return pieces;
}

void Job::for_each_side_effect(const std::function<void(wire::TaskReport::SideEffect::Reader,
                                                        std::vector<Output>)>& visit) const {
  for (uint32_t stage = 0; stage < runs_.size(); ++stage) {
    for (uint32_t task = 0; task < runs_[stage].tasks.size(); ++task) {
      for (uint32_t index = 0;
           const auto effect : runs_[stage].tasks[task].report->getSideEffects()) {
        std::vector<Output> pieces;
        while (pieces.size() < effect.getPieceCount())
          pieces.push_back(output_of(stage, task, index++, true));
        visit(effect, std::move(pieces));
      }
    }
  }
}

}  // namespace weft::plan
