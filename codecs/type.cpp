#include "codecs/type.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include "codecs/calendar.hpp"
#include "codecs/errors.hpp"
#include "codecs/names.hpp"
#include "codecs/nested_type.hpp"

namespace weft {
namespace {

struct Traits {
  std::string_view name;
  Family family;
  Layout layout;
};

/// In the order of `TypeId`.
constexpr std::array<Traits, 18> traits{{
    {"NULL", Family::null, Layout::i32},
    {"BOOL", Family::boolean, Layout::u8},
    {"TINYINT", Family::integer, Layout::i32},
    {"SHORT", Family::integer, Layout::i32},
    {"INT", Family::integer, Layout::i32},
    {"LONG", Family::integer, Layout::i64},
    {"FLOAT", Family::floating, Layout::f64},
    {"DOUBLE", Family::floating, Layout::f64},
    {"DECIMAL", Family::decimal, Layout::i64},
    {"STRING", Family::text, Layout::coded},
    {"SYMBOL", Family::text, Layout::coded},
    {"BLOB", Family::blob, Layout::coded},
    {"DATE", Family::date, Layout::i32},
    {"TIME", Family::time, Layout::i64},
    {"TIMESTAMP", Family::timestamp, Layout::i64},
    {"TIMESTAMPTZ", Family::timestamp, Layout::i64},
    {"INTERVAL", Family::interval, Layout::i128},
    {"NESTED", Family::nested, Layout::coded},
}};

const Traits& traits_of(Type type) { return traits[static_cast<size_t>(type.id)]; }

struct Spelling {
  std::string_view name;
  Type type;
};

constexpr auto spellings = std::to_array<Spelling>({
    {"BOOL", types::boolean},
    {"BOOLEAN", types::boolean},
    {"TINYINT", types::int8},
    {"INT1", types::int8},
    {"SHORT", types::int16},
    {"SMALLINT", types::int16},
    {"INT2", types::int16},
    {"INT", types::int32},
    {"INTEGER", types::int32},
    {"INT4", types::int32},
    {"LONG", types::int64},
    {"BIGINT", types::int64},
    {"INT8", types::int64},
    {"FLOAT", types::float32},
    {"REAL", types::float32},
    {"FLOAT4", types::float32},
    {"DOUBLE", types::float64},
    {"FLOAT8", types::float64},
    {"DECIMAL", types::decimal(18, 3)},
    {"NUMERIC", types::decimal(18, 3)},
    {"STRING", types::string},
    {"VARCHAR", types::string},
    {"TEXT", types::string},
    {"CHAR", types::string},
    {"SYMBOL", types::symbol},
    {"BLOB", types::blob},
    {"BYTEA", types::blob},
    {"BINARY", types::blob},
    {"VARBINARY", types::blob},
    {"DATE", types::date},
    {"TIME", types::time()},
    {"TIME_NS", types::time()},
    {"TIMESTAMP", types::timestamp()},
    {"DATETIME", types::timestamp()},
    {"TIMESTAMP_S", types::timestamp(0)},
    {"TIMESTAMP_MS", types::timestamp(3)},
    {"TIMESTAMP_NS", types::timestamp(9)},
    {"TIMESTAMPTZ", types::timestamptz},
    {"INTERVAL", types::interval},
});

Type with_arguments(Type type, std::span<const int> arguments) {
  const auto digits = [&](size_t i) { return std::clamp(arguments[i], 0, 255); };
  if (type.id == TypeId::decimal && arguments.size() <= 2) {
    type = types::decimal(digits(0), arguments.size() == 2 ? digits(1) : 0);
    if (type.is_well_formed()) return type;
    throw error(ErrorKind::usage, "DECIMAL(p, s) needs p from 1 to 38 and s from 0 to p");
  }
  if ((type.id == TypeId::time || type.id == TypeId::timestamp) && arguments.size() == 1) {
    type.scale = static_cast<uint8_t>(digits(0));
    if (type.is_well_formed()) return type;
    throw error(ErrorKind::usage, "the precision of a time must be 0, 3, 6 or 9");
  }
  // As in DuckDB, the length in VARCHAR(n) limits nothing.
  if (type.id == TypeId::string && arguments.size() == 1) return type;
  throw error(ErrorKind::usage, "{} does not take these arguments", traits_of(type).name);
}

template <class T>
constexpr ValueRange range_of{std::numeric_limits<T>::min(), std::numeric_limits<T>::max()};

}  // namespace

Family Type::family() const { return traits_of(*this).family; }

Layout Type::layout() const {
  if (id == TypeId::decimal && precision > 18) return Layout::i128;
  if (id == TypeId::time && scale <= 3) return Layout::i32;
  return traits_of(*this).layout;
}

size_t Type::width_bytes() const {
  return visit_bits(layout(), [](auto value) { return sizeof(value); });
}

std::string Type::name() const {
  if (id == TypeId::nested) return shape_name(*this);
  const std::string_view base = traits_of(*this).name;
  if (id == TypeId::decimal) return fmt::format("{}({}, {})", base, precision, scale);
  const bool plain = scale == (id == TypeId::time ? 9 : is(Family::timestamp) ? 6 : 0);
  return plain ? std::string(base) : fmt::format("{}({})", base, scale);
}

bool Type::is_well_formed() const {
  if (static_cast<size_t>(id) >= traits.size()) return false;
  if (id == TypeId::decimal) {
    return precision >= 1 && precision <= types::max_decimal_digits && scale <= precision;
  }
  if (is(Family::time) || is(Family::timestamp)) return scale <= 9 && scale % 3 == 0;
  return precision == 0 && scale == 0;
}

Type type_named(std::string_view name, std::span<const int> arguments) {
  for (const Spelling& spelling : spellings) {
    if (!same_name(spelling.name, name)) continue;
    return arguments.empty() ? spelling.type : with_arguments(spelling.type, arguments);
  }
  std::vector<std::string> known;
  known.reserve(spellings.size());
  for (const Spelling& spelling : spellings) known.emplace_back(spelling.name);
  throw error(ErrorKind::usage, "unknown type {}", name).with_remedy(suggest(name, known));
}

ValueRange value_range(Type type) {
  switch (type.id) {
    case TypeId::boolean: return {0, 1};
    case TypeId::int8: return range_of<int8_t>;
    case TypeId::int16: return range_of<int16_t>;
    case TypeId::int64: return range_of<int64_t>;
    case TypeId::decimal:
      return {1 - power_of_ten(type.precision), power_of_ten(type.precision) - 1};
    case TypeId::date: return {first_day, last_day};
    case TypeId::time: return {0, ticks_per_day(type)};  // 24:00:00 is the end of a day.
    case TypeId::timestamp:
    case TypeId::timestamptz:
      return {std::max(range_of<int64_t>.least, Int128{first_day} * ticks_per_day(type)),
              std::min(range_of<int64_t>.greatest, Int128{last_day + 1} * ticks_per_day(type) - 1)};
    case TypeId::interval: return {-Interval::greatest_bits, Interval::greatest_bits};
    default: return range_of<int32_t>;
  }
}

Int128 power_of_ten(int exponent) {
  static constexpr auto powers = [] {
    std::array<Int128, types::max_decimal_digits + 1> table{1};
    for (size_t i = 1; i < table.size(); ++i) table[i] = table[i - 1] * 10;
    return table;
  }();
  return powers[exponent];
}

std::optional<size_t> find_field(const Schema& schema, std::string_view name) {
  for (size_t i = 0; i < schema.size(); ++i) {
    if (same_name(schema[i].name, name)) return i;
  }
  return std::nullopt;
}

std::vector<std::string> field_names(const Schema& schema) {
  std::vector<std::string> names;
  names.reserve(schema.size());
  for (const Field& field : schema) names.push_back(field.name);
  return names;
}

}  // namespace weft
