#include "dataflow/exec/bands.hpp"

#include <algorithm>
#include <ranges>

#include "codecs/canonical_key.hpp"

namespace weft {

size_t rows_below(const Vector& column, const std::string& bound) {
  const auto is_below = [&](size_t row) { return encode_key(column, row) < bound; };
  if (is_below(column.size - 1)) return column.size;
  return *std::ranges::partition_point(std::views::iota(size_t{0}, column.size), is_below);
}

Batch split_off(Batch& batch, size_t count) {
  if (count == batch.rows) return std::exchange(batch, {});
  Batch head = batch.slice(0, count);
  batch = batch.slice(count, batch.rows - count);
  return head;
}

std::optional<Batch> split_before_last_key(Batch& batch, uint32_t key_column) {
  const Vector& key = batch.columns.at(key_column);
  const size_t below = rows_below(key, encode_key(key, key.size - 1));
  return below == 0 ? std::nullopt : std::optional(split_off(batch, below));
}

}  // namespace weft
