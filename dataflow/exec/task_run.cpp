#include "dataflow/exec/task_run.hpp"

namespace weft {

TaskRun::TaskRun(wire::Task::Reader task, Pipeline& pipeline, SegmentCache& segments,
                 const MemoryBudget& budget, Cancellation cancellation)
    : task_(task), pipeline_(pipeline) {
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

TaskRun::Progress TaskRun::step(std::chrono::nanoseconds slice) {
  const auto deadline = std::chrono::steady_clock::now() + slice;
  do {
    pipeline_.group().cancellation.check();
    if (inbox_.waiting()) return Progress::waiting;
    if (next_group_ == group_sources_.size()) {
      sink_->end_task();
      return Progress::finished;
    }
    if (!in_group_) begin_group();
    std::optional<Batch> rows = pipeline_.root().next();
    if (!rows) {
      end_group();
    } else if (rows->rows != 0) {
      sink_->push(std::move(*rows));
    }
  } while (std::chrono::steady_clock::now() < deadline);
  return Progress::running;
}

}  // namespace weft
