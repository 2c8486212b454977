#include "dataflow/plan/stage_reads.hpp"

#include <algorithm>

#include "codecs/batch_bytes.hpp"
#include "codecs/errors.hpp"
#include "codecs/names.hpp"
#include "dataflow/plan/estimator.hpp"
#include "dataflow/plan/optimiser.hpp"
#include "dataflow/plan/stager.hpp"

namespace weft::plan {
namespace {

std::string names_of(const Columns& columns) {
  return columns.empty() ? "no column" : describe(column_refs(columns));
}

/// Whether reading the rows again costs no more than reading a copy of them would.
bool is_plain_read(const Node& node) {
  return node.as<Scan>() || node.as<ReadFiles>() || node.as<Values>() || node.as<Cached>() ||
         ((node.as<Project>() || node.as<Filter>()) && is_plain_read(*node.children[0]));
}

/// Each segment is sorted, so a partition is if each of its segments starts where the last one
/// ends.
bool is_sorted(const Scan& scan) {
  const auto breaks_order = [](const Segment* segment, const Segment* next) {
    return segment->partition == next->partition && !segment->is_continued_by(*next);
  };
  return std::ranges::adjacent_find(scan.picked, breaks_order) == scan.picked.end();
}

void describe_scan(wire::Operator::Scan::Builder out, const Scan& scan, bool merges) {
  const Table& table = *scan.table;
  const auto ids_of = [&](const std::vector<uint32_t>& positions) {
    std::vector<uint32_t> ids;
    for (const uint32_t position : positions) ids.push_back(table.column_ids[position]);
    return ids;
  };
  out.setTable(as_text(table.full_name()));
  out.setColumns(as_list(ids_of(scan.positions)));
  if (merges) out.setMergeBy(as_list(ids_of(table.sorted_by)));
  for (size_t i = 0; i < scan.positions.size(); ++i) {
    const Vector& fill = table.fills[scan.positions[i]];
    if (fill.size == 0) continue;
    if (!out.hasFills()) out.initFills(scan.positions.size());
    out.getFills().set(i, as_data(encode_vector(fill)));
  }
}

/// Whether merging could put the scan's rows in an order that is wanted, at a fair price.
bool is_worth_merging(const Scan& scan, const Columns& columns, const ColumnSet& wanted) {
  constexpr size_t most_merged_segments = 32;
  const Table& table = *scan.table;
  const auto leading = std::ranges::find(scan.positions, table.leading_column());
  if (leading == scan.positions.end() ||
      !wanted.contains(columns[leading - scan.positions.begin()].id))
    return false;
  for (size_t i = most_merged_segments; i < scan.picked.size(); ++i) {
    if (scan.picked[i]->partition == scan.picked[i - most_merged_segments]->partition) return false;
  }
  return std::ranges::count(table.column_ids, ordinal_column_id) == 0;
}

}  // namespace

void divide_into_parts(Fragment& fragment, std::string_view noun) {
  std::vector<StageInput::Part>& parts = fragment.inputs[0].parts;
  if (parts.size() < 2) return;
  for (uint32_t i = 0; i < parts.size(); ++i) parts[i].group = {bucket_key(i)};
  fragment.grouping = {.kind = Grouping::Kind::other,
                       .listed = {},
                       .description = fmt::format("one for each {}", noun)};
}

Fragment Stager::lower(const Node& node, const Scan& scan, Setting setting) {
  const Table& table = *scan.table;
  plan_.pinned.push_back(scan.segments);
  Fragment result{.inputs = {{.origin = static_cast<uint64_t>(table.id)}}, .rows = 0};
  for (const Segment* segment : scan.picked) result.rows += static_cast<double>(segment->rows());
  const bool is_stored_sorted = !is_slight_ && is_sorted(scan);
  const bool merges =
      !is_slight_ && !is_stored_sorted && is_worth_merging(scan, node.columns, wanted_in_order_);
  result.add(0, node.columns, {},
             [&](wire::Operator::Builder out) { describe_scan(out.initScan(), scan, merges); });
  std::vector<StageInput::Part>& parts = result.inputs[0].parts;
  for (const Segment* segment : scan.picked) {
    const bool joins_last = merges && !parts.empty() && parts.back().group == segment->partition;
    parts.push_back({.group = is_slight_ ? GroupKey{} : segment->partition,
                     .rows = segment->rows(),
                     .segment = segment,
                     .lineage = segment->record->getPlace().getChecksum(),
                     .ordinal = joins_last
                                    ? parts.back().ordinal
                                    : static_cast<uint64_t>(segment - scan.segments->data())});
  }
  note(result, [&] {
    return fmt::format("scan {}: {}, {} of {}; reads {}", table.full_name(),
                       counted(scan.partitions.size(), "partition"), scan.picked.size(),
                       counted(scan.segments->size(), "segment"), names_of(node.columns));
  });
  if (is_slight_) {
    result.grouping.description = "all the partitions together, since they hold few rows";
    return result;
  }
  if (merges) note(result, [] { return "merge the sorted segments of each partition"; });

  const auto position_of = [&](uint32_t column) {
    return static_cast<uint32_t>(std::ranges::find(scan.positions, column) -
                                 scan.positions.begin());
  };
  result.is_row_local = true;
  result.splits_by_rows = !merges;
  if (const auto leading = table.leading_column()) {
    result.splits_by_key = true;
    result.inputs[0].split_column = table.column_ids[*leading];
    if (position_of(*leading) != scan.positions.size()) result.split_key = {position_of(*leading)};
  }
  const bool is_one_run = merges || (is_stored_sorted && result.rows > largest_unsplit_group);
  const bool divides = table.scheme.empty() && !setting.by_partition && !is_one_run;
  if (divides) {
    divide_into_parts(result, "segment");
  } else {
    result.grouping = grouping_of(scan);
    if (explains_) result.grouping.labels = labels_of(table);
    result.grouping.description = table.scheme.empty()
                                      ? "the table as one piece"
                                      : "the stored partitions " + describe(table.scheme);
    for (size_t level = 0; level < table.scheme.size(); ++level) {
      const std::vector<uint32_t>& held = result.grouping.keys[level];
      if (table.scheme[level].kind == Level::Kind::value)
        result.fixed.insert(result.fixed.end(), held.begin(), held.end());
    }
  }
  if (!is_stored_sorted && !merges && !divides) return result;
  for (const uint32_t key : table.sorted_by) {
    if (std::ranges::count(result.fixed, position_of(key)) != 0) continue;
    if (position_of(key) == scan.positions.size()) break;
    result.order.push_back({position_of(key)});
  }
  return result;
}

Fragment Stager::lower(const Node& node, const Series& series, Setting /*setting*/) {
  constexpr uint64_t least_part_rows = 131'072;
  constexpr uint64_t most_parts = 16'384;
  Fragment result{.inputs = {{}}, .rows = static_cast<double>(series.count)};
  result.add(0, node.columns, {}, [&](wire::Operator::Builder out) {
    out.initSeries().setFirst(series.first);
    out.getSeries().setStep(series.step);
  });
  const uint64_t each = std::max(least_part_rows, series.count / most_parts + 1);
  for (uint64_t first = 0; first < series.count; first += each)
    result.inputs[0].parts.push_back(
        {.rows = std::min(each, series.count - first), .ordinal = first});
  divide_into_parts(result, "stretch of the series");
  if (!node.columns.empty()) result.order = {{0, series.step < 0}};
  note(result, [&] { return "series: " + counted(series.count, "row"); });
  return result;
}

Fragment Stager::lower(const Node& node, const Values& values, Setting /*setting*/) {
  Fragment result{.rows = static_cast<double>(values.rows.rows)};
  result.add(0, node.columns, {}, [&](wire::Operator::Builder out) {
    out.setValues(as_data(encode_batch(values.rows)));
  });
  note(result, [&] { return "values: " + counted(values.rows.rows, "row"); });
  return result;
}

Fragment Stager::lower(const Node& node, const ReadNamed& read, Setting setting) {
  const NamedRows& rows = *read.rows;
  Columns wanted;
  for (const uint32_t position : read.positions) wanted.push_back(rows.columns[position]);
  Fragment result;
  if (rows.kind == NamedRows::Kind::group_input) {
    result = setting.function_tables->at(&rows);
  } else if (rows.kind != NamedRows::Kind::query) {
    const bool right = rows.kind == NamedRows::Kind::fold_right;
    result.add(0, wanted, {}, [&](wire::Operator::Builder out) {
      out.initFoldSide().setRight(right);
      out.getFoldSide().setColumns(as_list(read.positions));
    });
    result.grouping.kind = Grouping::Kind::inherited;
    note(result, [&] { return right ? "the next map's result" : "the result so far"; });
  } else if (node.reads_group || setting.by_partition || is_plain_read(*rows.plan)) {
    result = lower(*rows.plan, setting);
  } else {
    if (!computed_.contains(&rows)) {
      Fragment once = lower(*rows.plan, {});
      const double count = once.rows;
      note(once, [] { return "keep, because it is read more than once"; });
      computed_[&rows] = {seal_in_order(std::move(once), rows.plan->columns), count};
    }
    const auto [stage, count] = computed_[&rows];
    result = receive(stage, rows.plan->columns, count, wanted);
  }
  result.rename(wanted, node.columns);
  return result;
}

}  // namespace weft::plan
