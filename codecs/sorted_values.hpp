#pragma once

#include "codecs/vector.hpp"

/// Looks keys up in a short, fixed list: the bounds of a RANGE, a LIST, or the right side of IN.
namespace weft {

/// The rows of `values` in ascending order, NULL last. Equal values keep their order.
Buffer<int32_t> ascending_rows(const Vector& values);

enum class Match : uint8_t { equal, last_not_above };

/// For each key, an INT: the row of `sorted` that matches it, or -1. A NULL key gives NULL.
/// `sorted` is flat, ascending and of the keys' type. A NULL in it matches nothing.
Vector search(const Vector& sorted, const Vector& keys, Match match);

}  // namespace weft
