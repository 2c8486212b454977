#include "dataflow/plan/wanted_order.hpp"

#include <algorithm>
#include <map>

#include "dataflow/plan/join_keys.hpp"

namespace weft::plan {
namespace {

bool gains_from_order(const Node& node) {
  if (const auto* sort = node.as<Sort>()) return sort->limit == no_limit;
  return node.as<Windows>() || node.as<CallPlugin>();
}

/// Whether `value` is the first of several sort keys of a big table. Its rows then come in runs,
/// which are cheap to merge.
bool leads_sort_keys(const Node& node, const Expr& value) {
  constexpr size_t least_rows = 500'000;
  const Expr& source = without_widening(value);
  if (!source.is_column()) return false;
  const size_t i =
      std::ranges::find(node.columns, source.index, &Column::id) - node.columns.begin();
  if (i == node.columns.size()) return false;
  if (node.as<Filter>()) return leads_sort_keys(*node.children[0], source);
  if (const auto* project = node.as<Project>())
    return leads_sort_keys(*node.children[0], *project->values[i]);
  if (const auto* read = node.as<ReadNamed>(); read && read->rows->plan)
    return leads_sort_keys(*read->rows->plan, *column_ref(read->rows->columns[read->positions[i]]));
  const auto* scan = node.as<Scan>();
  if (!scan || scan->table->sorted_by.size() < 2) return false;
  size_t rows = 0;
  for (const Segment* segment : scan->picked) rows += segment->rows();
  return rows >= least_rows && scan->positions[i] == scan->table->leading_column();
}

/// The keys of a join in which both sides could ascend, so that it works in bands or merges them.
Exprs ascending_keys(const Node& node) {
  const Exprs* conditions = nullptr;
  if (const auto* join = node.as<Join>()) conditions = &join->conditions;
  if (const auto* join = node.as<AsofJoin>()) conditions = &join->conditions;
  if (const auto* join = node.as<WindowJoin>()) conditions = &join->conditions;
  if (!conditions) return {};
  const Node& left = *node.children[0];
  const Node& right = *node.children[1];
  const JoinKeys keys = split_join(*conditions, left.columns, right.columns, true);
  for (size_t k = 0; k < keys.left.size(); ++k) {
    if (leads_sort_keys(left, *keys.left[k]) && leads_sort_keys(right, *keys.right[k]))
      return {keys.left[k], keys.right[k]};
  }
  return {};
}

class Search {
 public:
  ColumnSet run(const Node& root) {
    visit(root);
    // The latest first, so that all the readers of each have been seen.
    while (!waiting_.empty()) visit(*waiting_.extract(std::prev(waiting_.end())).mapped());
    return std::move(wanted_);
  }

 private:
  void visit(const Node& node) {
    for (const ExprPtr& expr : gains_from_order(node) ? node.expressions() : ascending_keys(node))
      collect_columns(*expr, wanted_);
    const auto* project = node.as<Project>();
    const auto* read = node.as<ReadNamed>();
    for (size_t i = 0; i < node.columns.size(); ++i) {
      if (!wanted_.contains(node.columns[i].id)) continue;
      if (read) wanted_.insert(read->rows->columns[read->positions[i]].id);
      if (project && without_widening(*project->values[i]).is_column())
        collect_columns(*project->values[i], wanted_);
    }
    if (read && read->rows->plan) waiting_[read->rows->sequence] = read->rows->plan.get();
    for (const NodePtr& child : node.children) visit(*child);
  }

  ColumnSet wanted_;
  std::map<size_t, const Node*> waiting_;
};

}  // namespace

ColumnSet columns_wanted_in_order(const Node& root) { return Search().run(root); }

}  // namespace weft::plan
