#include "dataflow/exec/external_sort.hpp"

#include <algorithm>
#include <ranges>

#include "codecs/gather.hpp"
#include "codecs/limits.hpp"

namespace weft {
namespace {

/// What sorting needs for each row, besides the row.
constexpr size_t order_bytes = 16;

}  // namespace

void ExternalSort::add(Batch rows) {
  added_rows_ += rows.rows;
  added_bytes_ += rows.byte_count();
  held_.add(std::move(rows));
  if (held_.byte_count() + held_.rows() * order_bytes > holding_bytes(group_) ||
      held_.rows() > limits::rows_held / 2)
    spill_held();
}

std::optional<Batch> ExternalSort::next(size_t wanted) {
  if (held_.rows() != 0) file_ ? spill_held() : sort_held();
  return file_ ? next_merged() : next_held(wanted);
}

void ExternalSort::sort_held() {
  sorted_ = held_.take({});
  order_ = sort_order(keys_of_(sorted_), sorted_.rows, group_.cancellation);
  next_row_ = 0;
}

std::optional<Batch> ExternalSort::next_held(size_t wanted) {
  const size_t count = std::min(wanted, sorted_.rows - next_row_);
  if (count == 0) return std::nullopt;
  const size_t first = std::exchange(next_row_, next_row_ + count);
  if (!order_) return sorted_.slice(first, count);
  Batch rows{sorted_.columns, count};
  // The last rows then hold the only references, so each column is freed once it is copied.
  if (next_row_ == sorted_.rows) sorted_.columns.clear();
  for (Vector& column : rows.columns) {
    group_.cancellation.check();
    column = take(column, RowList(*order_).subspan(first, count));
  }
  return rows;
}

void ExternalSort::spill_held() {
  if (!file_) file_.emplace(group_);
  sort_held();
  Run& run = runs_.emplace_back();
  while (const std::optional<Batch> rows = next_held(batch_rows))
    run.unread.push_back(file_->write(*rows));
  sorted_ = {};
  order_.reset();
}

// Of the batches that are open, one ends first. It is merged with what precedes its end in the
// rest.
std::optional<Batch> ExternalSort::next_merged() {
  for (Run& run : runs_) {
    if (run.next_row != run.rows.rows || run.unread.empty()) continue;
    run.rows = file_->read(run.unread.front());
    run.unread.pop_front();
    run.keys = keys_of_(run.rows);
    run.next_row = 0;
  }
  std::erase_if(runs_, [](const Run& run) { return run.next_row == run.rows.rows; });
  if (runs_.empty()) return std::nullopt;

  const auto precedes_end = [](const Run& run, size_t row, const Run& other) {
    const auto order = compare_rows(run.keys, row, other.keys, other.rows.rows - 1);
    return std::is_neq(order) ? std::is_lt(order) : &run <= &other;
  };
  const Run& first_to_end = *std::ranges::min_element(
      runs_, [&](const Run& a, const Run& b) { return precedes_end(a, a.rows.rows - 1, b); });
  for (Run& run : runs_) {
    const auto left = std::views::iota(run.next_row, run.rows.rows);
    const auto is_due = [&](size_t row) { return precedes_end(run, row, first_to_end); };
    const size_t count = std::ranges::partition_point(left, is_due) - left.begin();
    held_.add(run.rows.slice(std::exchange(run.next_row, run.next_row + count), count));
  }
  sort_held();
  return next_held(SIZE_MAX);
}

}  // namespace weft
