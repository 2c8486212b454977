#include <algorithm>

#include "codecs/message.hpp"
#include "dataflow/exec/bands.hpp"
#include "dataflow/exec/evaluator.hpp"
#include "dataflow/exec/join_table.hpp"
#include "dataflow/exec/operator.hpp"
#include "dataflow/exec/selection.hpp"
#include "dataflow/function/kernel.hpp"
#include "dataflow/function/logic.hpp"

namespace weft {
namespace {

/// Pairs of a probe row and a build row, or `no_row` for none.
struct Pairs {
  Buffer<int32_t> probe;
  Buffer<int32_t> build;
};

/// Inner, left and cross joins. Rows come out in the order of the probe side, the first child, and
/// then of the build side. A cross join is one with no keys.
/// If both sides ascend in one of the keys, it works in bands.
class HashJoin final : public Operator {
 public:
  explicit HashJoin(Blueprint& blueprint)
      : Operator(blueprint),
        plan_(blueprint.plan.getJoin()),
        probe_keys_(plan_.getProbeKeys()),
        build_keys_(plan_.getBuildKeys()),
        residual_(plan_.getResidual()),
        residual_columns_(residual_.columns()),
        keep_(read_numbers(plan_.getKeep())),
        probe_width_(child(0).types().size()) {}

  std::optional<Batch> next() override {
    if (!table_) return build(), Batch{};
    if (next_row_ < probe_.rows) return join_pairs(*table_);
    if (table_->rows.rows == 0 && !band_end_ && !plan_.getKeepsUnmatched()) return std::nullopt;
    if (unprobed_.rows == 0) {
      std::optional<Batch> batch = child(0).next();
      if (!batch || batch->rows == 0) return batch;
      unprobed_ = std::move(*batch);
    }
    const size_t in_band =
        band_end_ ? rows_below(unprobed_.columns.at(plan_.getAscending().getProbe()), *band_end_)
                  : unprobed_.rows;
    if (in_band == 0) return table_.reset(), Batch{};

    Batch rows = split_off(unprobed_, in_band);
    ids_.resize(rows.rows);
    table_->keys.find(probe_keys_.evaluate(rows, group_), rows.rows, ids_.data());
    if (table_->unique) return join_one_to_one(rows, table_->rows);
    probe_ = std::move(rows);
    next_row_ = 0;
    return join_pairs(*table_);
  }

 private:
  /// Takes one batch of the build side, and makes the table once it has a whole band or all the
  /// rows.
  void build() {
    std::optional<Batch> batch = child(1).next();
    band_end_.reset();
    if (batch && batch->rows != 0 && plan_.hasAscending() &&
        build_rows_.rows() + batch->rows >= band_rows) {
      const uint32_t key = plan_.getAscending().getBuild();
      if (std::optional<Batch> head = split_before_last_key(*batch, key)) {
        build_rows_.add(std::move(*head));
        band_end_ = encode_key(batch->columns[key]);
      }
    }
    if (!batch || band_end_) {
      Batch rows = build_rows_.take(child(1).types());
      std::vector<Vector> keys = build_keys_.evaluate(rows, group_);
      table_.emplace(std::move(rows), std::move(keys));
    }
    if (batch) build_rows_.add(std::move(*batch));
  }

  /// `probe_column(position)` gives a column of the probe side, already cut to the output rows.
  template <class ProbeColumn>
  Batch output(const Batch& build, RowList build_rows, const ProbeColumn& probe_column) const {
    Batch batch{{}, build_rows.size()};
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

  /// Which of some pairs with equal keys meet the rest of the condition.
  template <class ProbeColumn>
  Vector test_residual(const Batch& build, RowList build_rows, const ProbeColumn& probe_column) {
    Batch both{std::vector<Vector>(probe_width_ + build.columns.size()), build_rows.size()};
    for (const uint32_t column : residual_columns_) {
      both.columns.at(column) = column < probe_width_
                                    ? probe_column(column)
                                    : take(build.columns[column - probe_width_], build_rows);
    }
    return is_known_to_be(residual_.evaluate(both, group_).at(0), true);
  }

  /// Each probe row has at most one match, so its columns are passed on or filtered, not gathered.
  Batch join_one_to_one(const Batch& probe, const Batch& build) {
    const Vector ids{types::int32, false, probe.rows, {std::shared_ptr<void>(), ids_.data()}};
    const auto matched = [&] {
      return Selection(map_values<uint8_t, int32_t>(types::boolean, ids,
                                                    [](int32_t id) { return id != no_row; }));
    };
    const auto on_matches = [&](const Selection& rows, const auto& use) {
      const Vector found = rows.apply(ids);
      return use(RowList(found.data<int32_t>(), found.size),
                 [&](uint32_t column) { return rows.apply(probe.columns[column]); });
    };
    if (residual_.result_count() != 0) {
      const Selection candidates = matched();
      const Vector passes = on_matches(candidates, [&](RowList found, const auto& column) {
        return test_residual(build, found, column);
      });
      const Buffer<int32_t> rows = candidates.rows();
      for (const int32_t failed : Selection(is_known_to_be(passes, false)).rows())
        ids_[rows[failed]] = no_row;
    }
    if (plan_.getKeepsUnmatched())
      return output(build, ids_, [&](uint32_t column) { return probe.columns[column]; });
    return on_matches(
        matched(), [&](RowList found, const auto& column) { return output(build, found, column); });
  }

  Batch join_pairs(const JoinTable& table) {
    const size_t first_row = next_row_;
    Pairs pairs = next_matches(table.buckets);
    const auto probe_column = [&](uint32_t column) {
      return take(probe_.columns[column], pairs.probe);
    };
    if (residual_.result_count() != 0) {
      const Buffer<int32_t> kept =
          Selection(test_residual(table.rows, pairs.build, probe_column)).rows();
      for (Buffer<int32_t>* side : {&pairs.probe, &pairs.build}) {
        for (size_t i = 0; i < kept.size(); ++i) (*side)[i] = (*side)[kept[i]];
        side->resize(kept.size());
      }
    }
    if (plan_.getKeepsUnmatched()) pairs = with_unmatched(pairs, first_row);
    return output(table.rows, pairs.build, probe_column);
  }

  /// At most a batch of the pairs with equal keys, from where the last call stopped.
  Pairs next_matches(const Buckets& buckets) {
    // Matches are copied a block at a time, past their end, so that their number is seldom a
    // branch.
    constexpr size_t block = 8;
    static_assert(block * sizeof(int32_t) <= block_padding_bytes);
    Pairs pairs{Buffer<int32_t>(batch_rows), Buffer<int32_t>(batch_rows)};
    size_t count = 0;
    size_t row = next_row_;
    size_t skipped = next_match_;
    for (; row < probe_.rows; ++row, skipped = 0) {
      const RowList matches = buckets[ids_[row]].subspan(skipped);
      const size_t taken = std::min(matches.size(), batch_rows - count);
      size_t at = 0;
      do {
        std::fill_n(pairs.probe.data() + count + at, block, static_cast<int32_t>(row));
        std::memcpy(pairs.build.data() + count + at, matches.data() + at, block * sizeof(int32_t));
      } while ((at += block) < taken);
      count += taken;
      skipped += taken;
      if (taken < matches.size()) break;
    }
    next_row_ = row;
    next_match_ = skipped;
    pairs.probe.resize(count);
    pairs.build.resize(count);
    return pairs;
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
    band_end_.reset();
    build_rows_ = {};
    unprobed_ = probe_ = {};
    next_row_ = next_match_ = 0;
    first_has_match_ = false;
  }

  wire::Operator::Join::Reader plan_;
  Evaluator probe_keys_;
  Evaluator build_keys_;
  Evaluator residual_;
  std::vector<uint32_t> residual_columns_;
  std::vector<uint32_t> keep_;
  size_t probe_width_;

  Collector build_rows_;
  std::optional<JoinTable> table_;
  std::optional<std::string>
      band_end_;  ///< The table has the keys below this; if unset, all the rest.
  Batch unprobed_;
  Batch probe_;          ///< Rows whose matches are being listed.
  Buffer<int32_t> ids_;  ///< Of the key of each probe row.
  size_t next_row_ = 0;
  size_t next_match_ = 0;
  bool first_has_match_ = false;  ///< The row at `next_row_` has had one in an earlier batch.
};

}  // namespace

OperatorPtr make_hash_join(Blueprint& blueprint) { return std::make_unique<HashJoin>(blueprint); }

}  // namespace weft
