#include "dataflow/plan/estimator.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "codecs/canonical_key.hpp"
#include "codecs/cast.hpp"
#include "dataflow/plan/file_set.hpp"
#include "dataflow/plan/rewriting.hpp"

namespace weft::plan {
namespace {

constexpr double guessed_share_equal = 0.1;
/// Values are seldom spread evenly, and too low a guess would have a big table broadcast.
constexpr double least_share_passing = 0.02;
constexpr size_t most_sampled_segments = 128;

bool is_measured(Type type) {
  return type.is_number() || type == types::date || type.is(Family::time) ||
         type.is(Family::timestamp);
}

double measure(const Vector& value) {
  return value.type.is(Family::floating) ? value.at<double>()
                                         : static_cast<double>(value.integer());
}

}  // namespace

Estimator::Origin* Estimator::origin_of(const Expr& value) {
  const Expr& source = without_widening(value);
  const auto found = source.is_column() ? origins_.find(source.index) : origins_.end();
  return found == origins_.end() ? nullptr : &found->second;
}

std::optional<Estimator::Range> Estimator::range_of(const Expr& value) {
  Origin* origin = origin_of(value);
  if (!origin || !origin->scan) return std::nullopt;
  if (origin->range) return *origin->range;
  const Scan& scan = *origin->scan;
  const Type type = scan.table->columns[origin->position].type;
  std::string_view least;
  std::string_view greatest;
  const size_t samples =
      is_measured(type) ? std::min(scan.picked.size(), most_sampled_segments) : 0;
  for (size_t i = 0; i < samples; ++i) {
    const size_t index = i * (scan.picked.size() - 1) / std::max<size_t>(samples - 1, 1);
    for (const auto range : scan.picked[index]->record->getRanges()) {
      if (range.getColumn() != scan.table->column_ids[origin->position]) continue;
      if (const auto low = view(range.getLeast()); !low.empty() && low != null_key) {
        least = least.empty() ? low : std::min(least, low);
        greatest = std::max(greatest, view(range.getGreatest()));
      }
    }
  }
  std::optional<Range>& known = origin->range.emplace();
  if (least.empty()) return known;
  const Range range{measure(decode_key(least, type)), measure(decode_key(greatest, type))};
  if (std::isfinite(range.greatest - range.least)) known = range;
  return known;
}

std::optional<double> Estimator::distinct_values(const Expr& value) {
  if (value.is_constant()) return 1;
  if (value.type == types::boolean) return 2;
  const std::optional<Range> range = range_of(value);
  if (!range || value.type.is(Family::floating)) return std::nullopt;
  return std::min(range->greatest - range->least + 1, origin_of(value)->rows);
}

std::optional<double> Estimator::share_below(const Expr& column, const Expr& bound) {
  const std::optional<Range> range = bound.is_constant() ? range_of(column) : std::nullopt;
  if (!range || range->greatest == range->least) return std::nullopt;
  const Origin& origin = *origin_of(column);
  const Vector value =
      try_cast(bound.value, origin.scan->table->columns[origin.position].type, CastMode::rounding);
  if (value.is_null() || std::isnan(measure(value))) return std::nullopt;
  return std::clamp((measure(value) - range->least) / (range->greatest - range->least), 0.0, 1.0);
}

double Estimator::share_passing(const Expr& condition) {
  if (condition.is_call("and")) return share_passing(condition.args);
  if (condition.is_call("not")) return 1 - share_passing(*condition.args[0]);
  if (condition.is_call("or")) {
    double failing = 1;
    for (const ExprPtr& branch : condition.args) failing *= 1 - share_passing(Exprs{branch});
    return 1 - failing;
  }
  if (condition.is_call("is null") || condition.is_call("like")) return guessed_share_equal;
  if (!condition.is_call("=") && !condition.is_call("<>") && !condition.is_call("in list"))
    return guessed_share_passing;
  const double choices = distinct_values(*condition.args[condition.args[0]->is_constant() ? 1 : 0])
                             .value_or(1 / guessed_share_equal);
  const auto listed = static_cast<double>(std::max<size_t>(condition.args[1]->value.size, 1));
  return condition.is_call("<>") ? 1 - 1 / choices : std::min(listed / choices, 1.0);
}

double Estimator::share_passing(const Exprs& conditions) {
  double share = 1;
  std::map<ColumnId, Range> kept;
  for (const ExprPtr& condition : conditions) {
    const bool is_upper = condition->is_call("<") || condition->is_call("<=");
    const std::optional<double> below =
        is_upper || condition->is_call(">") || condition->is_call(">=")
            ? share_below(*condition->args[0], *condition->args[1])
            : std::nullopt;
    if (!below) {
      share *= share_passing(*condition);
      continue;
    }
    Range& range =
        kept.try_emplace(without_widening(*condition->args[0]).index, Range{0, 1}).first->second;
    (is_upper ? range.greatest : range.least) = std::clamp(*below, range.least, range.greatest);
  }
  for (const auto& [column, range] : kept) share *= range.greatest - range.least;
  return share;
}

double Estimator::share_joined(const Exprs& conditions) {
  double keys = 1;
  double most_keys = 1;
  Exprs others;
  for (const ExprPtr& condition : conditions) {
    std::array<double, 2> rows{};
    double choices = 1;
    for (size_t side = 0; side < 2 && is_equality(*condition); ++side) {
      for (const ColumnId id : columns_read({condition->args[side]}))
        rows[side] = std::max(rows[side], origins_[id].rows);
      choices = std::max(choices, distinct_values(*condition->args[side]).value_or(rows[side]));
    }
    if (std::ranges::min(rows) == 0) {
      others.push_back(condition);
      continue;
    }
    keys *= choices;
    // Most joins look up a key of the smaller table, so there are no more keys than it has rows.
    most_keys = std::max(most_keys, std::ranges::min(rows));
  }
  return std::max(share_passing(others), least_share_passing) / std::min(keys, most_keys);
}

double Estimator::rows_of(const Aggregate& aggregate, double input_rows) {
  double groups = 1;
  for (const ExprPtr& key : aggregate.keys) {
    const Origin* origin = origin_of(*key);
    const double rows = origin ? std::min(origin->rows, input_rows) : input_rows;
    const std::optional<double> known = distinct_values(*key);
    groups = std::min(groups * known.value_or(std::max(rows * guessed_groups_per_row, 1.0)),
                      known ? input_rows : std::max(groups, input_rows * guessed_groups_per_row));
  }
  return groups;
}

double Estimator::rows_of(const Join& join, double left, double right) {
  const double pairs = left * right * share_joined(join.conditions);
  if (join.kind == Join::Kind::inner) return pairs;
  if (join.kind == Join::Kind::semi) return std::min(left, pairs);
  if (join.kind == Join::Kind::full) return std::max({left, right, pairs});
  return join.kind == Join::Kind::left ? std::max(left, pairs) : left;
}

std::optional<double> Estimator::rows_of(const Node& node) {
  double rows = 0;
  if (const auto* scan = node.as<Scan>()) {
    for (const Segment* segment : scan->picked) rows += static_cast<double>(segment->rows());
    return rows;
  }
  if (const auto* series = node.as<Series>()) return static_cast<double>(series->count);
  if (const auto* values = node.as<Values>()) return static_cast<double>(values->rows.rows);
  if (const auto* read = node.as<ReadFiles>()) {
    for (const FileSet::Pick& pick : read->files->picked) rows += static_cast<double>(pick.rows());
    return rows;
  }
  if (const auto* read = node.as<ReadNamed>())
    return read->rows->kind == NamedRows::Kind::query ? read->rows->plan->rows : std::nullopt;
  for (const NodePtr& child : node.children) {
    if (!child->rows) return std::nullopt;
    rows += *child->rows;
  }
  if (const auto* filter = node.as<Filter>())
    return rows * std::max(share_passing(filter->conditions), least_share_passing);
  if (const auto* aggregate = node.as<Aggregate>()) return rows_of(*aggregate, rows);
  if (const auto* join = node.as<Join>())
    return rows_of(*join, *node.children[0]->rows, *node.children[1]->rows);
  if (node.as<AsofJoin>() || node.as<WindowJoin>()) return node.children[0]->rows;
  if (const auto* limit = node.as<Limit>())
    return std::min(rows, static_cast<double>(limit->count));
  const bool keeps_rows =
      node.as<Project>() || node.as<Sort>() || node.as<Windows>() || node.as<UnionAll>();
  return keeps_rows ? std::optional(rows) : std::nullopt;
}

void Estimator::estimate(Node& node) {
  constexpr double most_rows = 1e30;
  node.rows = rows_of(node);
  if (node.rows) node.rows = std::clamp(*node.rows, 1.0, most_rows);
  if (node.as<Filter>()) return;
  const double rows = node.rows.value_or(guessed_table_rows);
  const auto* scan = node.as<Scan>();
  const auto* aggregate = node.as<Aggregate>();
  const auto* read = node.as<ReadNamed>();
  const Exprs values = node.as<Project>() ? node.expressions()
                       : aggregate        ? aggregate->keys
                       : read             ? column_refs(read->rows->columns)
                                          : Exprs{};
  for (size_t i = 0; i < node.columns.size(); ++i) {
    const Origin* copied = i < values.size() ? origin_of(*values[i]) : nullptr;
    Origin origin = copied ? *copied : Origin{rows, scan, scan ? scan->positions[i] : 0};
    if (aggregate) origin.rows = rows;
    origins_.try_emplace(node.columns[i].id, origin);
  }
}

}  // namespace weft::plan
