#pragma once

#include <cstddef>

/// The limits that users are promised. Input past one is refused with an error that names it.
namespace weft::limits {

inline constexpr size_t statement_bytes = size_t{256} << 20;
inline constexpr size_t nesting = 1'000;
inline constexpr size_t columns = 10'000;
inline constexpr size_t inputs = 64;
inline constexpr size_t groups = size_t{1} << 20;
inline constexpr size_t scheme_levels = 3;
/// Operators in a plan, or terms in an expression, once functions and WITH are written out.
inline constexpr size_t plan_size = 1'000'000;
/// Rows that one sort, one build side of a join or one GROUP BY can hold.
inline constexpr size_t rows_held = (size_t{1} << 31) - 2;

}  // namespace weft::limits
