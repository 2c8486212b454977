#include <algorithm>
#include <array>

#include "codecs/errors.hpp"
#include "codecs/memory_purpose.hpp"
#include "codecs/wire_types.hpp"
#include "dataflow/exec/join_output.hpp"
#include "dataflow/exec/key_table.hpp"
#include "dataflow/exec/key_walker.hpp"
#include "dataflow/exec/range_search.hpp"
#include "dataflow/exec/sort_order.hpp"
#include "dataflow/function/frames.hpp"

namespace weft {
namespace {

/// Sorts frames that go back, so that the aggregates can slide. Gives where each has gone, if any
/// has.
std::optional<Buffer<int32_t>> put_in_order(Spans& frames, const Cancellation& cancellation) {
  if (std::ranges::is_sorted(frames.begin) && std::ranges::is_sorted(frames.end))
    return std::nullopt;
  const size_t count = frames.begin.size();
  // An empty frame, as of a NULL bound, would make the others' ends go back.
  for (size_t i = 0; i < count; ++i) {
    if (frames.begin[i] == frames.end[i]) frames.begin[i] = frames.end[i] = 0;
  }
  const auto order =
      sort_order(std::array{SortKey{view_of(frames.begin)}, SortKey{view_of(frames.end)}}, count,
                 cancellation);
  if (!order) return std::nullopt;
  Spans sorted{Buffer<int32_t>(count), Buffer<int32_t>(count)};
  Buffer<int32_t> places(count);
  for (size_t i = 0; i < count; ++i) {
    sorted.begin[i] = frames.begin[(*order)[i]];
    sorted.end[i] = frames.end[(*order)[i]];
    places[(*order)[i]] = static_cast<int32_t>(i);
  }
  frames = std::move(sorted);
  return places;
}

/// As-of and window joins of two children that ascend in their keys. It needs no table, holds only
/// a few keys at a time, and keeps the order of the first child.
class MergeJoin final : public Operator {
 public:
  explicit MergeJoin(Blueprint& blueprint)
      : Operator(blueprint),
        plan_(blueprint.plan.getMergeJoin()),
        range_(plan_.getRange(), group_),
        arguments_(plan_.getArguments()),
        keep_(read_numbers(plan_.getKeep())) {}

  std::optional<Batch> next() override {
    if (!output_.done()) return output_.next();
    if (!walker_)
      walker_.emplace(std::vector{&child(0), &child(1)}, plan_.getKeyCount(), group_.cancellation);
    if (walker_->done()) return std::nullopt;
    const MemoryPurpose purpose([this] { return "the join of " + walker_->largest_key(); });
    const std::optional<KeyRuns> keys = walker_->step();
    if (keys && keys->rows[0].rows != 0) output_ = Slicer(join(*keys));
    return Batch{};
  }

 private:
  Batch join(const KeyRuns& keys) {
    const Batch& left = keys.rows[0];
    const Batch& right = keys.rows[1];
    const Vector values = range_.values_of(right);
    const std::vector<SharedValues> runs = runs_of(keys, values);
    if (!plan_.getAggregates()) {
      return join_one_to_one(keep_, left, right, range_.nearest(values, left, runs),
                             plan_.getKeepsUnmatched());
    }
    Batch all = left;
    add_aggregates(all, right, range_.find(values, left, runs));
    return all.pick(keep_);
  }

  std::vector<SharedValues> runs_of(const KeyRuns& keys, const Vector& values) const {
    std::vector<SharedValues> runs(keys.keys.rows);
    for (size_t key = 0; key < runs.size(); ++key) {
      SharedValues& run = runs[key] = {keys.starts[0][key], keys.starts[0][key + 1],
                                       keys.starts[1][key], keys.starts[1][key + 1]};
      while (run.end != run.begin && values.is_null(run.end - 1)) --run.end;
    }
    for (uint32_t k = 0; k < plan_.getKeyCount(); ++k) {
      const Vector& column = keys.keys.columns[k];
      if (!column.valid || plan_.getNullsMatch()[k]) continue;
      for (size_t key = 0; key < runs.size(); ++key) {
        if (column.is_null(key)) runs[key].end = runs[key].begin;
      }
    }
    return runs;
  }

  void add_aggregates(Batch& to, const Batch& rows, Spans frames) {
    const std::optional<Buffer<int32_t>> places = put_in_order(frames, group_.cancellation);
    const std::vector<Vector> all = arguments_.evaluate(rows, group_);
    size_t first = 0;
    for (const auto call : plan_.getCalls()) {
      const auto arguments = std::span(all).subspan(first, call.getArguments().size());
      first += arguments.size();
      Buffer<int32_t> distinct(call.getDistinct() ? rows.rows : 0);
      if (!distinct.empty()) KeyTable().insert(arguments, rows.rows, distinct.data());
      const Vector results = located(read_location(call.getLocation()), [&] {
        return aggregate_frames(view(call.getFunction()), arguments, frames.begin, frames.end,
                                distinct);
      });
      to.columns.push_back(places ? take(results, *places) : results);
    }
  }

  void clear() override {
    walker_.reset();
    output_ = {};
  }

  wire::Operator::MergeJoin::Reader plan_;
  RangeSearch range_;
  Evaluator arguments_;
  std::vector<uint32_t> keep_;
  std::optional<KeyWalker> walker_;
  Slicer output_;
};

}  // namespace

OperatorPtr make_merge_join(Blueprint& blueprint) { return std::make_unique<MergeJoin>(blueprint); }

}  // namespace weft
