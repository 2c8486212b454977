#include "codecs/errors.hpp"
#include "codecs/names.hpp"
#include "dataflow/plan/stager.hpp"
#include "dataflow/plan/table_write.hpp"

namespace weft::plan {

Fragment Stager::to_partitions(Fragment rows, const Columns& columns, const Table& table,
                               const Location& at) {
  Shuffle how{.scheme = table.scheme,
              .reason = "each row goes to its partition of " + table.full_name()};
  for (const uint32_t key : table.partitioned_by) how.keys.push_back(column_ref(columns[key]));
  const auto further = columns.begin() + std::ssize(table.columns);
  for (const Column& key : std::span(further, columns.end())) {
    how.keys.push_back(column_ref(key));
    how.scheme.emplace_back();
  }
  how.complaint = [table, at](size_t count, uint32_t level, std::string_view example) {
    return error(ErrorKind::data,
                 "{} {} no partition of {}, for example {} = {}, which is outside {}",
                 counted(count, "row"), count == 1 ? "fits" : "fit", table.full_name(),
                 table.columns[table.partitioned_by.at(level)].name, example,
                 table.scheme[level].describe())
        .with_remedy(
            table.scheme[level].kind == Level::Kind::range
                ? "nothing was written; a range includes its lower bound but not its upper one"
                : "nothing was written; filter such rows out")
        .at(at);
  };
  Fragment placed = shuffle(std::move(rows), {columns.begin(), further}, std::move(how));
  if (explains_) std::ranges::copy(labels_of(table), placed.grouping.labels.begin());
  return placed;
}

Plan Stager::write(NodePtr root, const Table& table, const Location& at, ImdcUse& use) {
  const Columns columns = root->columns;
  Stager stager(use);
  Fragment rows = stager.optimise_and_lower(std::move(root));
  if (!table.scheme.empty()) {
    rows = stager.to_partitions(std::move(rows), columns, table, at);
  } else if (!table.sorted_by.empty()) {
    rows = stager.gather(std::move(rows), columns);
  }
  rows.arrange(columns);
  stager.note(rows, [&] {
    return fmt::format("{}write segments of {}", table.sorted_by.empty() ? "" : "sort, and ",
                       table.full_name());
  });
  stager.seal(std::move(rows), [&](wire::Stage::Sink::Builder sink) {
    table.describe_write(sink.initWrite(), use.is_dry ? "" : use.begin_write());
  });
  return std::move(stager.plan_);
}

// The changes are found by an ordinary query, and sent to their segments, each a group of its own.
std::pair<Plan, uint32_t> Stager::rewrite(const Rewrite& rewrite, ImdcUse& use) {
  const Table& table = *rewrite.table;
  Columns changes = rewrite.changes->columns;
  changes[0].name = "its segment";
  Stager stager(use);
  Fragment rows = stager.shuffle(stager.optimise_and_lower(rewrite.changes),
                                 {changes.begin() + 1, changes.end()},
                                 {.keys = {column_ref(changes[0])},
                                  .scheme = {Level{}},
                                  .reason = "segments are rewritten whole"});
  const uint32_t changes_stage = stager.plan_.stages.size() - 1;

  Node read{Scan{rewrite.table, rewrite.segments}};
  Scan& scan = *read.as<Scan>();
  for (const Segment& segment : *rewrite.segments) scan.picked.push_back(&segment);
  for (uint32_t i = 0; i < table.columns.size(); ++i) {
    scan.positions.push_back(i);
    read.columns.push_back(private_column(i, table.columns[i].type));
  }
  Fragment segments = stager.lower(read, {});
  segments.forbid_splits();
  segments.steps.clear();
  for (uint32_t ordinal = 0; StageInput::Part & part : segments.inputs[0].parts)
    part.group = {bucket_key(ordinal++)};
  rows.absorb(std::move(segments));

  Columns columns = read.columns;
  if (rewrite.moves_rows) columns.push_back(private_column(columns.size(), types::int32));
  rows.add(2, columns, {}, [&](wire::Operator::Builder out) {
    out.initPatch().setAssigned(as_list(rewrite.assigned));
    out.getPatch().setMarksMoved(rewrite.moves_rows);
  });
  stager.note(rows, [] { return "apply the changes to the rows of each segment"; });
  if (rewrite.moves_rows) rows = stager.to_partitions(std::move(rows), columns, table, rewrite.at);
  stager.note(rows, [&] { return "write segments of " + table.full_name(); });
  stager.seal(std::move(rows), [&](wire::Stage::Sink::Builder sink) {
    table.describe_write(sink.initWrite(), use.begin_write());
    sink.getWrite().setPartitioned(true);
    sink.getWrite().setRewrites(true);
  });
  return {std::move(stager.plan_), changes_stage};
}

}  // namespace weft::plan
