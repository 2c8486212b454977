#include "dataflow/exec/task_run.hpp"

namespace weft {

TaskRun::TaskRun(wire::Task::Reader task, Pipeline& pipeline, SegmentCache& segments,
                 const MemoryBudget& budget, Cancellation cancellation)
    : task_(task), pipeline_(pipeline), costs_(task.getGroups().size() + 1) {
  const auto list = [&](auto sources, bool shared) {
    return read_list(sources,
                     [&](wire::Task::Source::Reader source) { return inbox_.add(source, shared); });
  };
  const std::vector<Source> shared_sources = list(task.getShared(), true);
  for (const auto group : task.getGroups())
    group_sources_.push_back(list(group.getSources(), false));
  Group& group = pipeline.group();
  group = {.segments = &segments,
           .pieces = &inbox_,
           .cancellation = std::move(cancellation),
           .output = &output_,
           .budget = &budget};
  group.sources.resize(pipeline.input_count());
  for (const Source& source : shared_sources)
    group.sources.at(source.place.getInput()).push_back(source);
  sink_ =
      make_sink({pipeline.plan().getSink(), pipeline.root().types(), group, output_, task.getId()});
}

void TaskRun::begin_group() {
  const auto plan = task_.getGroups()[next_group_];
  Group& group = pipeline_.group();
  group.index = plan.getIndex();
  group.key = read_strings(plan.getKey());
  for (const Source& source : group_sources_[next_group_])
    group.sources.at(source.place.getInput()).push_back(source);
  in_group_ = true;
}

void TaskRun::end_group() {
  sink_->end_group();
  pipeline_.root().reset();
  for (const Source& source : group_sources_[next_group_++]) {
    inbox_.discard(source);
    pipeline_.group().sources[source.place.getInput()].clear();
  }
  in_group_ = false;
}

bool TaskRun::advance(Cost& cost) {
  if (next_group_ == group_sources_.size()) {
    sink_->end_task();
    return true;
  }
  if (!in_group_) begin_group();
  std::optional<Batch> rows = pipeline_.root().next();
  if (!rows) {
    end_group();
  } else if (rows->rows != 0) {
    cost.rows += rows->rows;
    sink_->push(std::move(*rows));
  }
  return false;
}

TaskRun::Progress TaskRun::step(std::chrono::nanoseconds slice) {
  Clock::time_point now = Clock::now();
  const Clock::time_point deadline = now + slice;
  do {
    pipeline_.group().cancellation.check();
    if (inbox_.waiting()) return Progress::waiting;
    Cost& cost = costs_[next_group_];
    const bool finished = advance(cost);
    const Clock::time_point before = std::exchange(now, Clock::now());
    cost.busy += now - before;
    if (finished) return Progress::finished;
  } while (now < deadline);
  return Progress::running;
}

void TaskRun::write_report(wire::TaskReport::Builder out) const {
  output_.write_report(out);
  Clock::duration busy{};
  for (const Cost& cost : costs_) busy += cost.busy;
  out.setBusyNs(busy.count());
  write_list(out.initGroups(group_sources_.size()), std::span(costs_).first(group_sources_.size()),
             [](wire::TaskReport::GroupCost::Builder to, const Cost& cost) {
               to.setBusyNs(cost.busy.count());
               to.setRows(cost.rows);
             });
}

}  // namespace weft
