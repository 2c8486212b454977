#include <algorithm>

#include "codecs/message.hpp"
#include "dataflow/exec/buckets.hpp"
#include "dataflow/exec/evaluator.hpp"
#include "dataflow/exec/key_table.hpp"
#include "dataflow/exec/operator.hpp"
#include "dataflow/exec/selection.hpp"
#include "dataflow/function/kernel.hpp"

namespace weft {
namespace {

/// The rows of the build side, by key. Rows with a NULL key match nothing and are left out.
struct JoinTable {
  Batch rows;
  KeyTable keys;
  /// If every key is distinct, its id is its row and there are no buckets.
  bool unique = true;
  Buckets buckets;

  JoinTable(Batch all, std::vector<Vector> key_columns) : rows(std::move(all)) {
    Batch key_rows{std::move(key_columns), rows.rows};
    for (size_t k = 0; k < key_rows.columns.size(); ++k) {
      const Vector key = key_rows.columns[k].valid ? key_rows.columns[k].flat() : Vector{};
      if (!key.valid) continue;
      const Selection present({types::boolean, false, key.size, key.valid});
      rows = present.apply(rows);
      key_rows = present.apply(key_rows);
    }
    Buffer<int32_t> ids(rows.rows);
    keys.insert(key_rows.columns, rows.rows, ids.data());
    unique = keys.size() == rows.rows;
    if (!unique) buckets = Buckets(ids, keys.size());
  }
};

/// Pairs of a probe row and a build row, or `no_row` for none.
struct Pairs {
  Buffer<int32_t> probe;
  Buffer<int32_t> build;
};

/// Inner, left and cross joins. Rows come out in the order of the probe side, the first child, and
/// then of the build side. A cross join is one with no keys.
class HashJoin final : public Operator {
 public:
  explicit HashJoin(Blueprint& blueprint)
      : Operator(blueprint),
        plan_(blueprint.plan.getJoin()),
        probe_keys_(plan_.getProbeKeys()),
        build_keys_(plan_.getBuildKeys()),
        residual_(plan_.getResidual()),
        keep_(read_numbers(plan_.getKeep())),
        probe_width_(child(0).types().size()) {}

  std::optional<Batch> next() override {
    if (!table_) {
      if (build_rows_.pull(child(1))) return Batch{};
      Batch rows = build_rows_.take(child(1).types());
      std::vector<Vector> keys = build_keys_.evaluate(rows, group_);
      table_.emplace(std::move(rows), std::move(keys));
    }
    if (table_->rows.rows == 0 && !plan_.getKeepsUnmatched()) return std::nullopt;
    if (next_row_ == probe_.rows) {
      std::optional<Batch> batch = child(0).next();
      if (!batch || batch->rows == 0) return batch;
      ids_.resize(batch->rows);
      table_->keys.find(probe_keys_.evaluate(*batch, group_), batch->rows, ids_.data());
      if (table_->unique && residual_.result_count() == 0)
        return join_one_to_one(*batch, table_->rows);
      probe_ = std::move(*batch);
      next_row_ = 0;
    }
    return join_pairs(*table_);
  }

 private:
  /// `probe_column(position)` gives a column of the probe side, already cut to the output rows.
  template <class ProbeColumn>
  Batch output(size_t rows, const Batch& build, RowList build_rows,
               const ProbeColumn& probe_column) const {
    Batch batch{{}, rows};
    batch.columns.reserve(keep_.size());
    for (const uint32_t column : keep_) {
      if (column < probe_width_) {
        batch.columns.push_back(probe_column(column));
      } else {
        const Vector& from = build.columns.at(column - probe_width_);
        batch.columns.push_back(plan_.getKeepsUnmatched() ? take_or_null(from, build_rows)
                                                          : take(from, build_rows));
      }
    }
    return batch;
  }

  /// Each probe row has at most one match, so its columns are passed on or filtered, not gathered.
  Batch join_one_to_one(const Batch& probe, const Batch& build) {
    if (plan_.getKeepsUnmatched()) {
      return output(probe.rows, build, ids_,
                    [&](uint32_t column) { return probe.columns[column]; });
    }
    const Vector ids = vector_of(types::int32, std::exchange(ids_, {}));
    const Selection matched(
        map_values<uint8_t, int32_t>(types::boolean, ids, [](int32_t id) { return id != no_row; }));
    const Vector rows = matched.apply(ids);
    return output(rows.size, build, {rows.data<int32_t>(), rows.size},
                  [&](uint32_t column) { return matched.apply(probe.columns[column]); });
  }

  Batch join_pairs(const JoinTable& table) {
    const size_t first_row = next_row_;
    Pairs pairs = next_matches(table);
    if (residual_.result_count() != 0 && !pairs.probe.empty()) pairs = passing(pairs, table.rows);
    if (plan_.getKeepsUnmatched()) pairs = with_unmatched(pairs, first_row);
    return output(pairs.probe.size(), table.rows, pairs.build,
                  [&](uint32_t column) { return take(probe_.columns[column], pairs.probe); });
  }

  /// At most a batch of the pairs with equal keys, from where the last call stopped.
  Pairs next_matches(const JoinTable& table) {
    Pairs pairs{Buffer<int32_t>(batch_rows), Buffer<int32_t>(batch_rows)};
    size_t count = 0;
    for (; next_row_ < probe_.rows && count < batch_rows; ++next_row_) {
      const int32_t id = ids_[next_row_];
      if (table.unique) {
        pairs.probe[count] = static_cast<int32_t>(next_row_);
        pairs.build[count] = id;
        count += id != no_row;
      } else if (id != no_row) {
        const RowList matches = table.buckets[id];
        for (; next_match_ < matches.size() && count < batch_rows; ++count) {
          pairs.probe[count] = static_cast<int32_t>(next_row_);
          pairs.build[count] = matches[next_match_++];
        }
        if (next_match_ < matches.size()) break;
        next_match_ = 0;
      }
    }
    pairs.probe.resize(count);
    pairs.build.resize(count);
    return pairs;
  }

  Pairs passing(const Pairs& pairs, const Batch& build) {
    Batch both{std::vector<Vector>(probe_width_ + build.columns.size()), pairs.probe.size()};
    for (const uint32_t column : residual_.columns()) {
      both.columns.at(column) = column < probe_width_
                                    ? take(probe_.columns[column], pairs.probe)
                                    : take(build.columns[column - probe_width_], pairs.build);
    }
    const Buffer<int32_t> kept = Selection(residual_.evaluate(both, group_).at(0)).rows();
    Pairs result{Buffer<int32_t>(kept.size()), Buffer<int32_t>(kept.size())};
    for (size_t i = 0; i < kept.size(); ++i) {
      result.probe[i] = pairs.probe[kept[i]];
      result.build[i] = pairs.build[kept[i]];
    }
    return result;
  }

  /// Adds, each in its place, the probe rows from `first_row` that are finished and found no match.
  Pairs with_unmatched(const Pairs& pairs, size_t first_row) {
    const size_t most = pairs.probe.size() + next_row_ - first_row;
    Pairs result{Buffer<int32_t>(most), Buffer<int32_t>(most)};
    size_t count = 0;
    auto row = static_cast<int32_t>(first_row + first_has_match_);
    const auto add_unmatched_before = [&](int32_t end) {
      for (; row < end; ++row, ++count) {
        result.probe[count] = row;
        result.build[count] = no_row;
      }
    };
    for (size_t i = 0; i < pairs.probe.size(); ++i, ++count) {
      add_unmatched_before(pairs.probe[i]);
      row = pairs.probe[i] + 1;
      result.probe[count] = pairs.probe[i];
      result.build[count] = pairs.build[i];
    }
    add_unmatched_before(static_cast<int32_t>(next_row_));
    first_has_match_ = row > static_cast<int32_t>(next_row_);
    result.probe.resize(count);
    result.build.resize(count);
    return result;
  }

  void clear() override {
    if (!plan_.getSharedBuild()) table_.reset();
    build_rows_ = {};
    probe_ = {};
    next_row_ = next_match_ = 0;
    first_has_match_ = false;
  }

  wire::Operator::Join::Reader plan_;
  Evaluator probe_keys_;
  Evaluator build_keys_;
  Evaluator residual_;
  std::vector<uint32_t> keep_;
  size_t probe_width_;

  Collector build_rows_;
  std::optional<JoinTable> table_;
  Batch probe_;
  Buffer<int32_t> ids_;  ///< Of the key of each probe row.
  size_t next_row_ = 0;
  size_t next_match_ = 0;
  bool first_has_match_ = false;  ///< The row at `next_row_` has had one in an earlier batch.
};

}  // namespace

OperatorPtr make_hash_join(Blueprint& blueprint) { return std::make_unique<HashJoin>(blueprint); }

}  // namespace weft
