#include <algorithm>

#include "codecs/cast.hpp"
#include "codecs/gather.hpp"
#include "dataflow/plan/domain.hpp"
#include "dataflow/plan/expression_writer.hpp"
#include "dataflow/plan/optimiser.hpp"

namespace weft::plan {
namespace {

/// Narrows the listed groups of a stored grouping.
class PartitionPruner {
 public:
  PartitionPruner(Grouping& grouping, const Positions& positions)
      : grouping_(grouping), partitions_(grouping.listed), positions_(positions) {}

  /// Returns the conditions that the rows of the remaining partitions may still fail.
  Exprs prune(const Exprs& conditions) {
    Exprs undecided;
    for (const ExprPtr& condition : conditions) {
      if (decide(condition)) continue;
      narrow_lists(condition);
      narrow_by_bounds(DomainTest(*condition));
      undecided.push_back(condition);
    }
    return undecided;
  }

 private:
  /// Decides a condition for whole partitions, if it reads only keys of VALUE levels.
  bool decide(const ExprPtr& condition) {
    ColumnSet read;
    collect_columns(*condition, read);
    if (condition->reads_group || partitions_.empty()) return false;
    Batch keys{{}, partitions_.size()};
    Positions positions;
    for (const ColumnId id : read) {
      const size_t level = level_of(id, Level::Kind::value);
      if (level == grouping_.scheme.size()) return false;
      const Type type = grouping_.key_types[level];
      std::vector<Vector> values;
      for (const GroupKey& key : partitions_) values.push_back(decode_key(key[level], type));
      positions[id] = keys.columns.size();
      keys.columns.push_back(concatenate(values));
    }
    const std::optional<Vector> passes = try_evaluate(condition, keys, positions);
    if (!passes) return false;
    std::vector<GroupKey> kept;
    for (size_t row = 0; row < keys.rows; ++row) {
      if (is_true(*passes, row)) kept.push_back(std::move(partitions_[row]));
    }
    partitions_ = std::move(kept);
    // One partition holds both 0.0 and -0.0, which a condition might tell apart.
    return std::ranges::none_of(keys.columns,
                                [](const Vector& key) { return key.type.is(Family::floating); });
  }

  /// Drops the LIST partitions none of whose values passes a condition on just that key.
  void narrow_lists(const ExprPtr& condition) {
    ColumnSet read;
    collect_columns(*condition, read);
    const size_t level =
        read.size() == 1 ? level_of(*read.begin(), Level::Kind::list) : grouping_.scheme.size();
    if (level == grouping_.scheme.size() || condition->reads_group) return;
    const Level& list = grouping_.scheme[level];
    const Vector values = try_cast(list.values, grouping_.key_types[level], CastMode::rounding);
    const std::optional<Vector> passes =
        try_evaluate(condition, {{values}, values.size}, {{*read.begin(), 0}});
    if (!passes) return;
    std::unordered_set<std::string> possible;
    for (size_t row = 0; row < values.size; ++row) {
      if (is_true(*passes, row)) possible.insert(bucket_key(list.entries[row]));
    }
    std::erase_if(partitions_, [&](const GroupKey& key) { return !possible.contains(key[level]); });
  }

  void narrow_by_bounds(const DomainTest& test) {
    std::erase_if(partitions_, [&](const GroupKey& key) {
      std::array<std::string, 2> bounds;
      return !test.may_pass([&](ColumnId id) -> std::optional<Domain> {
        if (const size_t level = level_of(id, Level::Kind::value); level < key.size()) {
          return Domain{key[level], key[level], false, key[level] == null_key};
        }
        if (const size_t level = level_of(id, Level::Kind::range); level < key.size()) {
          const auto bucket = decode_key(key[level], types::int32).at<int32_t>();
          bounds = {encode_key(grouping_.scheme[level].values, bucket),
                    encode_key(grouping_.scheme[level].values, bucket + 1)};
          return Domain{bounds[0], bounds[1], true, false};
        }
        const size_t level = level_of(id, Level::Kind::hash);
        return level < key.size()
                   ? std::optional(Domain{.hashed = &grouping_.scheme[level], .bucket = key[level]})
                   : std::nullopt;
      });
    });
  }

  static bool is_true(const Vector& flags, size_t row) {
    return !flags.is_null(row) && flags.at<uint8_t>(row);
  }

  /// A condition that fails on a key is left to fail, or not, on the rows.
  static std::optional<Vector> try_evaluate(const ExprPtr& condition, const Batch& keys,
                                            const Positions& positions) {
    try {
      return evaluate(condition, keys, positions);
    } catch (const Error& failure) {
      if (failure.kind() != ErrorKind::data) throw;
      return std::nullopt;
    }
  }

  /// The number of levels if the column is not the key of one of this kind.
  size_t level_of(ColumnId id, Level::Kind kind) const {
    size_t level = 0;
    while (level < grouping_.scheme.size() &&
           (grouping_.scheme[level].kind != kind ||
            std::ranges::count(grouping_.keys[level], positions_.at(id)) == 0))
      ++level;
    return level;
  }

  const Grouping& grouping_;
  std::vector<GroupKey>& partitions_;
  const Positions& positions_;
};

void pick_segments(Scan& scan, const Positions& positions, const Exprs& conditions) {
  std::vector<DomainTest> tests;
  for (const ExprPtr& condition : conditions) tests.emplace_back(*condition);
  for (const Segment& segment : *scan.segments) {
    const auto domain_of = [&](ColumnId id) -> std::optional<Domain> {
      for (const auto range : segment.record->getRanges()) {
        if (range.getColumn() == scan.table->column_ids[scan.positions[positions.at(id)]])
          return Domain{view(range.getLeast()), view(range.getGreatest())};
      }
      return std::nullopt;
    };
    if (std::ranges::binary_search(scan.partitions, segment.partition) &&
        std::ranges::all_of(tests,
                            [&](const DomainTest& test) { return test.may_pass(domain_of); })) {
      scan.picked.push_back(&segment);
    }
  }
}

}  // namespace

Grouping grouping_of(const Scan& scan) {
  const Table& table = *scan.table;
  Grouping grouping{
      .kind = Grouping::Kind::stored, .scheme = table.scheme, .listed = scan.partitions};
  for (const uint32_t key : table.partitioned_by) {
    grouping.key_types.push_back(table.columns[key].type);
    std::vector<uint32_t>& held = grouping.keys.emplace_back();
    if (const auto found = std::ranges::find(scan.positions, key); found != scan.positions.end())
      held.push_back(found - scan.positions.begin());
  }
  return grouping;
}

Exprs prune_groups(Grouping& grouping, const Positions& positions, const Exprs& conditions) {
  return PartitionPruner(grouping, positions).prune(conditions);
}

Exprs prune_partitions(Scan& scan, const Columns& columns, const Exprs& conditions) {
  Grouping grouping = grouping_of(scan);
  grouping.listed.clear();
  for (const Segment& segment : *scan.segments) {
    if (grouping.listed.empty() || grouping.listed.back() != segment.partition)
      grouping.listed.push_back(segment.partition);
  }
  Positions positions;
  for (uint32_t i = 0; i < columns.size(); ++i) positions[columns[i].id] = i;
  Exprs undecided = prune_groups(grouping, positions, conditions);
  scan.partitions = std::move(grouping.listed);
  pick_segments(scan, positions, undecided);
  return undecided;
}

}  // namespace weft::plan
