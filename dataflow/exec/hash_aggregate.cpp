#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include "codecs/memory_purpose.hpp"
#include "codecs/names.hpp"
#include "dataflow/exec/accumulator.hpp"
#include "dataflow/exec/bands.hpp"
#include "dataflow/exec/evaluator.hpp"
#include "dataflow/exec/key_runs.hpp"
#include "dataflow/exec/key_table.hpp"
#include "dataflow/exec/overflow.hpp"

namespace weft {
namespace {

/// Keys are looked up once for each run if runs are at least this long, on average.
constexpr size_t shortest_run = 6;
/// A partial aggregate gives up if nearly all of this many keys were new.
constexpr size_t trial_lookups = 32'768;
/// Rows are put in runs if those would be at least this long.
constexpr size_t shortest_made_run = 128;

OperatorPtr make_at(Blueprint& blueprint, Overflow::Level level);

/// GROUP BY. Groups come out in order of first appearance. If the rows ascend in one of the keys,
/// it works in bands. Once it holds all the groups that it may, the rows of any others overflow.
class HashAggregate final : public Operator {
 public:
  HashAggregate(Blueprint& blueprint, Overflow::Level level)
      : Operator(blueprint),
        whole_plan_(blueprint.plan),
        plan_(blueprint.plan.getAggregate()),
        level_(level),
        inputs_(plan_.getInputs()),
        key_count_(plan_.getKeyCount()) {}

  std::optional<Batch> next() override {
    const MemoryPurpose purpose([this] {
      return fmt::format("the aggregation of {} in {}", counted(rows_read_, "row"),
                         counted(groups_.size(), "group"));
    });
    if (!result_.done()) return result_.next();
    if (ended_) return overflow_ ? overflow_->next() : std::nullopt;
    if (!state_) state_.emplace(plan_);
    std::optional<Batch> batch = child().next();
    if (!batch) {
      flush();
      ended_ = true;
      return result_.next();
    }
    if (batch->rows == 0) return batch;
    rows_read_ += batch->rows;
    if (plan_.getAscending() >= 0 && groups_.size() >= band_rows && level_.depth == 0 &&
        !overflow_) {
      if (const std::optional<Batch> head = split_before_last_key(*batch, plan_.getAscending())) {
        consume(*state_, *head);
        if (!overflow_) {
          flush();
          state_.emplace(plan_);
        }
      }
    }
    consume(*state_, *batch);
    passes_on_ = passes_on_ || (result_.done() && is_futile());
    if (passes_on_ || (plan_.getMayRepeatKeys() && result_.done() && is_full())) flush();
    return Batch{};
  }

 private:
  struct State {
    explicit State(wire::Operator::Aggregate::Reader plan) {
      accumulators.reserve(plan.getCalls().size());
      for (const auto call : plan.getCalls())
        accumulators.emplace_back(call, plan.getReadsStates()).resize(plan.getKeyCount() == 0);
    }

    size_t lookups = 0;
    size_t argument_bytes = 0;  ///< Of a row. A group may keep as much, as `max` of text does.
    Collector keys;  ///< And, if the rows are numbered, the number of each group's first.
    std::vector<Accumulator> accumulators;
  };

  bool is_full() const {
    const size_t group_bytes = 32 + 16 * state_->accumulators.size() + state_->argument_bytes;
    return key_count_ != 0 &&
           state_->keys.byte_count() + groups_.size() * group_bytes > holding_bytes(group_);
  }

  /// Leaves the rows of the groups that it holds, and gives their ids.
  Buffer<int32_t> spill_other_groups(Batch& inputs) {
    if (!overflow_) {
      std::vector<std::vector<Type>> columns(1);
      for (const Vector& column : inputs.columns) columns[0].push_back(column.type);
      overflow_.emplace(whole_plan_, group_, level_, true, make_at, columns);
    }
    Buffer<int32_t> ids(inputs.rows);
    groups_.find(std::span(inputs.columns).first(key_count_), inputs.rows, ids.data());
    Buffer<int32_t> held;
    Buffer<int32_t> others;
    for (int32_t row = 0; const int32_t id : ids) (id == no_row ? others : held).push_back(row++);
    if (!others.empty()) {
      const Batch rows = take(inputs, others);
      overflow_->add(0, rows, std::span(rows.columns).first(key_count_));
    }
    inputs = take(inputs, held);
    std::erase(ids, no_row);
    return ids;
  }

  /// Gives the id of each row's group or, if it sets `run_ends`, of each run's.
  Buffer<int32_t> add_groups(State& state, const Batch& inputs, Buffer<int32_t>& run_ends) {
    Batch keys{
        {inputs.columns.begin(), inputs.columns.begin() + static_cast<ptrdiff_t>(key_count_)},
        inputs.rows};
    run_ends = run_starts(keys.columns, keys.rows, 1 + keys.rows / shortest_run);
    if (level_.is_numbered) keys.columns.push_back(inputs.columns.back());
    if (!run_ends.empty()) {
      keys = take(keys, run_ends);
      run_ends.erase(run_ends.begin());
      run_ends.push_back(static_cast<int32_t>(inputs.rows));
    }
    Buffer<int32_t> ids(keys.rows);
    if (passes_on_) {
      std::iota(ids.begin(), ids.end(), 0);
      state.keys.add(std::move(keys));
    } else {
      state.lookups += keys.rows;
      const RowList fresh =
          groups_.insert(std::span(keys.columns).first(key_count_), keys.rows, ids.data());
      if (!fresh.empty()) state.keys.add(fresh.size() == keys.rows ? keys : take(keys, fresh));
    }
    return ids;
  }

  void consume(State& state, const Batch& batch) {
    // What has overflowed is computed already.
    Batch inputs = level_.depth == 0 ? Batch{inputs_.evaluate(batch, group_), batch.rows} : batch;
    const bool overflows =
        overflow_ || (level_.may_overflow && !plan_.getMayRepeatKeys() && is_full());
    Buffer<int32_t> run_ends;
    Buffer<int32_t> ids =
        overflows ? spill_other_groups(inputs) : add_groups(state, inputs, run_ends);
    const size_t rows = inputs.rows;
    if (rows == 0) return;

    std::span<Vector> rest = std::span(inputs.columns).subspan(key_count_);
    state.argument_bytes =
        std::max(state.argument_bytes, Batch{{rest.begin(), rest.end()}, rows}.byte_count() / rows);
    if (run_ends.empty() && rest.size() > 1 && state.keys.rows() * shortest_made_run <= rows)
      run_ends = make_runs(ids, state.keys.rows(), rest);
    for (Accumulator& accumulator : state.accumulators) {
      accumulator.resize(state.keys.rows());
      accumulator.add({ids, run_ends, true}, rest.first(accumulator.input_count()));
      rest = rest.subspan(accumulator.input_count());
    }
  }

  /// Makes the groups so far the next result.
  void flush() {
    Batch result = state_->keys.take(std::span(types()).first(key_count_));
    if (key_count_ == 0) result.rows = 1;
    for (Accumulator& accumulator : state_->accumulators) {
      if (result.rows == 0) break;
      if (plan_.getWritesStates()) {
        for (Vector& column : accumulator.serialise()) result.columns.push_back(std::move(column));
      } else {
        result.columns.push_back(accumulator.finish(group_.cancellation));
      }
    }
    if (level_.is_numbered && result.rows != 0) {
      const auto number = result.columns.begin() + static_cast<ptrdiff_t>(key_count_);
      std::rotate(number, number + 1, result.columns.end());
    }
    result_ = Slicer(std::move(result));
    forget_groups();
  }

  void forget_groups() {
    state_.reset();
    if (overflow_) groups_ = {};
    groups_.clear();
  }

  bool is_futile() const {
    return plan_.getMayRepeatKeys() && state_->lookups >= trial_lookups &&
           groups_.size() > state_->lookups - state_->lookups / 10;
  }

  void clear() override {
    forget_groups();
    overflow_.reset();
    result_ = {};
    rows_read_ = 0;
    ended_ = passes_on_ = false;
  }

  wire::Operator::Reader whole_plan_;
  wire::Operator::Aggregate::Reader plan_;
  Overflow::Level level_;
  Evaluator inputs_;
  size_t key_count_;
  std::optional<State> state_;
  KeyTable groups_;
  std::optional<Overflow> overflow_;
  Slicer result_;
  size_t rows_read_ = 0;
  bool ended_ = false;
  bool passes_on_ = false;  ///< Each run of rows is a group of its own.
};

OperatorPtr make_at(Blueprint& blueprint, Overflow::Level level) {
  return std::make_unique<HashAggregate>(blueprint, level);
}

}  // namespace

OperatorPtr make_hash_aggregate(Blueprint& blueprint) { return make_at(blueprint, {}); }

}  // namespace weft
