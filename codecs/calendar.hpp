#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "codecs/type.hpp"

namespace weft {

inline constexpr int64_t nanos_per_second = 1'000'000'000;
inline constexpr int64_t nanos_per_day = 86'400 * nanos_per_second;
inline constexpr int64_t nanos_per_month = 30 * nanos_per_day;

/// 0001-01-01 and 9999-12-31, in days since 1970-01-01.
inline constexpr int32_t first_day = -719'162;
inline constexpr int32_t last_day = 2'932'896;

/// The length of one step of a DATE, TIME or TIMESTAMP.
inline int64_t nanos_per_tick(Type type) {
  return type.id == TypeId::date ? nanos_per_day
                                 : static_cast<int64_t>(power_of_ten(9 - type.scale));
}

inline int64_t ticks_per_day(Type type) { return nanos_per_day / nanos_per_tick(type); }

/// Division that rounds down, by a positive number.
template <class T>
constexpr T floor_div(T value, std::type_identity_t<T> divisor) {
  return value / divisor - (value % divisor < 0);
}

template <class T>
constexpr T floor_mod(T value, std::type_identity_t<T> divisor) {
  const T rest = value % divisor;
  return rest < 0 ? rest + divisor : rest;
}

/// Division that rounds halves away from zero, by a positive number.
template <class T>
constexpr T round_div(T value, std::type_identity_t<T> divisor) {
  const T rest = value % divisor;
  const T half = divisor - divisor / 2;
  return value / divisor + (rest >= half) - (rest <= -half);
}

struct CivilDate {
  int year;
  int month;
  int day;
};

CivilDate civil_date(int64_t days);
/// Days since 1970-01-01, or nothing if the calendar has no such date.
std::optional<int32_t> days_of(CivilDate date);
/// The same day of a later month, or the last day of that month if it is shorter.
std::optional<int32_t> add_months(int64_t days, int64_t months);

/// Months and nanoseconds. Packed, the whole span (at 30 days a month) lies above the months, so
/// that packed intervals sort, add and scale as plain integers.
struct Interval {
  /// Some 20 million years. The months of any sum of two then still fit their 32 bits.
  static constexpr Int128 greatest_bits = Int128{1} << 111;
  static constexpr Int128 one_nano = Int128{1} << 32;

  int32_t months = 0;
  Int128 nanos = 0;

  static Interval unpack(Int128 bits) {
    const auto months = static_cast<int32_t>(bits);
    return {months, span_of(bits) - Int128{months} * nanos_per_month};
  }
  /// Intervals are equal if their spans are, as are one month and 30 days.
  static Int128 span_of(Int128 bits) { return (bits - static_cast<int32_t>(bits)) >> 32; }

  Int128 pack() const { return (nanos + Int128{months} * nanos_per_month) * one_nano + months; }
};

/// The length of a unit such as "ms", "hour" or "Years".
std::optional<Interval> time_unit(std::string_view name);

}  // namespace weft
