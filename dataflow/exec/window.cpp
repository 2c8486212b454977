#include <deque>

#include "codecs/errors.hpp"
#include "codecs/memory_purpose.hpp"
#include "codecs/names.hpp"
#include "codecs/wire_types.hpp"
#include "dataflow/exec/key_table.hpp"
#include "dataflow/exec/key_walker.hpp"
#include "dataflow/exec/leaders.hpp"
#include "dataflow/exec/window_functions.hpp"
#include "dataflow/function/aggregates.hpp"

namespace weft {
namespace {

class Window : public Operator {
 public:
  explicit Window(Blueprint& blueprint)
      : Operator(blueprint),
        plan_(blueprint.plan.getWindow()),
        keys_(read_numbers(plan_.getKeys())),
        keep_(read_numbers(plan_.getKeep())) {}

 protected:
  WindowPlan::Reader plan_;
  std::vector<uint32_t> keys_;
  std::vector<uint32_t> keep_;
};

/// Window functions over rows that are sorted by their keys, and then in the window's order.
class SortedWindow final : public Window {
 public:
  using Window::Window;

  std::optional<Batch> next() override {
    if (!walker_) walker_.emplace(child(), keys_, group_.cancellation);
    const MemoryPurpose purpose([this] { return "the window over " + walker_->largest_key(); });
    if (!result_.done() || walker_->done()) return result_.next();
    std::optional<KeyRuns> runs = walker_->step();
    if (!runs || runs->rows[0].rows == 0) return Batch{};
    WindowRows window(plan_, runs->rows[0], std::move(runs->starts[0]));
    Batch result = window.rows().pick(keep_);
    for (const auto call : plan_.getCalls()) {
      group_.cancellation.check();
      result.columns.push_back(located(read_location(call.getLocation()),
                                       [&] { return window_function(call, window); }));
    }
    result_ = Slicer(std::move(result));
    return result_.next();
  }

 private:
  void clear() override {
    walker_.reset();
    result_ = {};
  }

  std::optional<KeyWalker> walker_;
  Slicer result_;
};

/// Aggregates over whole partitions, whose rows may come in any order and keep it.
class HashWindow final : public Window {
 public:
  using Window::Window;

  std::optional<Batch> next() override {
    if (!state_) start();
    const MemoryPurpose purpose(
        [this] { return "the window over " + counted(state_->rows, "row"); });
    if (!state_->ended) {
      const std::optional<Batch> batch = child().next();
      if (!batch) finish();
      if (batch && batch->rows != 0) consume(*batch);
      return Batch{};
    }
    if (state_->held.empty()) return std::nullopt;
    auto [rows, partitions] = std::move(state_->held.front());
    state_->held.pop_front();
    for (const Vector& totals : state_->totals) {
      rows.columns.push_back(totals.size == 1 ? totals.repeat(0, rows.rows)
                                              : take(totals, partitions));
    }
    return std::move(rows);
  }

 private:
  struct State {
    KeyTable partitions;
    std::vector<std::unique_ptr<Aggregator>> aggregators;
    std::deque<std::pair<Batch, Buffer<int32_t>>> held;  ///< Rows, and the partition of each.
    std::vector<Vector> totals;
    size_t rows = 0;
    bool ended = false;
  };

  void start() {
    state_ = std::make_unique<State>();
    for (const auto call : plan_.getCalls()) {
      const std::vector<Type> arguments = read_list(
          call.getArguments(), [&](uint32_t column) { return child().types().at(column); });
      state_->aggregators.push_back(make_aggregator(view(call.getFunction()), arguments));
      if (!state_->aggregators.back())
        throw Error(ErrorKind::internal, "the plan calls an unknown aggregate");
    }
  }

  void consume(const Batch& batch) {
    const size_t runs = keys_.empty() ? 1 : batch.rows;
    Buffer<int32_t> partitions(runs);
    state_->partitions.insert(batch.pick(keys_).columns, runs, partitions.data());
    const auto end = static_cast<int32_t>(batch.rows);
    for (size_t i = 0; i < state_->aggregators.size(); ++i) {
      const Batch arguments = batch.pick(read_numbers(plan_.getCalls()[i].getArguments()));
      state_->aggregators[i]->resize(state_->partitions.size());
      state_->aggregators[i]->update({partitions, RowList(&end, keys_.empty())}, arguments.columns);
    }
    state_->rows += batch.rows;
    state_->held.emplace_back(batch.pick(keep_), std::move(partitions));
  }

  void finish() {
    state_->ended = true;
    for (size_t i = 0; !state_->held.empty() && i < state_->aggregators.size(); ++i) {
      state_->totals.push_back(located(read_location(plan_.getCalls()[i].getLocation()),
                                       [&] { return state_->aggregators[i]->finish(); }));
    }
  }

  void clear() override { state_.reset(); }

  std::unique_ptr<State> state_;
};

/// The one call that takes rows in any order and yet has an ORDER BY: whether a row may be among
/// the first so many of its partition.
class LeaderWindow final : public Window {
 public:
  using Window::Window;

  std::optional<Batch> next() override {
    std::optional<Batch> rows = child().next();
    if (!rows || rows->rows == 0) return rows;
    if (!leaders_)
      leaders_.emplace(rows->columns.at(plan_.getCalls()[0].getArguments()[0]).at<int64_t>());
    const auto order = plan_.getOrders()[0];
    Batch result = rows->pick(keep_);
    result.columns.push_back(leaders_->may_lead(
        rows->pick(keys_),
        {rows->columns.at(plan_.getOrder()[0]), order.getDescending(), order.getNullsFirst()}));
    return result;
  }

 private:
  void clear() override { leaders_.reset(); }

  std::optional<Leaders> leaders_;
};

}  // namespace

OperatorPtr make_window(Blueprint& blueprint) {
  const WindowPlan::Reader plan = blueprint.plan.getWindow();
  if (plan.getSorted()) return std::make_unique<SortedWindow>(blueprint);
  if (plan.getOrder().size() != 0) return std::make_unique<LeaderWindow>(blueprint);
  return std::make_unique<HashWindow>(blueprint);
}

}  // namespace weft
