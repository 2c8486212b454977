#include <algorithm>
#include <iterator>

#include "dataflow/plan/stager.hpp"

namespace weft::plan {
namespace {

/// Leaves in `positions` those that are among `others` too.
void keep_common(std::vector<uint32_t>& positions, const std::vector<uint32_t>& others) {
  std::erase_if(positions, [&](uint32_t key) { return std::ranges::count(others, key) == 0; });
}

bool reads_one_table(const Fragment& rows) { return rows.is_row_local && rows.inputs.size() == 1; }

/// Narrows what is known of `all` to what is true of `side` too, which has the same scheme.
void share_groups(Fragment& all, const Fragment& side) {
  for (size_t level = 0; level < all.grouping.keys.size(); ++level)
    keep_common(all.grouping.keys[level], side.grouping.keys[level]);
  keep_common(all.split_key, side.split_key);
  all.splits_by_key = all.splits_by_key && !all.split_key.empty();
}

/// Whether all the sides can be split by ranges of one of their columns.
bool share_split_key(const std::vector<Fragment>& sides) {
  std::vector<uint32_t> common = sides[0].split_key;
  for (const Fragment& side : sides) keep_common(common, side.split_key);
  return !common.empty() && std::ranges::all_of(sides, &Fragment::splits_by_key);
}

bool is_one_stored_group(const Fragment& rows) {
  return rows.grouping.kind == Grouping::Kind::stored && rows.grouping.scheme.empty();
}

/// Whether a side's partitions have been merged into one group, or could be.
bool can_be_one_group(const Fragment& side) {
  return is_one_stored_group(side) ||
         (reads_one_table(side) && side.grouping.kind == Grouping::Kind::stored);
}

}  // namespace

void Stager::set_apart(Fragment& side, const Columns& columns, uint32_t number) {
  // Anything else might give rows, or do work, in the groups of the other sides.
  if (!reads_one_table(side)) {
    const double rows = side.rows;
    note(side, [] { return "keep, as one side of a UNION"; });
    side = receive(seal_in_order(std::move(side), columns), columns, rows, columns);
    side.inputs[0].group = {bucket_key(number)};
  }
  for (StageInput::Part& part : side.inputs[0].parts)
    part.group.insert(part.group.begin(), bucket_key(number));
  side.grouping = {.kind = Grouping::Kind::other,
                   .listed = {},
                   .description = "those of each side of the UNION in turn"};
  side.splits_by_key = side.is_row_local = false;
  side.inputs[0].split_column.reset();
}

Fragment Stager::lower(const Node& node, const UnionAll& all, Setting setting) {
  std::vector<Fragment> sides;
  for (size_t i = 0; i < node.children.size(); ++i)
    sides.emplace_back(lower(*node.children[i], setting)).arrange(all.inputs[i]);
  const bool by_key = all.may_interleave && !setting.by_partition && share_split_key(sides);
  const auto are_alike = [&] {
    return std::ranges::all_of(sides, [&](const Fragment& side) {
      return share_scheme(sides[0].grouping, side.grouping);
    });
  };
  if (by_key && std::ranges::all_of(sides, can_be_one_group) && !are_alike()) {
    for (Fragment& side : sides) {
      if (!is_one_stored_group(side)) merge_groups(side, {});
    }
  }
  const bool share = are_alike();
  if (!share) forbid_by_partition(setting, "UNION of tables with different schemes");
  const bool are_local = std::ranges::all_of(sides, is_local);
  const bool are_plain = std::ranges::all_of(sides, reads_one_table);
  const bool aligned = setting.by_partition || (share && all.may_interleave);
  const bool splits = aligned ? are_plain && !setting.by_partition : !are_local;

  Fragment result;
  for (size_t i = 0; i < sides.size(); ++i) {
    Fragment& side = sides[i];
    if (!aligned && !are_local) set_apart(side, all.inputs[i], i);
    if (splits) side.inputs[0].splits_with_first = true;
    if (i == 0) {
      result = std::move(side);
      continue;
    }
    if (aligned) share_groups(result, side);
    add_groups(result.grouping, side.grouping);
    result.rows += side.rows;
    result.splits_by_rows = result.splits_by_rows && side.splits_by_rows;
    result.drops_rows = result.drops_rows || side.drops_rows;
    note(result, [&] { return aligned ? "followed, in each partition, by" : "followed by"; });
    result.absorb(std::move(side));
  }
  if (aligned && !result.splits_by_key) {
    for (StageInput& input : result.inputs) input.split_column.reset();
  }
  result.order.clear();
  result.fixed.clear();
  const Reach reach = splits ? Reach::row : aligned && by_key ? Reach::key : Reach::group;
  result.add(
      sides.size(), node.columns, result.origins_of(column_refs(all.inputs[0])),
      [](wire::Operator::Builder out) { out.setUnionAll(); }, reach);
  return result;
}

}  // namespace weft::plan
