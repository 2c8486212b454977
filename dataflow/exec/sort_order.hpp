#pragma once

#include <optional>
#include <span>

#include "codecs/vector.hpp"
#include "dataflow/exec/cancellation.hpp"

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

}  // namespace weft
