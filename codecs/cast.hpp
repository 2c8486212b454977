#pragma once

#include <optional>

#include <weft/error.hpp>

#include "codecs/vector.hpp"

namespace weft {

enum class CastMode : uint8_t {
  rounding,  ///< CAST: digits that do not fit are dropped.
  storing,   ///< A write: a DECIMAL or a float rounds, but a time or an integer keeps every digit.
};

bool can_cast(Type from, Type to);

/// Converts each value, with NULL for one that does not convert. The types must pass `can_cast`.
Vector try_cast(const Vector& vector, Type to, CastMode mode);

/// The first row that has a value in `before` and none in `after`.
std::optional<size_t> first_lost_row(const Vector& before, const Vector& after);

/// Says why the value at `row` does not convert.
Error cast_failure(const Vector& vector, size_t row, Type to);

/// Throws `ErrorKind::data` for the first value that does not convert, and `ErrorKind::usage` if
/// the types never do.
Vector cast(const Vector& vector, Type to, CastMode mode);

}  // namespace weft
