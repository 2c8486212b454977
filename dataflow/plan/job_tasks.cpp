#include <algorithm>
#include <map>

#include "codecs/errors.hpp"
#include "codecs/hash.hpp"
#include "codecs/limits.hpp"
#include "dataflow/plan/job.hpp"

namespace weft::plan {
namespace {

/// What starting a group, and opening a source, cost in rows.
constexpr size_t group_weight = 1'000;
constexpr size_t source_weight = 200;
/// Small groups share a task, so that messages cost little; a stage still has enough to spread. Its
/// last tasks are smaller, so that the runners end together.
constexpr size_t fewest_tasks = 32;
constexpr size_t share_of_the_rest = 8;
constexpr size_t lightest_task = 100'000;
constexpr size_t heaviest_task = 2'000'000;
/// What a task has encoded is held until those before it are written.
constexpr size_t heaviest_export = 500'000;

}  // namespace

void Job::divide(uint32_t stage) {
  const Stage& plan = plan_.stages[stage];
  StageRun& run = runs_[stage];
  std::map<GroupKey, Group> groups;
  for (const GroupKey& key : plan.listed_groups) groups.try_emplace(groups.end(), key);
  const auto for_each_piece = [&](uint32_t producer, const auto& visit) {
    const std::vector<Task>& tasks = runs_[producer].tasks;
    for (uint32_t task = 0; task < tasks.size(); ++task) {
      for (uint32_t index = 0; const auto piece : tasks[task].report->getPieces())
        visit(read_strings(piece.getBucket()), piece.getRows(), task, index++);
    }
  };
  std::set<uint32_t> unread(plan.keyed_by.begin(), plan.keyed_by.end());
  size_t shared_weight = 0;
  for (uint32_t input = 0; input < plan.inputs.size(); ++input) {
    const StageInput& from = plan.inputs[input];
    const auto add = [&](const GroupKey& key, size_t rows, uint32_t task, uint32_t index) {
      (from.shared ? run.shared : groups[from.group.empty() ? key : from.group].sources)
          .push_back({input, task, index, rows});
      if (from.shared) shared_weight += rows + source_weight;
    };
    if (from.exchange) {
      for_each_piece(*from.exchange, add);
      unread.erase(*from.exchange);
    }
    for (uint32_t index = 0; index < from.parts.size(); ++index)
      add(from.parts[index].group, from.parts[index].rows, 0, index);
  }
  for (const uint32_t producer : unread) {
    for_each_piece(producer, [&](const GroupKey& key, size_t, uint32_t, uint32_t) {
      groups.try_emplace(key);
    });
  }
  if (groups.size() > limits::groups)
    throw error(ErrorKind::resources, "the job passes the limit of {} groups", limits::groups);

  size_t total = 0;
  std::vector<size_t> weights;
  for (auto& [key, group] : groups) {
    group.key = key;
    for (uint32_t number = 0; Group & part : split_group(std::move(group), plan)) {
      part.part = number++;
      total += weights.emplace_back(part.rows() + part.sources.size() * source_weight +
                                    group_weight + std::min(shared_weight, lightest_task));
      run.groups.push_back(std::move(part));
    }
  }
  run.weight = total;
  const bool exports = Message<wire::Stage>(plan.pipeline)->getSink().isExport();
  const size_t largest =
      std::clamp(total / fewest_tasks, lightest_task, exports ? heaviest_export : heaviest_task);
  for (size_t first = 0, end = 0; first < run.groups.size(); first = end) {
    const size_t wanted = std::clamp(total / share_of_the_rest, lightest_task, largest);
    size_t weight = weights[end++];
    while (end < run.groups.size() && weight + weights[end] <= wanted) weight += weights[end++];
    total -= weight;
    run.tasks.push_back({first, end, weight});
  }
  for (uint32_t task = 0; task < run.tasks.size(); ++task) enqueue(stage, task);
  progress_.tasks += run.tasks.size();
  run.divided = true;
}

std::optional<uint32_t> Job::holder_of(uint32_t stage, const SourceRef& source) const {
  const StageInput& input = plan_.stages[stage].inputs[source.input];
  if (input.exchange) return runs_[*input.exchange].tasks[source.task].node;
  const StageInput::Held& held = input.parts[source.index].held;
  return held.id != 0 ? std::optional(held.node) : std::nullopt;
}

void Job::TaskKey::write(wire::TaskId::Builder out, uint64_t job) const {
  out.setJob(job);
  out.setStage(stage);
  out.setTask(task);
  out.setAttempt(attempt);
}

void Job::Output::write(wire::PieceRef::Builder out) const {
  out.setNode(node);
  out.setStage(task.stage);
  out.setTask(task.task);
  out.setAttempt(task.attempt);
  out.setIndex(index);
  out.setRows(rows);
  out.setBytes(bytes);
}

Job::Output Job::output_of(uint32_t stage, uint32_t task, uint32_t index, bool is_side) const {
  const Task& producer = runs_[stage].tasks[task];
  const auto piece =
      (is_side ? producer.report->getSidePieces() : producer.report->getPieces())[index];
  return {read_strings(piece.getBucket()),
          producer.node,
          {is_side ? stage | side_stage_bit : stage, task, producer.attempt},
          index,
          piece.getRows(),
          piece.getBytes()};
}

void Job::write_source(wire::Task::Source::Builder out, uint32_t stage,
                       const SourceRef& source) const {
  const StageInput& input = plan_.stages[stage].inputs[source.input];
  out.setInput(source.input);
  if (input.exchange)
    return output_of(*input.exchange, source.task, source.index).write(out.initPiece());
  const StageInput::Part& part = input.parts[source.index];
  if (source.slice) source.slice->write(out.initSlice());
  out.setOrdinal(part.ordinal.value_or(0));
  if (part.segment) return out.setSegment(part.segment->record->getPlace());
  if (part.ordinal) return out.setSeriesRows(part.rows);
  if (part.held.id == 0) return out.setFile(as_data(part.file));
  auto piece = out.initPiece();
  piece.setNode(part.held.node);
  piece.setHeld(part.held.id);
  piece.setRows(part.rows);
  piece.setBytes(part.held.bytes);
}

void Job::write_task(wire::Task::Builder out, TaskKey key) const {
  const StageRun& run = runs_[key.stage];
  const Task& task = run.tasks[key.task];
  key.write(out.initId(), id_);

  uint64_t fingerprint = run.pipeline_hash;
  bool traceable = true;
  const auto write_sources = [&](auto list, const std::vector<SourceRef>& sources) {
    write_list(list, sources, [&](wire::Task::Source::Builder to, const SourceRef& source) {
      write_source(to, key.stage, source);
      traceable = traceable && to.isSegment() && !source.slice;
      if (traceable)
        fingerprint = hash_word(fingerprint + source.input) + to.getSegment().getChecksum();
    });
  };
  write_sources(out.initShared(run.shared.size()), run.shared);
  auto groups = out.initGroups(task.end_group - task.first_group);
  for (size_t index = task.first_group; index < task.end_group; ++index) {
    const Group& group = run.groups[index];
    auto to = groups[index - task.first_group];
    to.setIndex(index);
    to.setRows(group.rows());
    write_data(to.initKey(group.key.size()), group.key);
    for (const std::string& level : group.key)
      fingerprint = hash_word(fingerprint) + hash_text(level);
    write_sources(to.initSources(group.sources.size()), group.sources);
  }
  out.setFingerprint(traceable ? fingerprint : 0);
}

}  // namespace weft::plan
