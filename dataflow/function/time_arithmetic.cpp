#include "dataflow/function/time_arithmetic.hpp"

#include <algorithm>
#include <cmath>

#include "codecs/calendar.hpp"
#include "codecs/cast.hpp"
#include "codecs/errors.hpp"
#include "dataflow/function/kernel.hpp"

namespace weft {
namespace {

bool is_moment(Type type) { return type.is_instant() || type.is(Family::time); }

/// Bare text or NULL beside a time is an interval if it reads as one, and else a time too.
Argument settled(const Argument& given, Type other, std::string_view name) {
  if (given.type != types::null && !given.is_text_literal()) return given;
  if (name == "*" || name == "/") {
    const auto number = given.literal ? number_literal(given.constant->text()) : std::nullopt;
    return {other != types::interval ? types::interval : number ? number->type : types::float64};
  }
  if (!given.literal) return {types::interval};
  if (other == types::interval &&
      !try_cast(*given.constant, types::timestamp(), CastMode::rounding).is_null()) {
    return {text_literal(*given.constant, types::timestamp()).type};
  }
  if (other == types::date && number_literal(given.constant->text())) return {types::int32};
  const bool is_clock = name == "-" && other.is(Family::time) &&
                        !try_cast(*given.constant, other, CastMode::rounding).is_null();
  const bool is_interval =
      !try_cast(*given.constant, types::interval, CastMode::rounding).is_null();
  return is_interval && !is_clock
             ? Argument{types::interval}
             : Argument{text_literal(*given.constant, other).type, given.constant, true};
}

Vector difference(const Call& call) {
  Vector ticks = add_checked({call.name, call.args, types::int64, call.rows}, as_long(call.args[0]),
                             as_long(call.args[1]), -1);
  if (call.result == types::int64) return ticks;
  // At most 2^30 nanoseconds above 32 bits of months, so one 64-bit factor does it.
  const auto factor = static_cast<int64_t>(nanos_per_tick(call.args[0].type) * Interval::one_nano);
  return map_values<Int128, int64_t>(types::interval, ticks,
                                     [factor](int64_t count) { return Int128{count} * factor; });
}

/// A constant step of no months, which is by far the usual case, in vector instructions.
std::optional<Vector> shift_by_constant(const Call& call, const Vector& moment, const Vector& step,
                                        int sign) {
  if (!step.constant || step.is_null()) return std::nullopt;
  const Interval interval = Interval::unpack(step.integer() * sign);
  const int64_t tick = nanos_per_tick(call.result);
  const int64_t day = ticks_per_day(call.result);
  if (interval.months != 0 || interval.nanos % tick != 0 ||
      !value_range(types::int64).holds(interval.nanos / tick))
    return std::nullopt;
  if (!call.result.is(Family::time))
    return add_checked(call, moment,
                       integer_constant(call.result, interval.nanos / tick).repeat(0, moment.size),
                       1);
  const auto forward = static_cast<int64_t>(floor_mod<Int128>(interval.nanos / tick, day));
  const auto shift = [&]<class T>(T) {
    return map_values<T, T>(
        call.result, moment,
        [by = static_cast<Unsigned<T>>(forward), wrap = static_cast<Unsigned<T>>(day)](T value) {
          const Unsigned<T> later = static_cast<Unsigned<T>>(value) + by;
          return later >= wrap ? later - wrap : later;
        });
  };
  return call.result.layout() == Layout::i32 ? shift(int32_t{}) : shift(int64_t{});
}

Vector shift(const Call& call, const Vector& moment, const Vector& step, int sign) {
  if (auto shifted = shift_by_constant(call, moment, step, sign)) return std::move(*shifted);
  const int64_t tick = nanos_per_tick(call.result);
  const int64_t day = ticks_per_day(call.result);
  const Vector ticks = as_long(moment);
  const bool is_clock = call.result.is(Family::time);
  std::optional<Int128> last_bits;
  Interval interval;
  Int128 step_ticks = 0;
  return map_rows(call, [&](size_t row) -> std::optional<Int128> {
    if (const Int128 bits = step.at<Int128>(row) * sign; bits != last_bits) {
      last_bits = bits;
      interval = Interval::unpack(bits);
      step_ticks = interval.nanos / tick;
      if (step_ticks * tick != interval.nanos) {
        throw error(ErrorKind::data, "the interval is finer than {}", call.result.name())
            .with_remedy("CAST the time stamp to TIMESTAMP(9)");
      }
    }
    const auto start = ticks.at<int64_t>(row);
    if (is_clock) return floor_mod<Int128>(start + step_ticks, day);
    if (interval.months == 0) return start + step_ticks;
    const auto date = add_months(floor_div(start, day), interval.months);
    if (!date) return std::nullopt;
    return Int128{*date} * day + floor_mod(start, day) + step_ticks;
  });
}

Vector scale(const Call& call, const Vector& interval, const Vector& factor) {
  return map_rows(call, [&](size_t row) -> std::optional<Int128> {
    if (Int128 product = 0; factor.type == types::int64) {
      if (__builtin_mul_overflow(interval.at<Int128>(row), factor.at<int64_t>(row), &product))
        return std::nullopt;
      return product;
    }
    const Interval whole = Interval::unpack(interval.at<Int128>(row));
    const auto scaled = [&](long double value) {
      return call.name == "/" ? value / factor.at<double>(row) : value * factor.at<double>(row);
    };
    const long double months = scaled(whole.months);
    const long double nanos = scaled(static_cast<long double>(whole.nanos)) +
                              (months - std::trunc(months)) * nanos_per_month;
    const bool fits = std::abs(months) < 0x1p30L && std::abs(nanos) < 0x1p80L;
    if (!fits) return std::nullopt;
    return Interval{static_cast<int32_t>(months), static_cast<Int128>(std::round(nanos))}.pack();
  });
}

}  // namespace

bool is_temporal(Type type) { return is_moment(type) || type == types::interval; }

Type stepped_type(Type moment, const Argument& step) {
  const bool known = step.constant && step.type == types::interval;
  const auto holds = [&](Type type) {
    return step.constant->is_null() ||
           Interval::unpack(step.constant->integer()).nanos % nanos_per_tick(type) == 0;
  };
  if (moment.is(Family::time)) return known && holds(moment) ? moment : types::time(9);
  Type type{std::max(moment.id, TypeId::timestamp), 0, std::max<uint8_t>(moment.scale, 6)};
  if (known && !holds(type)) type.scale = 9;
  return type;
}

std::optional<Signature> bind_time_arithmetic(std::string_view name, Arguments arguments) {
  Argument left = settled(arguments[0], arguments[1].type, name);
  Argument right = settled(arguments[1], arguments[0].type, name);
  const bool adds = name == "+";
  const bool swapped = (adds && !is_moment(left.type)) ||
                       (adds && left.type.is(Family::time) && right.type == types::date) ||
                       (name == "*" && left.type != types::interval);
  if (swapped) std::swap(left, right);
  const auto signature = [&](Type first, Type second, Type result) {
    return swapped ? Signature{{second, first}, result} : Signature{{first, second}, result};
  };
  if (name == "*" || name == "/") {
    if (left.type != types::interval || !right.type.is_number()) return std::nullopt;
    const bool whole = name == "*" && right.type.is(Family::integer);
    return signature(left.type, whole ? types::int64 : types::float64, left.type);
  }
  if (!adds && name != "-") return std::nullopt;
  if (right.type == types::interval && is_temporal(left.type)) {
    const Type result = is_moment(left.type) ? stepped_type(left.type, right) : left.type;
    return signature(result, right.type, result);
  }
  if (left.type == types::date && right.type.is(Family::integer))
    return signature(left.type, types::int32, left.type);
  if (adds && left.type == types::date && right.type.is(Family::time)) {
    const bool is_coarse =
        right.constant && !try_cast(*right.constant, types::time(6), CastMode::storing).is_null();
    const int digits = is_coarse ? 6 : std::max<int>(right.type.scale, 6);
    return signature(types::timestamp(digits), types::time(digits), types::timestamp(digits));
  }
  const auto common = common_type(left.type, right.type);
  if (adds || !common || !is_moment(*common)) return std::nullopt;
  return Signature{{*common, *common}, *common == types::date ? types::int64 : types::interval};
}

Vector time_arithmetic(const Call& call) {
  const Vector& left = call.args[0];
  const Vector& right = call.args[1];
  const bool left_is_interval = left.type == types::interval;
  if (call.name == "*" || call.name == "/")
    return left_is_interval ? scale(call, left, right) : scale(call, right, left);
  const int sign = call.name == "+" ? 1 : -1;
  if (is_moment(call.result) && left_is_interval) return shift(call, right, left, sign);
  if (is_moment(call.result) && right.type == types::interval)
    return shift(call, left, right, sign);
  if (call.result != left.type && sign < 0) return difference(call);
  return add_checked(call, left, right, sign);
}

}  // namespace weft
