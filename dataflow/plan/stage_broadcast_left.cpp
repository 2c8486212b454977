#include <algorithm>

#include "dataflow/plan/stager.hpp"

// A small left side whose rows are kept or dropped by whether they have a match, against a large
// right side that stays where it is. Each group of that reports the left rows that it matches, and
// a second join judges them by all the reports.
namespace weft::plan {
namespace {

using Kind = Join::Kind;

constexpr double most_left_rows = 500'000;
constexpr double guessed_rows_per_part = 200'000;

Columns columns_read(const Columns& columns, const Exprs& conditions) {
  ColumnSet ids;
  for (const ExprPtr& condition : conditions) collect_columns(*condition, ids);
  Columns read;
  std::ranges::copy_if(columns, std::back_inserter(read),
                       [&](const Column& column) { return ids.contains(column.id); });
  return read;
}

}  // namespace

bool Stager::should_broadcast_left(const Join& join, Side& left, Side& right) {
  // An outer join reads the right side twice.
  const bool is_possible =
      join.gives_pairs()
          ? (join.kind == Kind::left || join.kind == Kind::full) && right.rows.is_row_local
          : !join.null_aware;
  const double reports = static_cast<double>(right.rows.grouping.listed.size()) +
                         right.rows.rows / guessed_rows_per_part;
  return is_possible && !is_local(right.rows) && left.rows.rows <= most_left_rows &&
         left.rows.rows * reports <= right.rows.rows && !align_in_place(right, left, {}, true);
}

Fragment Stager::judge_broadcast_left(const Columns& columns, Join join, Side left, Side right) {
  const Columns read = columns_read(left.node->columns, join.conditions);
  Fragment matched = gather(hash_join(read, {Kind::semi, join.conditions}, std::move(right), left,
                                      {Meeting::broadcast, true}),
                            read);
  // Left rows that agree in what the conditions read have the same matches.
  Node reports;
  join.conditions.clear();
  for (const Column& column : read) {
    Column& copy =
        reports.columns.emplace_back(private_column(reports.columns.size(), column.type));
    copy.name = column.name;
    join.conditions.push_back(raw_call("is not distinct from",
                                       {column_ref(column), column_ref(copy)}, types::boolean, {}));
  }
  matched.rename(read, reports.columns);
  matched.forbid_splits();
  for (StageInput& input : left.rows.inputs) input.shared = false;
  left.keys.clear();
  return hash_join(columns, join, {&reports, std::move(matched)}, std::move(left),
                   {Meeting::local, true});
}

Fragment Stager::join_broadcast_left(const Columns& columns, const Join& join, Side left,
                                     Side right) {
  left.rows = broadcast(std::move(left.rows), left.node->columns);
  if (!join.gives_pairs())
    return judge_broadcast_left(columns, join, std::move(left), std::move(right));

  const Columns& own = left.node->columns;
  Fragment unmatched = judge_broadcast_left(own, {Kind::anti, join.conditions}, left, right);
  Exprs padded;
  for (const Column& column : columns) {
    const bool is_own = std::ranges::count(own, column.id, &Column::id) != 0;
    padded.push_back(is_own ? column_ref(column) : constant(null_constant(column.type)));
  }
  unmatched.project(columns, padded);
  // A NULL is in no range, so these rows get a last group, whose key no other has.
  unmatched =
      shuffle(std::move(unmatched), columns,
              {.keys = {constant(null_constant(types::int32))},
               .scheme = {{Level::Kind::range, 1, vector_of(types::int32, Buffer<int32_t>{0, 1})}},
               .unmatched = wire::Unmatched::GROUP,
               .reason = "the rows with no match are a group of their own"});

  Fragment result =
      hash_join(columns, {join.kind == Kind::full ? Kind::left : Kind::inner, join.conditions},
                std::move(right), std::move(left), {Meeting::broadcast});
  result.grouping = {.kind = Grouping::Kind::other,
                     .listed = std::move(result.grouping.listed),
                     .keyed_by = std::move(result.grouping.keyed_by),
                     .description = result.grouping.description + ", and the rows with no match",
                     .labels = std::move(result.grouping.labels)};
  result.is_row_local = false;
  note(result, [] { return "followed by"; });
  result.absorb(std::move(unmatched));
  result.add(2, columns, {}, [](wire::Operator::Builder out) { out.setUnionAll(); }, Reach::row);
  return result;
}

}  // namespace weft::plan
