#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

namespace weft {

using Int128 = __int128_t;
using UInt128 = __uint128_t;

/// The numbers are stored. Add new types at the end.
enum class TypeId : uint8_t {
  null,  ///< The type of a bare NULL.
  boolean,
  int8,
  int16,
  int32,
  int64,
  float32,
  float64,
  decimal,
  string,
  symbol,
  blob,
  date,
  time,
  timestamp,
  timestamptz,
  interval,
  nested,  ///< A list, a struct or a map from a file.
};

/// Types whose equal values are the same key.
enum class Family : uint8_t {
  null,
  boolean,
  integer,
  floating,
  decimal,
  text,
  blob,
  date,
  time,
  timestamp,
  interval,
  nested,
};

/// How values lie in memory. Few layouts mean few kernels: TINYINT and SHORT are held as `i32`, and
/// FLOAT as the `f64` of the same value. `coded` is an `i32` that indexes a dictionary of bytes.
enum class Layout : uint8_t { u8, i32, i64, i128, f64, coded };

struct Type {
  TypeId id = TypeId::null;
  uint8_t precision = 0;  ///< All the digits of a DECIMAL.
  uint8_t scale = 0;      ///< Digits after the point, of a DECIMAL or of a time's seconds.
  uint32_t shape = 0;     ///< Stands, in this process, for what a nested type holds.

  bool operator==(const Type&) const = default;

  Family family() const;
  Layout layout() const;
  size_t width_bytes() const;
  /// As users write it, such as "TIME(3)".
  std::string name() const;
  /// Whether the precision and scale are ones that this type can have.
  bool is_well_formed() const;

  bool is(Family wanted) const { return family() == wanted; }
  bool is_number() const {
    return is(Family::integer) || is(Family::floating) || is(Family::decimal);
  }
  /// A DATE or a TIMESTAMP.
  bool is_instant() const { return is(Family::date) || is(Family::timestamp); }
};

namespace types {

inline constexpr int max_decimal_digits = 38;

inline constexpr Type null{TypeId::null};
inline constexpr Type boolean{TypeId::boolean};
inline constexpr Type int8{TypeId::int8};
inline constexpr Type int16{TypeId::int16};
inline constexpr Type int32{TypeId::int32};
inline constexpr Type int64{TypeId::int64};
inline constexpr Type float32{TypeId::float32};
inline constexpr Type float64{TypeId::float64};
inline constexpr Type string{TypeId::string};
inline constexpr Type symbol{TypeId::symbol};
inline constexpr Type blob{TypeId::blob};
inline constexpr Type date{TypeId::date};
inline constexpr Type timestamptz{TypeId::timestamptz, 0, 6};
inline constexpr Type interval{TypeId::interval};

constexpr Type decimal(int precision, int scale) {
  return {TypeId::decimal, static_cast<uint8_t>(precision), static_cast<uint8_t>(scale)};
}
constexpr Type time(int digits = 9) { return {TypeId::time, 0, static_cast<uint8_t>(digits)}; }
constexpr Type timestamp(int digits = 6) {
  return {TypeId::timestamp, 0, static_cast<uint8_t>(digits)};
}

}  // namespace types

/// The type that `name(arguments)` spells in SQL. Throws `ErrorKind::usage` if there is none.
Type type_named(std::string_view name, std::span<const int> arguments);

struct ValueRange {
  Int128 least;
  Int128 greatest;

  bool holds(Int128 value) const { return value >= least && value <= greatest; }
};

/// The values of a type that is held as an integer. Dates run from the year 1 to 9999.
ValueRange value_range(Type type);

/// For exponents from 0 to 38.
Int128 power_of_ten(int exponent);

struct Field {
  std::string name;
  Type type;

  bool operator==(const Field&) const = default;
};

using Schema = std::vector<Field>;

std::optional<size_t> find_field(const Schema& schema, std::string_view name);
std::vector<std::string> field_names(const Schema& schema);

/// Calls `work(T{})` with the integer type of a layout. An `f64` is seen as its bits, and `coded`
/// as its codes.
template <class Work>
decltype(auto) visit_bits(Layout layout, const Work& work) {
  switch (layout) {
    case Layout::u8: return work(uint8_t{});
    case Layout::i32:
    case Layout::coded: return work(int32_t{});
    case Layout::i128: return work(Int128{});
    default: return work(int64_t{});
  }
}

/// Like `visit_bits`, but an `f64` is a `double`.
template <class Work>
decltype(auto) visit_values(Layout layout, const Work& work) {
  if (layout == Layout::f64) return work(double{});
  return visit_bits(layout, work);
}

/// The unsigned twin of an integer, in which arithmetic wraps.
template <class T>
using Unsigned =
    std::conditional_t<sizeof(T) == 16, UInt128,
                       std::conditional_t<sizeof(T) == 8, uint64_t,
                                          std::conditional_t<sizeof(T) == 4, uint32_t, uint8_t>>>;

}  // namespace weft
