#include "codecs/cast.hpp"

#include <cmath>

#include "codecs/calendar.hpp"
#include "codecs/errors.hpp"
#include "codecs/format_value.hpp"
#include "codecs/gather.hpp"
#include "codecs/parse_value.hpp"
#include "codecs/simd.hpp"

namespace weft {
namespace {

/// Fills a vector with `convert(row)`, which is called for each value and may give nothing.
template <class Out, class Convert>
Vector convert_rows(const Vector& in, Type to, const Convert& convert) {
  auto [result, out] = make_vector<Out>(to, in.size);
  uint8_t* valid = make_validity(result);
  for (size_t row = 0; row < in.size; ++row) {
    const auto value = in.is_null(row) ? std::nullopt : convert(row);
    valid[row] = value.has_value();
    out[row] = value ? static_cast<Out>(*value) : Out{};
  }
  if (!std::memchr(valid, 0, in.size)) result.valid = nullptr;
  return result;
}

/// Like `convert_rows`, for any type that is held as an integer. Checks its range.
template <class Convert>
Vector convert_to_integers(const Vector& in, Type to, bool must_be_exact, const Convert& convert) {
  const ValueRange range = value_range(to);
  return visit_bits(to.layout(), [&]<class Out>(Out) {
    return convert_rows<Out>(in, to, [&](size_t row) -> std::optional<Int128> {
      const std::optional<Parsed> parsed = convert(row);
      if (!parsed || !range.holds(parsed->value) || (must_be_exact && !parsed->exact)) return {};
      return parsed->value;
    });
  });
}

template <class Convert>
Vector convert_to_text(const Vector& in, Type to, const Convert& convert) {
  DictionaryBuilder words;
  Vector result = convert_rows<int32_t>(in, to, [&](size_t row) -> std::optional<int32_t> {
    const auto text = convert(row);
    return text ? std::optional(words.add(*text)) : std::nullopt;
  });
  result.dictionary = std::move(words).finish();
  return result;
}

Vector from_text(const Vector& in, Type to, bool exact) {
  if (to == types::blob) {
    return convert_to_text(in, to, [&](size_t row) { return parse_blob(in.text(row)); });
  }
  if (to == types::float64) {
    return convert_rows<double>(in, to, [&](size_t row) { return parse_double(in.text(row)); });
  }
  if (to == types::float32) {
    return convert_rows<double>(in, to, [&](size_t row) { return parse_float(in.text(row)); });
  }
  const Family family = to.family();
  return convert_to_integers(in, to, exact, [&](size_t row) -> std::optional<Parsed> {
    const auto whole = [](auto value) {
      return value ? std::optional(Parsed{*value}) : std::nullopt;
    };
    switch (family) {
      case Family::boolean: return whole(parse_boolean(in.text(row)));
      case Family::integer:
      case Family::decimal: return parse_scaled(in.text(row), to.scale);
      case Family::interval: return whole(parse_interval(in.text(row)));
      default: return parse_temporal(in.text(row), to);
    }
  });
}

Vector from_floating(const Vector& in, Type to, bool exact) {
  const auto* values = in.data<double>();
  if (to == types::float64) return in.as(to);
  if (to == types::float32) {
    return convert_rows<double>(in, to, [&](size_t row) -> std::optional<float> {
      const auto narrow = static_cast<float>(values[row]);
      return std::isinf(narrow) && !std::isinf(values[row]) ? std::nullopt : std::optional(narrow);
    });
  }
  const auto factor = static_cast<double>(power_of_ten(to.scale));
  return convert_to_integers(in, to, exact, [&](size_t row) -> std::optional<Parsed> {
    const double value = values[row];
    if (to == types::boolean) return Parsed{value != 0, value == 0 || value == 1};
    // As in DuckDB, an integer takes the even neighbour of a half, and a DECIMAL the outer one.
    const double whole =
        to.is(Family::decimal) ? std::round(value * factor) : std::nearbyint(value);
    if (std::abs(whole) < 0x1p63) return Parsed{static_cast<int64_t>(whole), whole == value};
    if (std::abs(whole) < 0x1p127) return Parsed{static_cast<Int128>(whole), whole == value};
    return std::nullopt;
  });
}

template <class In>
Vector to_floating(const Vector& in, Type to, CastMode mode) {
  const In* values = in.data<In>();
  const bool narrow = to == types::float32;
  const auto factor = static_cast<double>(power_of_ten(in.type.scale));
  auto [result, out] = make_vector<double>(to, in.size);
  if (narrow || factor != 1) {
    simd::for_each(in.size, [=, out = out](size_t row) {
      const double value = static_cast<double>(values[row]) / factor;
      out[row] = narrow ? static_cast<float>(value) : value;
    });
  } else {
    simd::for_each(in.size,
                   [=, out = out](size_t row) { out[row] = static_cast<double>(values[row]); });
  }
  result.valid = in.valid;
  // The division is correctly rounded only while both of its sides are exact.
  const int exact_digits = narrow ? 7 : 15;
  const Int128 exact_below = power_of_ten(exact_digits);
  for (size_t row = 0; in.type.scale > 0 && in.type.precision > exact_digits && row < in.size;
       ++row) {
    const bool small = values[row] < exact_below && values[row] > -exact_below;
    if (in.is_null(row) || (small && in.type.scale <= 22)) continue;
    const std::string text = value_text(in, row);
    out[row] = narrow ? parse_float(text).value_or(0) : parse_double(text).value_or(0);
  }
  if (mode != CastMode::storing || !in.type.is(Family::integer)) return result;
  return convert_rows<double>(in, to, [&, out = out](size_t row) {
    return static_cast<Int128>(out[row]) == values[row] ? std::optional(out[row]) : std::nullopt;
  });
}

/// How many of the smallest steps of its kind make one step of `type`.
Int128 step_of(Type type, int decimal_scale) {
  if (type.is_instant() || type.is(Family::time)) return nanos_per_tick(type);
  return power_of_ten(decimal_scale - type.scale);
}

/// The fast case: a multiplication under which every value, even one below a NULL, fits.
template <class In, class Out>
std::optional<Vector> scale_up(const Vector& in, Type to, Int128 factor) {
  const In* values = in.data<In>();
  const ValueRange range = value_range(to);
  const ValueRange fitting{range.least / factor, range.greatest / factor};
  const ValueRange possible = value_range(in.type);
  if (!fitting.holds(possible.least) || !fitting.holds(possible.greatest)) {
    const auto [least, greatest] = simd::extremes(values, in.size);
    if (!fitting.holds(least) || !fitting.holds(greatest)) return std::nullopt;
  }
  if (std::is_same_v<In, Out> && factor == 1) return in.as(to);
  auto [result, out] = make_vector<Out>(to, in.size);
  simd::for_each(in.size, [values, out = out, by = static_cast<Unsigned<Out>>(factor)](size_t row) {
    out[row] = static_cast<Out>(static_cast<Unsigned<Out>>(values[row]) * by);
  });
  result.valid = in.valid;
  return result;
}

/// Between types that count in steps: booleans, integers, decimals, dates and times.
Vector rescale(const Vector& in, Type to, bool exact) {
  const int finer_scale = std::max(in.type.scale, to.scale);
  const Int128 from_step = step_of(in.type, finer_scale);
  const Int128 to_step = step_of(to, finer_scale);
  const bool takes_clock = to.is(Family::time) && in.type.is_instant();
  const Int128 up = std::max<Int128>(from_step / to_step, 1);
  const Int128 down = std::max<Int128>(to_step / from_step, 1);
  if (down == 1 && !takes_clock && to != types::boolean) {
    const auto scaled = visit_bits(in.type.layout(), [&]<class In>(In) {
      return visit_bits(to.layout(), [&]<class Out>(Out) { return scale_up<In, Out>(in, to, up); });
    });
    if (scaled) return *scaled;
  }
  const bool rounds = !to.is(Family::date) && !to.is(Family::time);
  const int64_t day = takes_clock ? ticks_per_day(in.type) : 0;
  return convert_to_integers(in, to, exact, [&](size_t row) -> std::optional<Parsed> {
    Int128 value = in.integer(row);
    if (to == types::boolean) return Parsed{value != 0, value == 0 || value == down};
    const bool drops_date = takes_clock && (value < 0 || value >= day);
    if (takes_clock) value = floor_mod(static_cast<int64_t>(value), day);
    if (__builtin_mul_overflow(value, up, &value)) return std::nullopt;
    const auto divide = [&]<class T>(T number, T divisor) {
      return Parsed{rounds ? round_div(number, divisor) : floor_div(number, divisor),
                    number % divisor == 0 && !drops_date};
    };
    const bool small = value == static_cast<int64_t>(value) && down <= INT64_MAX;
    return small ? divide(static_cast<int64_t>(value), static_cast<int64_t>(down))
                 : divide(value, down);
  });
}

Vector convert(const Vector& in, Type to, CastMode mode) {
  const bool exact = mode == CastMode::storing && !to.is(Family::decimal);
  if (in.type.is(Family::text)) {
    if (to.is(Family::text)) return in.as(to);
    return map_text(in, [&](const Vector& text) { return from_text(text, to, exact); });
  }
  if (in.type.is(Family::nested)) return with_nulls_of(entries_of(value_texts(in), to), in);
  if (to.is(Family::text)) {
    return convert_to_text(in, to, [&](size_t row) { return std::optional(value_text(in, row)); });
  }
  if (in.type.is(Family::floating)) return from_floating(in, to, exact);
  if (!to.is(Family::floating)) return rescale(in, to, exact);
  return visit_bits(in.type.layout(), [&]<class In>(In) { return to_floating<In>(in, to, mode); });
}

}  // namespace

bool can_cast(Type from, Type to) {
  const auto counts = [](Type type) { return type.is_number() || type == types::boolean; };
  if (to.is(Family::nested)) return from == types::null || from == to;
  return from == types::null || from.family() == to.family() ||
         (from.is(Family::text) && to != types::null) || to.is(Family::text) ||
         (counts(from) && counts(to)) || (from.is_instant() && to.is_instant()) ||
         (from.is(Family::timestamp) && to.is(Family::time));
}

Vector try_cast(const Vector& vector, Type to, CastMode mode) {
  if (vector.type == to) return vector;
  if (vector.type == types::null || vector.size == 0 || to.is(Family::nested))
    return null_constant(to, vector.size);
  if (!vector.constant) return convert(vector, to, mode);
  return convert(vector.slice(0, 1).flat(), to, mode).repeat(0, vector.size);
}

std::optional<size_t> first_lost_row(const Vector& before, const Vector& after) {
  if (!after.valid || after.valid == before.valid) return std::nullopt;
  for (size_t row = 0; row < after.size; ++row) {
    if (after.is_null(row) && !before.is_null(row)) return row;
  }
  return std::nullopt;
}

Error cast_failure(const Vector& vector, size_t row, Type to) {
  const std::string value = value_literal(vector, row);
  if (!try_cast(vector.repeat(row, 1), to, CastMode::rounding).is_null()) {
    return error(ErrorKind::data, "{} would lose digits as {}", value, to.name())
        .with_remedy("use a type that holds them, or CAST the value to round it");
  }
  if (!vector.type.is(Family::text) || (to.is_number() && parse_double(vector.text(row))) ||
      (to.is_instant() && parse_temporal(vector.text(row), to))) {
    return error(ErrorKind::data, "{} is out of range for {} (overflow)", value, to.name());
  }
  const char* form = to.is(Family::date)        ? "write a date year first, as in 2026-01-31"
                     : to.is(Family::time)      ? "write a time as in 09:30:00.250"
                     : to.is(Family::timestamp) ? "write it year first, as in 2026-01-31 09:30:00"
                     : to.is(Family::interval)  ? "write an interval as in '1 day 30 minutes'"
                                                : "";
  return error(ErrorKind::data, "cannot convert {} to {}", value, to.name()).with_remedy(form);
}

Vector cast(const Vector& vector, Type to, CastMode mode) {
  if (!can_cast(vector.type, to)) {
    throw error(ErrorKind::usage, "cannot convert {} to {}", vector.type.name(), to.name());
  }
  Vector result = try_cast(vector, to, mode);
  if (const auto row = first_lost_row(vector, result)) throw cast_failure(vector, *row, to);
  return result;
}

}  // namespace weft
