#include "dataflow/exec/pipeline.hpp"

#include <algorithm>

namespace weft {
namespace {

OperatorPtr make_operator(Blueprint& blueprint) {
  using Plan = wire::Operator;
  switch (blueprint.plan.which()) {
    case Plan::SCAN: return make_scan(blueprint);
    case Plan::READ_FILES: return make_read_files(blueprint);
    case Plan::RECEIVE: return make_receive(blueprint);
    case Plan::VALUES: return make_values(blueprint);
    case Plan::FILTER: return make_filter(blueprint);
    case Plan::PROJECT: return make_project(blueprint);
    case Plan::JOIN: return make_hash_join(blueprint);
    case Plan::MERGE_JOIN: return make_merge_join(blueprint);
    case Plan::AGGREGATE: return make_hash_aggregate(blueprint);
    case Plan::SORT: return make_sort(blueprint);
    case Plan::WINDOW: return make_window(blueprint);
    case Plan::SAMPLE: return make_sample(blueprint);
    case Plan::NUMBER_RANGES: return make_number_ranges(blueprint);
    case Plan::LIMIT: return make_limit(blueprint);
    case Plan::UNION_ALL: return make_union_all(blueprint);
    case Plan::CALL_PLUGIN: return make_call_plugin(blueprint);
    case Plan::CALL_LAMBDA: return make_call_lambda(blueprint);
    case Plan::SERIES: return make_series(blueprint);
    case Plan::PATCH: return make_patch(blueprint);
    case Plan::FOLD: return make_fold(blueprint);
    case Plan::FOLD_SIDE: return make_fold_side(blueprint);
  }
  throw Error(ErrorKind::damaged, "a stage holds an unknown operator");
}

/// A row is copied once, and needs a place in an order or a table.
size_t bytes_to_hold_row(const Operator& source) {
  size_t bytes = 8;
  for (const Type type : source.types()) bytes += type.width_bytes();
  return 2 * bytes;
}

}  // namespace

Pipeline::Pipeline(const Bytes& stage) : stage_(stage) {
  const auto malformed = [] {
    return Error(ErrorKind::damaged, "the operators of a stage do not form a tree");
  };
  std::vector<OperatorPtr> stack;
  for (const auto plan : stage_->getOperators()) {
    if (plan.getChildCount() > stack.size()) throw malformed();
    const auto first_child = stack.end() - plan.getChildCount();
    Blueprint blueprint{plan,
                        {std::move_iterator(first_child), std::move_iterator(stack.end())},
                        group_,
                        fold_sides_,
                        input_count_};
    stack.erase(first_child, stack.end());
    const bool holds = plan.isSort() || plan.isJoin() || plan.isWindow() || plan.isCallLambda() ||
                       (plan.isAggregate() && plan.getAggregate().getKeyCount() != 0) ||
                       (plan.isCallPlugin() && plan.getCallPlugin().getKeyed());
    if (holds && !blueprint.children.empty())
      held_row_bytes_ = std::max(held_row_bytes_, bytes_to_hold_row(*blueprint.children.back()));
    stack.push_back(make_operator(blueprint));
    input_count_ +=
        plan.isScan() || plan.isReadFiles() || plan.isReceive() || plan.isSeries() || plan.isFold();
  }
  if (stack.size() != 1) throw malformed();
  root_ = std::move(stack.front());
  if (stage_->getSink().isWrite()) held_row_bytes_ += bytes_to_hold_row(*root_);
}

size_t Pipeline::wanted_bytes(wire::Task::Reader task) const {
  size_t rows = 0;
  for (const auto group : task.getGroups()) rows = std::max(rows, group.getRows());
  return rows * held_row_bytes_;
}

}  // namespace weft
