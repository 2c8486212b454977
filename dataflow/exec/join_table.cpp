#include "dataflow/exec/join_table.hpp"

#include <algorithm>
#include <array>

#include "codecs/errors.hpp"
#include "codecs/limits.hpp"
#include "dataflow/exec/selection.hpp"
#include "dataflow/exec/sort_order.hpp"

namespace weft {
namespace {

/// Drops the rows that a NULL keeps from matching. Gives the rest, unless that is all of them.
std::optional<Buffer<int32_t>> drop_nulls(Batch& rows, const std::vector<bool>& nulls_match) {
  Vector present;
  for (size_t k = 0; k < rows.columns.size(); ++k) {
    if (!rows.columns[k].valid || (k < nulls_match.size() && nulls_match[k])) continue;
    const Vector column = rows.columns[k].flat();
    present = present.valid ? with_nulls_of(present, column) : column;
  }
  if (!present.valid) return std::nullopt;
  const Selection kept({types::boolean, false, rows.rows, present.valid});
  if (kept.size() == rows.rows) return std::nullopt;
  rows = kept.apply(rows);
  return kept.rows();
}

}  // namespace

JoinTable::JoinTable(Batch columns, const std::vector<bool>& nulls_match,
                     const Cancellation& cancellation) {
  if (columns.rows > limits::rows_held)
    throw error(ErrorKind::resources, "a join passes the limit of {} rows", limits::rows_held);
  std::optional<Buffer<int32_t>> kept = drop_nulls(columns, nulls_match);
  Buffer<int32_t> ids(columns.rows);
  keys.insert(std::span(columns.columns).first(nulls_match.size()), columns.rows, ids.data());
  values.assign(columns.columns.begin() + std::ssize(nulls_match), columns.columns.end());
  is_unique = keys.size() == columns.rows;
  if (is_unique) {
    if (columns.rows != 0) sorted_ = std::move(kept);
    return;
  }
  buckets_ = Buckets(ids, keys.size());
  if (!values.empty()) {
    sorted_ =
        sort_order(std::array{SortKey{vector_of(types::int32, std::move(ids))}, SortKey{values[0]}},
                   columns.rows, cancellation);
    for (Vector& value : values) value = sorted_ ? take(value, *sorted_) : value;
  }
  if (!kept) return;
  Buffer<int32_t> original(columns.rows);
  std::ranges::transform(rows(), original.begin(), [&](int32_t row) { return (*kept)[row]; });
  sorted_ = std::move(original);
}

void JoinTable::ids_to_rows(std::span<int32_t> ids) const {
  if (!sorted_) return;
  for (int32_t& id : ids) id = (*sorted_)[std::max(id, 0)] | (id >> 31);
}

}  // namespace weft
