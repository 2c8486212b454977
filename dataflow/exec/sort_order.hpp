#pragma once

#include <compare>
#include <optional>
#include <span>

#include "codecs/cancellation.hpp"
#include "codecs/vector.hpp"

namespace weft {

struct SortKey {
  Vector values;
  bool descending = false;
  bool nulls_first = false;
};

/// The rows in the order of their keys, or nothing if they are in it already. Ties keep their
/// order. Text sorts by its bytes, and NaN after every number.
std::optional<Buffer<int32_t>> sort_order(std::span<const SortKey> keys, size_t rows,
                                          const Cancellation& cancellation);

/// Two values of one type, in the order of `sort_order` with NULL last.
std::strong_ordering compare_values(const Vector& a, size_t i, const Vector& b, size_t j);
/// Two rows, whose keys have the same types and directions.
std::strong_ordering compare_rows(std::span<const SortKey> a, size_t i, std::span<const SortKey> b,
                                  size_t j);

}  // namespace weft
