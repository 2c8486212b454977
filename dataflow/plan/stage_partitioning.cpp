#include <algorithm>
#include <map>

#include "codecs/errors.hpp"
#include "dataflow/plan/stager.hpp"

namespace weft::plan {
namespace {

/// A second side of more rows is shuffled, not sent whole to every mapper.
constexpr double most_broadcast_rows = 500'000;
/// Fewer rows than this are brought to one group, not spread over several.
constexpr double least_shuffled_rows = 50'000;

using Levels = std::vector<size_t>;

GroupKey at_levels(const GroupKey& key, const Levels& levels) {
  GroupKey kept;
  for (const size_t level : levels) kept.push_back(key[level]);
  return kept;
}

/// Whether one group would hold up the job, if just these levels divided the rows.
bool is_lumpy(std::initializer_list<const Fragment*> sides, const Levels& levels) {
  constexpr size_t fewest_even_groups = 6;
  std::map<GroupKey, size_t> rows;
  size_t total = 0;
  size_t largest = 0;
  bool reads_files = false;
  for (const Fragment* side : sides) {
    for (const StageInput& input : side->inputs) {
      for (const StageInput::Part& part : input.parts) {
        if (input.shared) break;
        reads_files = reads_files || part.file.size != 0;
        total += part.rows;
        largest = std::max(largest, rows[at_levels(part.group, levels)] += part.rows);
      }
    }
  }
  // Folders have no sort key to be split by, so a few of them would always be shuffled.
  return largest > largest_unsplit_group &&
         largest > (reads_files ? total / 3 * 2 : total / fewest_even_groups);
}

template <class Covers>
Levels levels_where(const Fragment& rows, const Covers& covers) {
  Levels levels;
  for (size_t level = 0;
       rows.grouping.kind == Grouping::Kind::stored && level < rows.grouping.scheme.size();
       ++level) {
    if (covers(level)) levels.push_back(level);
  }
  return levels;
}

/// A group of a function is seen whole, so only the table's own may be merged.
bool can_merge(const Fragment& rows) {
  return rows.is_row_local && rows.grouping.kind != Grouping::Kind::inherited;
}

}  // namespace

void Stager::merge_groups(Fragment& rows, const Levels& levels) {
  const Grouping before = std::exchange(rows.grouping, {.kind = Grouping::Kind::stored});
  Grouping& after = rows.grouping;
  std::set<GroupKey> listed;
  for (const GroupKey& key : before.listed) listed.insert(at_levels(key, levels));
  // The segments of a table that is one piece are groups, but are not listed.
  if (!rows.inputs[0].parts.empty() && levels.empty()) listed.insert(GroupKey{});
  after.listed.assign(listed.begin(), listed.end());
  rows.fixed.clear();
  for (const size_t level : levels) {
    after.scheme.push_back(before.scheme[level]);
    after.key_types.push_back(before.key_types[level]);
    after.keys.push_back(before.keys[level]);
    if (!before.labels.empty()) after.labels.push_back(before.labels[level]);
    if (after.scheme.back().kind == Level::Kind::value)
      rows.fixed.insert(rows.fixed.end(), after.keys.back().begin(), after.keys.back().end());
  }
  if (before.kind != Grouping::Kind::stored || listed.size() != before.listed.size())
    rows.order.clear();
  for (StageInput& input : rows.inputs) {
    if (input.shared) continue;
    for (StageInput::Part& part : input.parts) part.group = at_levels(part.group, levels);
  }
  after.description = levels.empty() ? "all the stored partitions together"
                                     : "the stored partitions, merged to " + describe(after.scheme);
}

bool Stager::keep_in_place(Fragment& rows, const Exprs& keys, Setting setting, bool merges_freely) {
  const bool by_key =
      std::ranges::any_of(keys, [&](const ExprPtr& key) { return rows.is_split_key(*key); });
  // Stored partitions may all be pruned, and an aggregate of no keys must still give its row.
  if (keys.empty() && !is_local(rows) && !setting.by_partition) return false;
  const bool is_together = is_local(rows) || rows.is_partitioned_by(keys);
  const Levels levels = levels_where(rows, [&](size_t level) {
    return std::ranges::any_of(keys, [&](const ExprPtr& key) { return rows.is_key(*key, level); });
  });
  const bool merging_helps = by_key || (merges_freely && !levels.empty());
  if (!is_together && (setting.by_partition || !can_merge(rows) || !merging_helps)) return false;
  if (!by_key && !setting.by_partition && rows.grouping.kind == Grouping::Kind::stored &&
      is_lumpy({&rows}, levels))
    return false;
  if (!is_together) merge_groups(rows, levels);
  if (!by_key) rows.forbid_splits();
  return true;
}

void Stager::partition_by(Fragment& rows, const Columns& columns, const Exprs& keys,
                          Setting setting, std::string_view purpose) {
  if (keep_in_place(rows, keys, setting)) return;
  forbid_by_partition(setting, fmt::format("{} over several partitions", purpose));
  const double count = rows.rows;
  rows = keys.empty() || count < least_shuffled_rows
             ? gather(std::move(rows), columns)
             : shuffle_by_hash(std::move(rows), columns, keys, count, purpose);
  rows.forbid_splits();
}

Stager::Side Stager::lower_side(const Node& node, Setting setting) {
  const size_t stages = plan_.stages.size();
  try {
    Side side{&node, lower(node, setting)};
    side.rows.rows = node.rows.value_or(side.rows.rows);
    return side;
  } catch (const Error&) {
    if (!setting.by_partition) throw;
  }
  // A side that cannot run a partition at a time can still be seen whole by one that can.
  plan_.stages.resize(stages);
  std::erase_if(computed_, [&](const auto& entry) { return entry.second.first >= stages; });
  return {&node, gather(lower(node, {}), node.columns)};
}

bool Stager::align_in_place(Side& first, Side& second, Setting setting, bool could_broadcast) {
  const auto some_pair = [&](const auto& holds) {
    for (size_t k = 0; k < first.keys.size(); ++k) {
      if (holds(first.rows, *first.keys[k]) && holds(second.rows, *second.keys[k])) return true;
    }
    return false;
  };
  const bool by_key =
      some_pair([](const Fragment& rows, const Expr& key) { return rows.is_split_key(key); });
  const bool shares_scheme = share_scheme(first.rows.grouping, second.rows.grouping);
  const Levels levels = levels_where(first.rows, [&](size_t level) {
    return shares_scheme && some_pair([&](const Fragment& rows, const Expr& key) {
             return rows.is_key(key, level);
           });
  });
  const bool is_together = shares_scheme && levels.size() == first.rows.grouping.scheme.size();
  if (!is_together && (setting.by_partition || could_broadcast || !can_merge(first.rows) ||
                       !can_merge(second.rows) || (!by_key && levels.empty())))
    return false;
  if (!by_key && !setting.by_partition && is_lumpy({&first.rows, &second.rows}, levels))
    return false;
  if (!is_together) {
    merge_groups(first.rows, levels);
    merge_groups(second.rows, levels);
  }
  // Stretches of the first side's rows would each need all of the second.
  by_key ? void(first.rows.splits_by_rows = false) : second.rows.forbid_splits();
  return true;
}

Stager::Meeting Stager::bring_together(Side& first, Side& second, Setting setting, Reach reach) {
  const bool could_broadcast =
      reach == Reach::row && (first.keys.empty() || second.rows.rows <= most_broadcast_rows);
  Meeting meeting = Meeting::local;
  if (align_in_place(first, second, setting, could_broadcast)) {
    meeting = Meeting::aligned;
  } else if (reach == Reach::row && !is_local(first.rows) &&
             (could_broadcast || setting.by_partition)) {
    // The side that is seen whole need not run a partition at a time.
    second.rows = broadcast(setting.by_partition ? lower(*second.node, {}) : std::move(second.rows),
                            second.node->columns);
    return Meeting::broadcast;
  } else {
    if (!is_local(first.rows)) forbid_by_partition(setting, "join over several partitions");
    const double rows = std::max(first.rows.rows, second.rows.rows);
    const bool is_small = rows < least_shuffled_rows ||
                          (is_local(first.rows) && second.rows.rows <= most_broadcast_rows);
    if (setting.function_tables || setting.by_partition || first.keys.empty() || is_small) {
      for (Side* side : {&first, &second}) {
        if (!is_local(side->rows)) side->rows = gather(std::move(side->rows), side->node->columns);
      }
    } else {
      meeting = Meeting::shuffled;
      for (Side* side : {&first, &second})
        side->rows =
            shuffle_by_hash(std::move(side->rows), side->node->columns, side->keys, rows, "join");
    }
    second.rows.forbid_splits();
  }
  if (reach != Reach::row && !second.rows.splits_by_key) first.rows.forbid_splits();
  first.rows.is_row_local = false;
  return meeting;
}

}  // namespace weft::plan
