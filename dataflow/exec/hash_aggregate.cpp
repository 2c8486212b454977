#include <map>
#include <numeric>

#include "dataflow/exec/accumulator.hpp"
#include "dataflow/exec/bands.hpp"
#include "dataflow/exec/evaluator.hpp"
#include "dataflow/exec/key_runs.hpp"
#include "dataflow/exec/key_table.hpp"

namespace weft {
namespace {

/// Keys are looked up once for each run if runs are at least this long, on average.
constexpr size_t shortest_run = 6;
/// A partial aggregate gives up if nearly all of this many keys were new.
constexpr size_t trial_lookups = 32'768;
/// Rows are put in runs if those would be at least this long.
constexpr size_t shortest_made_run = 128;

/// Brings the rows of each group together, in their order, and gives the ends of the runs. `groups`
/// then has an entry for each run.
Buffer<int32_t> make_runs(Buffer<int32_t>& groups, size_t group_count, std::span<Vector> columns) {
  // Several stretches are dealt out at once, or each row would wait for the count before it.
  constexpr size_t lanes = 4;
  const size_t stretch = groups.size() / lanes;
  Buffer<int32_t> places(group_count * lanes, 0);
  const auto for_each_row = [&, ids = groups.data(), place = places.data()](const auto& visit) {
    for (size_t i = 0; i < stretch; ++i) {
      for (size_t lane = 0; lane < lanes; ++lane)
        visit(place[ids[lane * stretch + i] * lanes + lane], lane * stretch + i);
    }
    for (size_t row = lanes * stretch; row < groups.size(); ++row)
      visit(place[ids[row] * lanes + lanes - 1], row);
  };
  for_each_row([](int32_t& count, size_t /*row*/) { ++count; });
  std::exclusive_scan(places.begin(), places.end(), places.begin(), 0);
  Buffer<int32_t> order(groups.size());
  for_each_row(
      [out = order.data()](int32_t& next, size_t row) { out[next++] = static_cast<int32_t>(row); });
  groups.clear();
  Buffer<int32_t> ends;
  for (size_t group = 0; group < group_count; ++group) {
    const int32_t end = places[group * lanes + lanes - 1];
    if (end == (ends.empty() ? 0 : ends.back())) continue;
    groups.push_back(static_cast<int32_t>(group));
    ends.push_back(end);
  }
  // Several calls often read one column.
  const std::vector<Vector> given(columns.begin(), columns.end());
  std::map<std::pair<const void*, const void*>, size_t> first_with;
  for (size_t i = 0; i < given.size(); ++i) {
    if (given[i].constant) continue;
    const size_t first =
        first_with.try_emplace({given[i].values.get(), given[i].valid.get()}, i).first->second;
    const bool repeats = first != i && given[first].type == given[i].type &&
                         given[first].dictionary == given[i].dictionary;
    columns[i] = repeats ? columns[first] : take(given[i], order);
  }
  return ends;
}

/// GROUP BY. Groups come out in order of first appearance. If the rows ascend in one of the keys,
/// it works in bands.
class HashAggregate final : public Operator {
 public:
  explicit HashAggregate(Blueprint& blueprint)
      : Operator(blueprint),
        plan_(blueprint.plan.getAggregate()),
        inputs_(plan_.getInputs()),
        key_count_(plan_.getKeyCount()) {}

  std::optional<Batch> next() override {
    if (!result_.done() || ended_) return result_.next();
    if (!state_) state_.emplace(plan_);
    std::optional<Batch> batch = child().next();
    if (!batch) {
      flush();
      ended_ = true;
      return result_.next();
    }
    if (batch->rows == 0) return batch;
    if (plan_.getAscending() >= 0 && groups_.size() >= band_rows) {
      if (const std::optional<Batch> head = split_before_last_key(*batch, plan_.getAscending())) {
        consume(*state_, *head);
        flush();
        state_.emplace(plan_);
      }
    }
    consume(*state_, *batch);
    passes_on_ = passes_on_ || (result_.done() && is_futile());
    if (passes_on_) flush();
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
    Collector keys;
    std::vector<Accumulator> accumulators;
  };

  void consume(State& state, const Batch& batch) {
    std::vector<Vector> inputs = inputs_.evaluate(batch, group_);
    const size_t rows = batch.rows;
    Batch keys{{inputs.begin(), inputs.begin() + static_cast<ptrdiff_t>(key_count_)}, rows};
    Buffer<int32_t> run_ends = run_starts(keys.columns, rows, 1 + rows / shortest_run);
    if (!run_ends.empty()) {
      keys = take(keys, run_ends);
      run_ends.erase(run_ends.begin());
      run_ends.push_back(static_cast<int32_t>(rows));
    }
    Buffer<int32_t> ids(keys.rows);
    if (passes_on_) {
      std::iota(ids.begin(), ids.end(), 0);
      state.keys.add(std::move(keys));
    } else {
      state.lookups += keys.rows;
      const RowList fresh = groups_.insert(keys.columns, keys.rows, ids.data());
      if (!fresh.empty()) state.keys.add(fresh.size() == keys.rows ? keys : take(keys, fresh));
    }

    std::span<Vector> rest = std::span(inputs).subspan(key_count_);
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
    result_ = Slicer(std::move(result));
    state_.reset();
    groups_.clear();
  }

  bool is_futile() const {
    return plan_.getMayRepeatKeys() && state_->lookups >= trial_lookups &&
           groups_.size() > state_->lookups - state_->lookups / 10;
  }

  void clear() override {
    state_.reset();
    groups_.clear();
    result_ = {};
    ended_ = passes_on_ = false;
  }

  wire::Operator::Aggregate::Reader plan_;
  Evaluator inputs_;
  size_t key_count_;
  std::optional<State> state_;
  KeyTable groups_;
  Slicer result_;
  bool ended_ = false;
  bool passes_on_ = false;  ///< Each run of rows is a group of its own.
};

}  // namespace

OperatorPtr make_hash_aggregate(Blueprint& blueprint) {
  return std::make_unique<HashAggregate>(blueprint);
}

}  // namespace weft
