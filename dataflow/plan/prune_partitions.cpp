#include <algorithm>
#include <map>

#include "codecs/cast.hpp"
#include "codecs/gather.hpp"
#include "dataflow/plan/expression_writer.hpp"
#include "dataflow/plan/optimiser.hpp"

namespace weft::plan {
namespace {

/// What is known of the values of one column in some rows.
struct Domain {
  std::string_view least;  ///< Canonical keys. Both are empty if there are no known bounds.
  std::string_view greatest;
  bool excludes_greatest = false;
  bool may_be_null = true;
  /// If set, every value hashes to this bucket.
  const Level* hashed = nullptr;
  std::string_view bucket;
};

/// A condition, reduced to comparisons of single columns with constants, so that it can be asked
/// whether any row of some domains may pass it.
class Test {
 public:
  explicit Test(const Expr& condition) {
    if (condition.is_call("and") || condition.is_call("or")) {
      name_ = condition.name;
      for (const ExprPtr& part : condition.args) parts_.emplace_back(*part);
    } else if (condition.kind == Expr::Kind::call) {
      read_comparison(condition);
    }
  }

  template <class DomainOf>
  bool may_pass(const DomainOf& domain_of) const {
    const auto part_may_pass = [&](const Test& part) { return part.may_pass(domain_of); };
    if (name_ == "and") return std::ranges::all_of(parts_, part_may_pass);
    if (name_ == "or") return std::ranges::any_of(parts_, part_may_pass);
    const std::optional<Domain> domain = name_.empty() ? std::nullopt : domain_of(column_);
    if (!domain) return true;
    if (name_ == "is null") return domain->hashed ? in_bucket(*domain) : domain->may_be_null;
    if (keys_.empty() || keys_.front() == null_key) return false;
    if (name_ == "=" && domain->hashed) return in_bucket(*domain);
    if (domain->least.empty()) return true;
    const auto is_reached = [&](std::string_view key) {
      return domain->excludes_greatest ? key < domain->greatest : key <= domain->greatest;
    };
    if (name_ == "<") return domain->least < keys_[0];
    if (name_ == "<=") return domain->least <= keys_[0];
    if (name_ == ">") return keys_[0] < domain->greatest;
    if (name_ == ">=") return is_reached(keys_[0]);
    const auto first = std::ranges::lower_bound(keys_, domain->least);
    return first != keys_.end() && is_reached(*first);
  }

 private:
  void read_comparison(const Expr& call) {
    static const std::map<std::string_view, std::string_view> mirrored{
        {"=", "="},   {"<", ">"},       {"<=", ">="},          {">", "<"},
        {">=", "<="}, {"in list", "="}, {"is null", "is null"}};
    const auto known = mirrored.find(call.name);
    if (known == mirrored.end()) return;
    const bool flipped = call.args[0]->is_constant();
    const Expr& column = without_widening(*call.args[flipped ? call.args.size() - 1 : 0]);
    const Expr& other = *call.args[flipped ? 0 : call.args.size() - 1];
    if (!column.is_column() || (call.args.size() == 2 && other.value.size == 0)) return;
    name_ = flipped || call.name == "in list" ? known->second : known->first;
    column_ = column.index;
    values_ = call.args.size() == 2 ? other.value : null_constant(column.type);
    // Among whole numbers and days, above 9 is from 10, which a range that ends at 10 does not
    // reach.
    const bool is_whole = other.type.is(Family::integer) || other.type == types::date;
    if (name_ == ">" && is_whole && !values_.is_null() &&
        value_range(other.type).holds(values_.integer() + 1)) {
      name_ = ">=";
      values_ = integer_constant(other.type, values_.integer() + 1);
    }
    for (size_t row = 0; row < values_.size; ++row) keys_.push_back(encode_key(values_, row));
  }

  bool in_bucket(const Domain& domain) const {
    auto [buckets, is_new] = buckets_.try_emplace(domain.hashed);
    if (is_new) {
      const Vector places = domain.hashed->place(values_);
      for (size_t row = 0; row < places.size; ++row)
        buckets->second.insert(encode_key(places, row));
    }
    return buckets->second.contains(std::string(domain.bucket));
  }

  std::string_view name_;  ///< Empty if nothing is known of the condition.
  std::vector<Test> parts_;
  ColumnId column_ = 0;
  Vector values_;
  std::vector<std::string> keys_;  ///< Of the values, ascending.
  mutable std::map<const Level*, std::unordered_set<std::string>> buckets_;
};

class PartitionPruner {
 public:
  PartitionPruner(Scan& scan, const Columns& columns)
      : scan_(scan), table_(*scan.table), columns_(columns) {
    for (const Segment& segment : *scan.segments) {
      if (scan.partitions.empty() || scan.partitions.back() != segment.partition)
        scan.partitions.push_back(segment.partition);
    }
  }

  /// Decides a condition for whole partitions, if it reads only keys of VALUE levels.
  bool decide(const ExprPtr& condition) {
    ColumnSet read;
    collect_columns(*condition, read);
    if (condition->reads_group || scan_.partitions.empty()) return false;
    Batch keys{{}, scan_.partitions.size()};
    Positions positions;
    for (const ColumnId id : read) {
      const size_t level = level_of(id, Level::Kind::value);
      if (level == table_.scheme.size()) return false;
      const Type type = table_.columns[table_.partitioned_by[level]].type;
      std::vector<Vector> values;
      for (const GroupKey& key : scan_.partitions) values.push_back(decode_key(key[level], type));
      positions[id] = keys.columns.size();
      keys.columns.push_back(concatenate(values));
    }
    const std::optional<Vector> passes = try_evaluate(condition, keys, positions);
    if (!passes) return false;
    std::vector<GroupKey> kept;
    for (size_t row = 0; row < keys.rows; ++row) {
      if (is_true(*passes, row)) kept.push_back(std::move(scan_.partitions[row]));
    }
    scan_.partitions = std::move(kept);
    // One partition holds both 0.0 and -0.0, which a condition might tell apart.
    return std::ranges::none_of(keys.columns,
                                [](const Vector& key) { return key.type.is(Family::floating); });
  }

  /// Drops the LIST partitions none of whose values passes a condition on just that key.
  void narrow_lists(const ExprPtr& condition) {
    ColumnSet read;
    collect_columns(*condition, read);
    const size_t level =
        read.size() == 1 ? level_of(*read.begin(), Level::Kind::list) : table_.scheme.size();
    if (level == table_.scheme.size() || condition->reads_group) return;
    const Level& list = table_.scheme[level];
    const Vector values = try_cast(list.values, table_.columns[table_.partitioned_by[level]].type,
                                   CastMode::rounding);
    const std::optional<Vector> passes =
        try_evaluate(condition, {{values}, values.size}, {{*read.begin(), 0}});
    if (!passes) return;
    std::unordered_set<std::string> possible;
    for (size_t row = 0; row < values.size; ++row) {
      if (is_true(*passes, row)) possible.insert(bucket_key(list.entries[row]));
    }
    std::erase_if(scan_.partitions,
                  [&](const GroupKey& key) { return !possible.contains(key[level]); });
  }

  void narrow_by_bounds(const Test& test) {
    std::erase_if(scan_.partitions, [&](const GroupKey& key) {
      std::array<std::string, 2> bounds;
      return !test.may_pass([&](ColumnId id) -> std::optional<Domain> {
        if (const size_t level = level_of(id, Level::Kind::value); level < key.size()) {
          return Domain{key[level], key[level], false, key[level] == null_key};
        }
        if (const size_t level = level_of(id, Level::Kind::range); level < key.size()) {
          const auto bucket = decode_key(key[level], types::int32).at<int32_t>();
          bounds = {encode_key(table_.scheme[level].values, bucket),
                    encode_key(table_.scheme[level].values, bucket + 1)};
          return Domain{bounds[0], bounds[1], true, false};
        }
        const size_t level = level_of(id, Level::Kind::hash);
        return level < key.size()
                   ? std::optional(Domain{.hashed = &table_.scheme[level], .bucket = key[level]})
                   : std::nullopt;
      });
    });
  }

  void pick_segments(const std::vector<Test>& tests) {
    for (const Segment& segment : *scan_.segments) {
      const auto domain_of = [&](ColumnId id) -> std::optional<Domain> {
        for (const auto range : segment.record->getRanges()) {
          if (range.getColumn() == table_.column_ids[position_of(id)])
            return Domain{view(range.getLeast()), view(range.getGreatest())};
        }
        return std::nullopt;
      };
      if (std::ranges::binary_search(scan_.partitions, segment.partition) &&
          std::ranges::all_of(tests, [&](const Test& test) { return test.may_pass(domain_of); })) {
        scan_.picked.push_back(&segment);
      }
    }
  }

 private:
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

  uint32_t position_of(ColumnId id) const {
    return scan_.positions[std::ranges::find(columns_, id, &Column::id) - columns_.begin()];
  }

  /// The number of levels if the column is not the key of one of this kind.
  size_t level_of(ColumnId id, Level::Kind kind) const {
    size_t level = 0;
    while (level < table_.scheme.size() &&
           (table_.scheme[level].kind != kind || table_.partitioned_by[level] != position_of(id)))
      ++level;
    return level;
  }

  Scan& scan_;
  const Table& table_;
  const Columns& columns_;
};

}  // namespace

Exprs prune_partitions(Scan& scan, const Columns& columns, const Exprs& conditions) {
  PartitionPruner pruner(scan, columns);
  Exprs undecided;
  std::vector<Test> tests;
  for (const ExprPtr& condition : conditions) {
    if (pruner.decide(condition)) continue;
    pruner.narrow_lists(condition);
    pruner.narrow_by_bounds(tests.emplace_back(*condition));
    undecided.push_back(condition);
  }
  pruner.pick_segments(tests);
  return undecided;
}

}  // namespace weft::plan
