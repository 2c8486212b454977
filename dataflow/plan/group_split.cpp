#include "dataflow/plan/group_split.hpp"

#include <algorithm>

namespace weft::plan {
namespace {

using Source = GroupWork::Source;
using Slice = GroupWork::Slice;

constexpr size_t wanted_rows = 200'000;
/// A part is large enough that its slices, one of each segment, are on average no smaller.
constexpr size_t least_slice_rows = 2'000;

const Segment* segment_of(const Stage& stage, const Source& source) {
  const StageInput& input = stage.inputs[source.input];
  return input.exchange ? nullptr : input.parts[source.index].segment;
}

/// The sources that are divided, and those that each part reads whole.
struct Division {
  template <class Divides>
  Division(const GroupWork& group, const Divides& divides)
      : divided{group.key}, repeated{group.key} {
    for (const Source& source : group.sources)
      (divides(source) ? divided : repeated).sources.push_back(source);
  }

  /// No part spends more on what is repeated than on its own rows.
  size_t part_count(size_t least_rows) const {
    const size_t each = std::max({wanted_rows, least_rows, 2 * repeated.rows()});
    return (divided.rows() + each / 2) / each;
  }

  GroupWork divided;
  GroupWork repeated;
};

std::vector<GroupWork> split_by_rows(const Division& division, const Stage& stage) {
  const size_t each = division.divided.rows() / division.part_count(stage.least_part_rows) + 1;
  std::vector<GroupWork> parts;
  size_t room = 0;
  for (const Source& source : division.divided.sources) {
    for (size_t first = 0, count = 0; first < source.rows; first += count) {
      if (room == 0) {
        parts.push_back(division.repeated);
        room = each;
      }
      count = segment_of(stage, source) ? std::min(source.rows - first, room) : source.rows;
      room -= std::min(room, count);
      Source& part = parts.back().sources.emplace_back(source);
      part.rows = count;
      if (count != source.rows) part.slice = std::make_shared<Slice>(Slice{first, count});
    }
  }
  return parts;
}

/// Keys that divide the rows about evenly, as far as the segments' marks tell.
std::vector<std::string> bounds_of(const GroupWork& group, const Stage& stage, size_t count) {
  std::vector<std::pair<std::string_view, size_t>> marks;
  size_t total = 0;
  for (const Source& source : group.sources) {
    const auto own = segment_of(stage, source)->record->getMarks();
    for (const auto mark : own)
      total += marks.emplace_back(view(mark), source.rows / own.size()).second;
  }
  std::ranges::sort(marks);
  std::vector<std::string> bounds{""};
  size_t passed = 0;
  for (size_t i = 0; i < marks.size(); passed += marks[i++].second) {
    if (passed * count < total || marks[i].first == marks[i - 1].first) continue;
    bounds.emplace_back(marks[i].first);
    passed = std::min(passed - total / count, total / count / 2);
  }
  return bounds;
}

bool may_end_in_null(const Segment& segment) {
  const GroupKey last = read_strings(segment.record->getLastKey());
  return last.empty() || std::ranges::count(last, null_key) != 0;
}

std::vector<GroupWork> split_by_key(const Division& division, const Stage& stage, size_t count) {
  const std::vector<std::string> bounds = bounds_of(division.divided, stage, count);
  std::vector<GroupWork> parts(bounds.size(), division.repeated);
  for (const Source& source : division.divided.sources) {
    // A segment has no rows in the parts below its least key. Its NULLs are in the last part.
    const uint32_t column = stage.inputs[source.input].split_column.value();
    std::string_view least;
    std::string_view greatest;
    for (const auto range : segment_of(stage, source)->record->getRanges()) {
      if (range.getColumn() == column)
        least = view(range.getLeast()), greatest = view(range.getGreatest());
    }
    const auto part_of = [&](std::string_view key) -> size_t {
      return std::ranges::upper_bound(bounds, key) - bounds.begin() - 1;
    };
    const size_t first = part_of(least);
    const size_t last = greatest.empty() ? bounds.size() - 1 : part_of(greatest);
    const auto add = [&](size_t part, size_t rows) {
      Source& added = parts[part].sources.emplace_back(source);
      added.rows = rows;
      added.slice =
          std::make_shared<Slice>(Slice{.column = column,
                                        .from = bounds[part],
                                        .to = part + 1 == bounds.size() ? "" : bounds[part + 1]});
    };
    for (size_t part = first; part <= last; ++part) add(part, source.rows / (last - first + 1));
    if (last + 1 != bounds.size() && may_end_in_null(*segment_of(stage, source)))
      add(bounds.size() - 1, 0);
  }
  return parts;
}

}  // namespace

void Slice::write(wire::Task::Slice::Builder out) const {
  if (!column) {
    out.initRows().setFirst(first_row);
    return out.getRows().setCount(row_count);
  }
  out.initKeys().setColumn(*column);
  out.getKeys().setFrom(as_data(from));
  if (!to.empty()) out.getKeys().setTo(as_data(to));
}

size_t GroupWork::rows() const {
  size_t count = 0;
  for (const Source& source : sources) count += source.rows;
  return count;
}

std::vector<GroupWork> split_group(GroupWork group, const Stage& stage) {
  const bool is_big = group.rows() > largest_unsplit_group;
  if (is_big && stage.splits_by_rows) {
    const Division division(group, [&](const Source& source) {
      return source.input == 0 || stage.inputs[source.input].splits_with_first;
    });
    if (division.part_count(stage.least_part_rows) > 1) return split_by_rows(division, stage);
  } else if (is_big && stage.splits_by_key) {
    const Division division(group, [&](const Source& source) {
      return stage.inputs[source.input].split_column.has_value();
    });
    const size_t count = division.part_count(
        std::max(stage.least_part_rows, least_slice_rows * division.divided.sources.size()));
    if (count > 1) return split_by_key(division, stage, count);
  }
  std::vector<GroupWork> whole;
  whole.push_back(std::move(group));
  return whole;
}

}  // namespace weft::plan
