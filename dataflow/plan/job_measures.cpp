#include <algorithm>
#include <numeric>
#include <tuple>

#include "codecs/schemas/files.capnp.h"
#include "dataflow/plan/job.hpp"

namespace weft::plan {
namespace {

constexpr size_t slowest_groups = 5;
constexpr size_t spread_points = 64;

/// What the parts of one group have cost together.
struct GroupCost {
  size_t first_part;
  size_t ordinal;
  uint64_t parts = 0;
  uint64_t rows_in = 0;
  uint64_t rows_out = 0;
  Profile::Time busy{};
};

bool reads_text(const Stage& stage) {
  const auto is_text = [](const StageInput::Part& part) {
    return part.file.size != 0 && Message<wire::FileSlice>(part.file)->hasOptions();
  };
  return std::ranges::any_of(stage.inputs, [&](const StageInput& input) {
    return std::ranges::any_of(input.parts, is_text);
  });
}

std::string name_of(const Stage& stage, const GroupKey& key, size_t ordinal) {
  if (key.empty()) return "all the rows";
  const std::string text = key_text(stage.key_labels, key);
  return text.empty() ? "group " + std::to_string(ordinal + 1) : text;
}

void add_task(Profile::Stage& total, wire::TaskReport::Reader report) {
  ++total.tasks;
  total.busy += Profile::Time(report.getBusyNs());
  total.spilled_bytes += report.getSpilledBytes();
  for (const auto piece : report.getPieces()) total.moved_bytes += piece.getBytes();
  for (const auto piece : report.getSidePieces()) total.moved_bytes += piece.getBytes();
}

}  // namespace

double Job::share_done() const {
  // What is not shuffled has mostly been reduced first.
  constexpr double gathered_share = 1.0 / 16;
  std::vector<double> weights(runs_.size());
  double done = 0;
  for (uint32_t stage = 0; stage < runs_.size(); ++stage) {
    const StageRun& run = runs_[stage];
    const Stage& plan = plan_.stages[stage];
    double& weight = weights[stage];
    for (const Task& task : run.tasks) {
      weight += static_cast<double>(task.weight);
      done += task.done ? static_cast<double>(task.weight) : 0;
    }
    if (run.divided || (run.readers.empty() && stage != last_stage())) continue;
    for (const StageInput& input : plan.inputs) {
      for (const StageInput::Part& part : input.parts) weight += static_cast<double>(part.rows);
    }
    for (const uint32_t need : run.needs)
      weight += weights[need] * (std::ranges::count(plan.keyed_by, need) != 0 ? 1 : gathered_share);
  }
  return done == 0 ? 0 : done / std::accumulate(weights.begin(), weights.end(), 0.0);
}

size_t Job::rows_held(uint32_t stage, std::vector<SourceRef> sources) const {
  const auto identity = [](const SourceRef& source) {
    return std::tuple(source.input, source.task, source.index);
  };
  std::ranges::sort(sources, {}, identity);
  sources.erase(std::ranges::unique(sources, {}, identity).begin(), sources.end());
  size_t rows = 0;
  for (const SourceRef& source : sources) {
    const StageInput& input = plan_.stages[stage].inputs[source.input];
    rows += input.exchange ? output_of(*input.exchange, source.task, source.index).rows
                           : input.parts[source.index].rows;
  }
  return rows;
}

void Job::measure(uint32_t stage, Profile::Stage& total, bool names_groups) const {
  const StageRun& run = runs_[stage];
  std::vector<GroupCost> groups;
  for (const Task& task : run.tasks) {
    if (task.attempt == 0) continue;
    add_task(total, *task.report);
    const auto costs = task.report->getGroups();
    for (size_t i = 0; i < costs.size() && task.first_group + i < task.end_group; ++i) {
      const size_t part = task.first_group + i;
      const size_t first_part = part - run.groups[part].part;
      if (groups.empty() || groups.back().first_part != first_part)
        groups.push_back({first_part, groups.size()});
      groups.back().parts = run.groups[part].part + 1;
      groups.back().rows_out += costs[i].getRows();
      groups.back().busy += Time(costs[i].getBusyNs());
    }
  }
  for (GroupCost& group : groups) {
    std::vector<SourceRef> sources;
    for (const Group& part : std::span(run.groups).subspan(group.first_part, group.parts))
      sources.insert(sources.end(), part.sources.begin(), part.sources.end());
    total.rows_in += group.rows_in = rows_held(stage, std::move(sources));
    total.rows_out += group.rows_out;
  }
  total.rows_in += rows_held(stage, run.shared);
  total.guesses_rows = reads_text(plan_.stages[stage]);
  if (!names_groups) return;

  std::ranges::stable_sort(groups, std::greater{}, &GroupCost::busy);
  total.groups = groups.size();
  total.slowest.clear();
  for (const GroupCost& group : std::span(groups).first(std::min(slowest_groups, groups.size()))) {
    total.slowest.push_back(
        {name_of(plan_.stages[stage], run.groups[group.first_part].key, group.ordinal), group.parts,
         group.rows_in, group.rows_out, group.busy});
  }
  total.spread.resize(std::min(spread_points, groups.size()));
  const size_t steps = std::max<size_t>(total.spread.size(), 2) - 1;
  for (size_t point = 0; point < total.spread.size(); ++point)
    total.spread[point] = groups[point * (groups.size() - 1) / steps].busy;
}

}  // namespace weft::plan
