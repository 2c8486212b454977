#include <algorithm>

#include "codecs/errors.hpp"
#include "codecs/wire_types.hpp"
#include "dataflow/plan/bind_aggregate.hpp"
#include "dataflow/plan/estimator.hpp"
#include "dataflow/plan/stager.hpp"

namespace weft::plan {
namespace {

using Call = Aggregate::Call;

/// Partial aggregates of more rows than this are merged by several reducers.
constexpr double most_rows_for_one_reducer = 1'000'000;
/// The DISTINCT calls of fewer rows than this are not worth stages of their own.
constexpr double least_rows_spread = 50'000;
/// With more values to tell apart, the rows are brought together and read once.
constexpr size_t most_branches = 16;

Exprs inputs_of(const Aggregate& aggregate) {
  Exprs all = aggregate.keys;
  for (const Call& call : aggregate.calls)
    all.insert(all.end(), call.arguments.begin(), call.arguments.end());
  return all;
}

/// The keys, and then the states of each call.
Columns partial_columns(const Aggregate& aggregate) {
  Columns columns;
  for (const ExprPtr& key : aggregate.keys) {
    columns.push_back(private_column(columns.size(), key->type));
    columns.back().name = key->is_column() ? key->name : fmt::format("key{}", columns.size());
  }
  for (const Call& call : aggregate.calls) {
    for (const Type type : aggregator_of(call)->state_types())
      columns.push_back(private_column(columns.size(), type));
  }
  return columns;
}

/// The place of `value`, which is added if it is new.
size_t include(Exprs& values, const ExprPtr& value) {
  const size_t place =
      std::ranges::find_if(values, [&](const ExprPtr& known) { return same(*known, *value); }) -
      values.begin();
  if (place == values.size()) values.push_back(value);
  return place;
}

/// What is equal in any two rows that a DISTINCT call counts as one. It looks through FILTER.
ExprPtr source_of(const Call& call) {
  const ExprPtr& value = call.arguments[0];
  const bool is_filtered = value->is_call("case") && value->args.size() == 3 &&
                           value->args[1]->is_column() && value->args[2]->is_constant() &&
                           value->args[2]->value.is_null();
  return is_filtered ? value->args[1] : value;
}

/// Which of the passes over the rows computes each call: there is one for each source.
struct Branches {
  explicit Branches(const Aggregate& aggregate) {
    for (const Call& call : aggregate.calls)
      of_call.push_back(call.distinct ? include(sources, source_of(call)) : 0);
  }

  Aggregate part(const Aggregate& whole, size_t branch) const {
    Aggregate own{whole.keys};
    for (size_t i = 0; i < of_call.size(); ++i) {
      if (of_call[i] == branch) own.calls.push_back(whole.calls[i]);
    }
    return own;
  }

  /// The keys and states of all the calls, from those of one branch. The others have seen no rows.
  Exprs widened(const Aggregate& whole, size_t branch) const {
    const Exprs own = column_refs(partial_columns(part(whole, branch)));
    auto next = own.begin() + std::ssize(whole.keys);
    Exprs values(own.begin(), next);
    for (size_t i = 0; i < of_call.size(); ++i) {
      const auto idle = aggregator_of(whole.calls[i]);
      idle->resize(1);
      for (const Vector& state : idle->serialise())
        values.push_back(of_call[i] == branch ? *next++ : constant(state));
    }
    return values;
  }

  Exprs sources;
  std::vector<size_t> of_call;
};

/// Each part of a group gives a row for each key that it meets, so fewer parts give fewer rows.
void enlarge_parts(Fragment& rows) {
  constexpr size_t fewest_parts = 8;
  constexpr size_t most_part_rows = 2'000'000;
  size_t total = 0;
  for (const StageInput& input : rows.inputs) {
    for (const StageInput::Part& part : input.parts) total += part.rows;
  }
  rows.least_part_rows = std::min(total / fewest_parts, most_part_rows);
}

}  // namespace

void Stager::add_aggregate(Fragment& fragment, const Aggregate& aggregate, const Exprs& inputs,
                           const Columns& columns, bool reads_states, bool writes_states,
                           Reach reach) const {
  const Exprs keys(inputs.begin(), inputs.begin() + std::ssize(aggregate.keys));
  fragment.add(
      1, columns, fragment.origins_of(keys),
      [&](wire::Operator::Builder node) {
        auto out = node.initAggregate();
        out.setReadsStates(reads_states);
        out.setWritesStates(writes_states);
        out.setMayRepeatKeys(reach == Reach::row);
        out.setKeyCount(keys.size());
        for (const auto key : fragment.origins_of(keys)) {
          if (key && fragment.ascends_in(*key)) out.setAscending(static_cast<int32_t>(*key));
        }
        write_expressions(out.initInputs(), inputs, fragment.positions);
        write_list(out.initCalls(aggregate.calls.size()), aggregate.calls, write_call);
      },
      reach);
  if (!reads_states) fragment.rows = keys.empty() ? 1 : fragment.rows * guessed_groups_per_row;
  note(fragment, [&] {
    std::string text = writes_states  ? "aggregate in part"
                       : reads_states ? "merge aggregates"
                                      : "aggregate";
    for (const Call& call : aggregate.calls) text += ' ' + describe(call);
    return keys.empty() ? text : text + " by " + describe(aggregate.keys);
  });
}

void Stager::aggregate_in_part(Fragment& rows, const Aggregate& aggregate, const ExprPtr& source,
                               Setting setting) {
  const Columns partial = partial_columns(aggregate);
  // The states of a DISTINCT call can be merged only if no value is in two of them.
  Aggregate thinning{aggregate.keys};
  if (source) include(thinning.keys, source);
  if (rows.is_row_local && !aggregate.keys.empty()) enlarge_parts(rows);
  if (!source || keep_in_place(rows, thinning.keys, setting)) {
    return add_aggregate(rows, aggregate, inputs_of(aggregate), partial, false, true,
                         source ? Reach::key : Reach::row);
  }

  // Repeats are dropped before the rows move, so a frequent value does not crowd one reducer. Small
  // partitions each hold few of a value's repeats, so they are taken together.
  if (rows.is_row_local && rows.splits_by_rows && rows.grouping.kind == Grouping::Kind::stored &&
      rows.least_part_rows > largest_unsplit_group)
    merge_groups(rows, {});
  const auto apart = std::ssize(thinning.keys);
  for (const Call& call : aggregate.calls) {
    if (!call.distinct) thinning.calls.push_back(call);
    for (const ExprPtr& value : call.distinct ? call.arguments : Exprs{})
      include(thinning.keys, value);
  }
  const Columns thinned = partial_columns(thinning);
  const Exprs moved = column_refs(thinned);
  const double count = rows.rows;
  add_aggregate(rows, thinning, inputs_of(thinning), thinned, false, true, Reach::row);
  rows = shuffle_by_hash(std::move(rows), thinned, {moved.begin(), moved.begin() + apart}, count,
                         "DISTINCT");
  Exprs inputs(moved.begin(), moved.begin() + std::ssize(aggregate.keys));
  size_t state = thinning.keys.size();
  for (const Call& call : aggregate.calls) {
    const size_t width =
        call.distinct ? call.arguments.size() : aggregator_of(call)->state_types().size();
    for (size_t i = 0; i < width; ++i)
      inputs.push_back(moved[call.distinct ? include(thinning.keys, call.arguments[i]) : state++]);
  }
  add_aggregate(rows, aggregate, inputs, partial, true, true, Reach::group);
}

Fragment Stager::lower(const Node& node, const Aggregate& aggregate, Setting setting) {
  const Node& child = *node.children[0];
  Fragment rows = lower(child, setting);
  const Branches branches(aggregate);
  const size_t sources = branches.sources.size();
  const bool needs_all_rows = sources > most_branches ||
                              (sources != 0 && rows.rows < least_rows_spread) ||
                              std::ranges::any_of(aggregate.calls, [&](const Call& call) {
                                const auto aggregator = aggregator_of(call);
                                return !aggregator->merges() || !call.order.empty() ||
                                       (sources != 0 && aggregator->follows_order());
                              });
  const bool is_in_place =
      keep_in_place(rows, aggregate.keys, setting, needs_all_rows || sources != 0);
  if (!is_in_place) forbid_by_partition(setting, "aggregate over several partitions");
  if (is_in_place || needs_all_rows) {
    if (!is_in_place) partition_by(rows, child.columns, aggregate.keys, setting, "GROUP BY");
    add_aggregate(rows, aggregate, inputs_of(aggregate), node.columns, false, false, Reach::key);
    return rows;
  }

  const double count = rows.rows;
  if (sources > 1 && !rows.is_row_local) {
    // Only a plain read is worth doing again for each branch.
    Exprs apart = aggregate.keys;
    include(apart, branches.sources[0]);
    rows = shuffle_by_hash(std::move(rows), child.columns, apart, count, "DISTINCT");
  }
  const Columns partial = partial_columns(aggregate);
  const Exprs states = column_refs(partial);
  const Exprs keys(states.begin(), states.begin() + std::ssize(aggregate.keys));
  Fragment result;
  for (size_t branch = 0; branch < std::max<size_t>(sources, 1); ++branch) {
    Fragment part = rows;
    aggregate_in_part(part, branches.part(aggregate, branch),
                      sources == 0 ? nullptr : branches.sources[branch], setting);
    if (sources > 1) part.project(partial, branches.widened(aggregate, branch));
    part = !keys.empty() && count > most_rows_for_one_reducer
               ? shuffle_by_hash(std::move(part), partial, keys, count, "GROUP BY")
               : gather(std::move(part), partial);
    branch == 0 ? void(result = std::move(part)) : result.absorb(std::move(part));
  }
  if (sources > 1) {
    result.add(sources, partial, result.origins_of(states),
               [](wire::Operator::Builder out) { out.setUnionAll(); });
  }
  Aggregate merging = aggregate;
  for (Call& call : merging.calls) call.distinct = false;
  add_aggregate(result, merging, states, node.columns, true, false, Reach::group);
  return result;
}

}  // namespace weft::plan
