#include <algorithm>
#include <numeric>

#include "codecs/gather.hpp"
#include "codecs/memory_purpose.hpp"
#include "codecs/names.hpp"
#include "dataflow/exec/evaluator.hpp"
#include "dataflow/exec/external_sort.hpp"
#include "dataflow/exec/selection.hpp"
#include "dataflow/function/logic.hpp"

namespace weft {
namespace {

/// A larger limit is served by sorting all the rows.
constexpr size_t most_top_rows = size_t{1} << 22;

class Sort : public Operator {
 public:
  explicit Sort(Blueprint& blueprint)
      : Operator(blueprint),
        plan_(blueprint.plan.getSort()),
        keys_(plan_.getKeys()),
        limit_(plan_.getLimit()) {}

 protected:
  std::vector<SortKey> keys_of(const Batch& rows) {
    std::vector<SortKey> keys;
    for (Vector& values : keys_.evaluate(rows, group_)) {
      const auto order = plan_.getOrders()[keys.size()];
      keys.push_back({std::move(values), order.getDescending(), order.getNullsFirst()});
    }
    return keys;
  }

  wire::Operator::Sort::Reader plan_;
  Evaluator keys_;
  size_t limit_;
};

class FullSort final : public Sort {
 public:
  using Sort::Sort;

  std::optional<Batch> next() override {
    if (!sort_) sort_.emplace(group_, [this](const Batch& rows) { return keys_of(rows); });
    const MemoryPurpose purpose([this] { return "the sort of " + counted(sort_->rows(), "row"); });
    if (!has_all_) {
      std::optional<Batch> rows = child().next();
      has_all_ = !rows;
      if (rows && rows->rows != 0) sort_->add(std::move(*rows));
      return Batch{};
    }
    if (merged_.done() && given_rows_ < limit_) {
      const Batch rows = sort_->next().value_or(Batch{});
      merged_ = Slicer(rows.slice(0, std::min(rows.rows, limit_ - given_rows_)));
      given_rows_ += rows.rows;
    }
    return merged_.next();
  }

 private:
  void clear() override {
    sort_.reset();
    merged_ = {};
    has_all_ = false;
    given_rows_ = 0;
  }

  std::optional<ExternalSort> sort_;
  Slicer merged_;
  bool has_all_ = false;
  size_t given_rows_ = 0;
};

/// ORDER BY with a limit. It holds little more than that many rows.
class TopRows final : public Sort {
 public:
  using Sort::Sort;

  std::optional<Batch> next() override {
    if (!sorted_) {
      std::optional<Batch> rows = child().next();
      const bool more = rows.has_value();
      if (more && rows->rows != 0)
        collected_.add(cutoff_ ? within_cutoff(*rows) : std::move(*rows));
      if (more && collected_.rows() / 2 < std::max(limit_, cutoff_ ? batch_rows / 2 : 1))
        return Batch{};
      sort();
      if (more) collected_.add(take(rows_, order_));
      sorted_ = !more;
      return Batch{};
    }
    const size_t count = std::min(batch_rows, order_.size() - next_row_);
    if (count == 0) return std::nullopt;
    return take(rows_, RowList(order_).subspan(std::exchange(next_row_, next_row_ + count), count));
  }

 private:
  void sort() {
    rows_ = collected_.take(types());
    const std::vector<SortKey> keys = keys_of(rows_);
    if (auto order = sort_order(keys, rows_.rows, group_.cancellation)) {
      order_ = std::move(*order);
    } else {
      order_.resize(rows_.rows);
      std::iota(order_.begin(), order_.end(), 0);
    }
    order_.resize(std::min(limit_, order_.size()));
    if (limit_ != 0 && order_.size() == limit_ && !keys[0].values.is_null(order_.back()))
      cutoff_ = keys[0].values.repeat(order_.back(), 1);
  }

  /// The rows that may yet be among the first.
  Batch within_cutoff(const Batch& rows) {
    const auto order = plan_.getOrders()[0];
    const std::array sides{keys_.evaluate(rows, group_)[0], cutoff_->repeat(0, rows.rows)};
    // A later row that ties in every key would sort after those that are held.
    const bool ties_lose = keys_.result_count() == 1;
    const char* test = order.getDescending() ? (ties_lose ? ">" : ">=") : (ties_lose ? "<" : "<=");
    const Vector passes = apply(*find_scalar_function(test), sides, types::boolean, rows.rows);
    return Selection(order.getNullsFirst() ? is_known_to_be(is_known_to_be(passes, false), false)
                                           : passes)
        .apply(rows);
  }

  void clear() override {
    collected_ = {};
    rows_ = {};
    order_ = Buffer<int32_t>();
    next_row_ = 0;
    sorted_ = false;
    cutoff_.reset();
  }

  Collector collected_;
  Batch rows_;
  Buffer<int32_t> order_;
  size_t next_row_ = 0;
  bool sorted_ = false;
  std::optional<Vector> cutoff_;  ///< The first key of the last row that a limit has kept.
};

}  // namespace

OperatorPtr make_sort(Blueprint& blueprint) {
  if (blueprint.plan.getSort().getLimit() > most_top_rows)
    return std::make_unique<FullSort>(blueprint);
  return std::make_unique<TopRows>(blueprint);
}

}  // namespace weft
