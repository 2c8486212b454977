#include <algorithm>
#include <map>
#include <unordered_map>

#include "dataflow/plan/alternatives.hpp"
#include "dataflow/plan/bind_aggregate.hpp"
#include "dataflow/plan/file_set.hpp"
#include "dataflow/plan/join_filters.hpp"
#include "dataflow/plan/join_keys.hpp"
#include "dataflow/plan/optimiser.hpp"
#include "dataflow/plan/rank_limits.hpp"
#include "dataflow/plan/rewriting.hpp"

namespace weft::plan {
namespace {

using Substitution = std::unordered_map<ColumnId, ExprPtr>;

/// `condition` in terms of other columns, or null if it reads one that has no substitute.
ExprPtr substituted(const ExprPtr& condition, const Substitution& substitution) {
  ColumnSet read;
  collect_columns(*condition, read);
  if (!std::ranges::all_of(read, [&](ColumnId id) { return substitution.contains(id); }))
    return nullptr;
  return rewrite(condition, [&](const ExprPtr& part) {
    return part->is_column() ? substitution.at(part->index) : nullptr;
  });
}

/// For the values that cost nothing to compute again.
Substitution substitution_of(const Columns& columns, const Exprs& values) {
  Substitution substitution;
  for (size_t i = 0; i < values.size(); ++i) {
    if (without_widening(*values[i]).args.empty()) substitution[columns[i].id] = values[i];
  }
  return substitution;
}

Substitution identity_of(const Node& node) {
  return substitution_of(node.columns, column_refs(node.columns));
}

/// The columns that every window is partitioned by. A condition on them drops whole partitions.
Substitution common_keys(const Windows& over) {
  Substitution common;
  for (const ExprPtr& key : over.windows.front().keys) {
    const auto has_key = [&](const Windows::Window& window) {
      return std::ranges::any_of(window.keys, [&](const ExprPtr& own) { return same(*own, *key); });
    };
    if (key->is_column() && std::ranges::all_of(over.windows, has_key)) common[key->index] = key;
  }
  return common;
}

/// Removes from `conditions` those that can move below an operator, and returns them as they read
/// there.
Exprs extract(Exprs& conditions, const Substitution& substitution, bool only_safe = false) {
  Exprs moved;
  Exprs kept;
  for (ExprPtr& condition : conditions) {
    const bool may_move = (kept.empty() && !only_safe) || cannot_fail(*condition);
    ExprPtr below = may_move ? substituted(condition, substitution) : nullptr;
    (below ? moved : kept).push_back(below ? std::move(below) : std::move(condition));
  }
  conditions = std::move(kept);
  return moved;
}

/// Whether each reader had better scan the table for itself, with its own conditions.
bool is_plain_scan(const Node& node) {
  constexpr size_t greatest_depth = 16;
  if (node.depth > greatest_depth) return false;
  if (const auto* read = node.as<ReadNamed>())
    return read->rows->kind == NamedRows::Kind::query && is_plain_scan(*read->rows->plan);
  return node.as<Scan>() || node.as<ReadFiles>() ||
         ((node.as<Project>() || node.as<Filter>()) && is_plain_scan(*node.children[0]));
}

void allow_interleaving(Node& node) {
  if (auto* all = node.as<UnionAll>()) all->may_interleave = true;
  if (!node.as<UnionAll>() && !node.as<Project>() && !node.as<Filter>()) return;
  for (const NodePtr& child : node.children) allow_interleaving(*child);
}

/// Whether the order of its input bears on nothing but the order of its output, which is open.
bool takes_any_order(const Node& node) {
  const auto* aggregate = node.as<Aggregate>();
  return node.as<Join>() ||
         (aggregate && !aggregate->keys.empty() &&
          std::ranges::none_of(aggregate->calls, [](const Aggregate::Call& call) {
            return aggregator_of(call)->follows_order();
          }));
}

class Pusher {
 public:
  NodePtr run(NodePtr root) {
    root = push(std::move(root), {});
    // The latest first, so that all the readers of each have been seen.
    while (!waiting_.empty()) {
      auto [rows, needs] = std::move(waiting_.extract(std::prev(waiting_.end())).mapped());
      constexpr size_t most_readers = 64;
      const bool narrows = needs.size() <= most_readers && std::ranges::count(needs, nullptr) == 0;
      rows->plan = push(rows->plan, !narrows ? Exprs{}
                                    : needs.size() == 1
                                        ? conjuncts(needs[0])
                                        : factored({raw_call("or", needs, types::boolean, {})}));
    }
    return root;
  }

 private:
  NodePtr push(NodePtr node, Exprs conditions) {
    std::erase_if(conditions, [](const ExprPtr& test) {
      return test->is_constant() && !test->value.is_null() && test->value.integer() != 0;
    });
    if (auto* filter = node->as<Filter>()) {
      filter->conditions = factored(filter->conditions);
      append(filter->conditions, conditions);
      return push(node->children[0], std::move(filter->conditions));
    }
    if (const auto* read = node->as<ReadNamed>();
        read && read->rows->kind == NamedRows::Kind::query &&
        (read->rows->readers == 1 || is_plain_scan(*read->rows->plan))) {
      const NamedRowsPtr rows = read->rows;
      node->operation = Project{column_refs(rows->columns)};
      node->children = {rows->readers == 1 ? rows->plan : copy_of(*rows->plan, copied_nodes_)};
    }
    std::vector<Exprs> below = distribute(*node, conditions);
    below.resize(node->children.size());
    for (size_t i = 0; i < below.size(); ++i)
      node->children[i] = push(node->children[i], std::move(below[i]));
    if (node->as<Windows>()) limit_ranks(*node, conditions);
    if (takes_any_order(*node)) {
      for (const NodePtr& child : node->children) allow_interleaving(*child);
    }
    node->derive();
    return filtered(std::move(node), std::move(conditions));
  }

  /// The conditions for each child. Those left in `conditions` stay above the node.
  std::vector<Exprs> distribute(Node& node, Exprs& conditions) {
    if (auto* scan = node.as<Scan>())
      conditions = prune_partitions(*scan, node.columns, conditions);
    if (auto* files = node.as<ReadFiles>())
      conditions = prune_files(*files, node.columns, conditions);
    if (const auto* read = node.as<ReadNamed>())
      visit(read->rows, need_of(*read, node, conditions));
    if (const auto* map = node.as<Map>()) {
      for (const Alignment::Input& input : map->alignment->inputs) visit(input.rows, nullptr);
    }
    if (const auto* limit = node.as<Limit>())
      limit_sort(*node.children[0], limit->offset + limit->count);
    if (const auto* project = node.as<Project>())
      return {extract(conditions, substitution_of(node.columns, project->values))};
    if (const auto* sort = node.as<Sort>(); sort && sort->limit == no_limit)
      return {std::exchange(conditions, {})};
    if (const auto* aggregate = node.as<Aggregate>(); aggregate && !aggregate->keys.empty()) {
      return {extract(conditions, substitution_of(node.columns, aggregate->keys))};
    }
    if (const auto* over = node.as<Windows>()) return {extract(conditions, common_keys(*over))};
    if (auto* join = node.as<Join>()) return distribute(*join, node, conditions);
    if (const auto* join = node.as<AsofJoin>())
      return distribute_left(join->conditions, node, conditions, !join->keeps_unmatched);
    if (const auto* join = node.as<WindowJoin>())
      return distribute_left(join->conditions, node, conditions, false);
    std::vector<Exprs> below;
    if (const auto* all = node.as<UnionAll>()) {
      for (const Columns& input : all->inputs) {
        Exprs copy = conditions;
        below.push_back(extract(copy, substitution_of(node.columns, column_refs(input))));
      }
      conditions.clear();
    }
    return below;
  }

  static std::vector<Exprs> distribute(Join& join, Node& node, Exprs& conditions) {
    using Kind = Join::Kind;
    narrow_kind(node, join, conditions);
    if (join.kind == Kind::full) return {};
    const Substitution left = identity_of(*node.children[0]);
    const bool needs_match = join.kind == Kind::inner || join.kind == Kind::semi;
    // The equality of an IN also speaks of the rows that fail it.
    Exprs on(join.conditions.begin() + join.null_aware, join.conditions.end());
    on = factored(on);
    join.conditions.resize(join.null_aware);
    if (join.kind == Kind::inner) append(on, std::exchange(conditions, {}));
    Exprs for_left = needs_match ? extract(on, left, true) : Exprs{};
    append(for_left, extract(conditions, left, needs_match || join.kind == Kind::anti));
    Exprs for_right = extract(on, identity_of(*node.children[1]), true);
    if (needs_match) append(for_left, implied_for(node.children[0]->columns, on));
    append(for_right, implied_for(node.children[1]->columns, on));
    // The other conditions of a WHERE lie under its subqueries, and may say something of their
    // keys.
    if (const NodePtr below = node.children[0]; below->as<Filter>()) {
      const Exprs own = factored(below->as<Filter>()->conditions);
      for_left.insert(for_left.begin(), own.begin(), own.end());
      node.children[0] = below->children[0];
    }
    append(join.conditions, on);
    const JoinKeys keys =
        split_join(on, node.children[0]->columns, node.children[1]->columns, true);
    if (needs_match) carry_over(for_right, keys.right, keys.left, for_left);
    carry_over(for_left, keys.left, keys.right, for_right);
    return {std::move(for_left), std::move(for_right)};
  }

  /// For a join in which each right row bears on the other rows of its key, so that only whole keys
  /// may be left out.
  static std::vector<Exprs> distribute_left(const Exprs& on, const Node& node, Exprs& conditions,
                                            bool needs_match) {
    const JoinKeys keys =
        split_join(on, node.children[0]->columns, node.children[1]->columns, true);
    Exprs for_left = extract(conditions, identity_of(*node.children[0]), needs_match);
    if (needs_match) carry_over(conditions, keys.right, keys.left, for_left);
    Exprs for_right;
    carry_over(for_left, keys.left, keys.right, for_right);
    return {std::move(for_left), std::move(for_right)};
  }

  static void limit_sort(Node& node, size_t rows) {
    if (auto* sort = node.as<Sort>()) sort->limit = rows;
    if (node.as<Project>()) limit_sort(*node.children[0], rows);
  }

  /// What a row of the named plan must meet to be of use to this reader, or null.
  static ExprPtr need_of(const ReadNamed& read, const Node& node, Exprs conditions) {
    if (read.rows->kind != NamedRows::Kind::query) return nullptr;
    std::erase_if(conditions, [](const ExprPtr& test) { return test->reads_group; });
    Exprs need =
        extract(conditions, substitution_of(node.columns, column_refs(read.rows->columns)), true);
    return need.empty() ? nullptr : conjunction(std::move(need));
  }

  void visit(const NamedRowsPtr& rows, ExprPtr need) {
    if (rows->plan)
      waiting_.try_emplace(rows->sequence, rows, Exprs{})
          .first->second.second.push_back(std::move(need));
  }

  std::map<size_t, std::pair<NamedRowsPtr, Exprs>> waiting_;
  size_t copied_nodes_ = 0;
};

}  // namespace

bool cannot_fail(const Expr& given) {
  const Expr& expr = without_widening(given);
  static const std::unordered_set<std::string_view> harmless{
      "%",    "case",   "coalesce", "date_part", "year",  "month", "day",
      "hour", "minute", "second",   "length",    "lower", "upper"};
  const bool is_harmless = expr.is_call("cast")
                               ? expr.args[0]->type.is_number() && expr.type == types::float64
                               : expr.type == types::boolean || harmless.contains(expr.name) ||
                                     (expr.type.is(Family::floating) && expr.name.size() == 1);
  return expr.args.empty() ||
         (is_harmless &&
          std::ranges::all_of(expr.args, [](const ExprPtr& arg) { return cannot_fail(*arg); }));
}

NodePtr push_filters(NodePtr root) { return Pusher().run(std::move(root)); }

}  // namespace weft::plan
