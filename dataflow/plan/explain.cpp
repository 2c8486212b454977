#include "dataflow/plan/explain.hpp"

#include <set>

#include <fmt/format.h>

#include "codecs/dictionary.hpp"
#include "codecs/names.hpp"

namespace weft::plan {
namespace {

std::string group_count(const Stage& stage) {
  std::set<GroupKey> known(stage.listed_groups.begin(), stage.listed_groups.end());
  for (const StageInput& input : stage.inputs) {
    if (!input.group.empty()) known.insert(input.group);
    for (const StageInput::Part& part : input.parts) {
      if (!input.shared) known.insert(part.group);
    }
  }
  if (stage.keyed_by.empty()) return counted(known.size(), "group");
  return known.empty() ? "a group for each key that is found"
                       : counted(known.size(), "group") + " and any that the shuffle adds";
}

std::string_view splitting(const Stage& stage) {
  std::map<GroupKey, size_t> rows;
  for (const StageInput& input : stage.inputs) {
    for (const StageInput::Part& part : input.parts) {
      rows[part.group] += input.shared ? 0 : part.rows;
      if (rows[part.group] <= largest_unsplit_group) continue;
      if (stage.splits_by_rows) return "; big ones are split into stretches of rows";
      if (stage.splits_by_key) return "; big ones are split into ranges of the sort key";
    }
  }
  return "";
}

std::string heading(uint32_t number, bool on_reducers, const std::string& groups,
                    const std::string& grouping) {
  return fmt::format("stage {} on {}: {}{}{}", number, on_reducers ? "reducers" : "mappers", groups,
                     grouping.empty() ? "" : ", ", grouping);
}

void add_measures(DictionaryBuilder& lines, const Profile::Stage& stage) {
  const auto rows = [&](const auto& of) {
    return fmt::format("{}{} in, {} out", stage.guesses_rows ? "about " : "",
                       readable_count(of.rows_in), readable_count(of.rows_out));
  };
  lines.add(fmt::format("  = rows: {}; time: {}, {} busy in {}; moved: {}; spilled: {}",
                        rows(stage), readable_time(stage.elapsed), readable_time(stage.busy),
                        counted(stage.tasks, "task"), readable_bytes(stage.moved_bytes),
                        readable_bytes(stage.spilled_bytes)));
  if (stage.groups < 2) return;
  lines.add(fmt::format("  = slowest groups, against a median of {}:",
                        readable_time(stage.spread[stage.spread.size() / 2])));
  for (const Profile::Group& group : stage.slowest) {
    lines.add(fmt::format("    {:>9}  {} (rows: {}{})", readable_time(group.busy), group.key,
                          rows(group),
                          group.parts == 1 ? "" : fmt::format("; {} parts", group.parts)));
  }
}

}  // namespace

Vector explain(const Plan& plan) {
  DictionaryBuilder lines;
  for (const uint32_t i : plan.needed_stages()) {
    const Stage& stage = plan.stages[i];
    lines.add(fmt::format(
        "{}{}{}", heading(i + 1, stage.role == Role::REDUCER, group_count(stage), stage.grouping),
        stage.serial ? ", one at a time" : "", splitting(stage)));
    for (const std::string& step : stage.steps) lines.add("  " + step);
  }
  return entries_of(std::move(lines).finish(), types::string);
}

Vector explain(const Profile& profile) {
  DictionaryBuilder lines;
  for (uint32_t job = 0; const Profile::Stage& stage : profile.stages) {
    if (std::exchange(job, stage.job) != stage.job &&
        (profile.stages.back().job > 1 || stage.runs > 1)) {
      lines.add(fmt::format("job {}{}", job,
                            stage.runs == 1 ? "" : fmt::format(", run {} times", stage.runs)));
    }
    lines.add(
        heading(stage.number, stage.on_reducers, counted(stage.groups, "group"), stage.grouping));
    for (const std::string& step : stage.steps) lines.add("  " + step);
    add_measures(lines, stage);
  }
  lines.add(fmt::format("total: {}{}", readable_time(profile.elapsed),
                        profile.stages.empty() ? ", with no job to run" : ""));
  return entries_of(std::move(lines).finish(), types::string);
}

}  // namespace weft::plan
