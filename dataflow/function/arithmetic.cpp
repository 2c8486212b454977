#include <algorithm>
#include <array>
#include <cmath>

#include "codecs/cast.hpp"
#include "dataflow/function/kernel.hpp"
#include "dataflow/function/time_arithmetic.hpp"

namespace weft {
namespace {

/// The type of a DECIMAL operand. Bare text has only the digits that it is written with.
Type decimal_operand(const Argument& argument, Type common) {
  if (argument.type == types::null) return common;
  if (!argument.is_text_literal()) return as_decimal(argument.type);
  return as_decimal(text_literal(*argument.constant, types::int64).type);
}

/// As in DuckDB, operands that fit 64 bits give a result that does, or else an overflow.
Signature bind_decimal(std::string_view name, Arguments arguments, Type common) {
  const Type left = decimal_operand(arguments[0], common);
  const Type right = decimal_operand(arguments[1], common);
  const int scale = name == "*" ? left.scale + right.scale : std::max(left.scale, right.scale);
  if (scale > types::max_decimal_digits) return {{types::float64, types::float64}, types::float64};
  const bool stays_narrow = std::max(left.precision, right.precision) <= narrow_decimal_digits &&
                            name != "%" && (name != "*" || scale < narrow_decimal_digits);
  const int most = stays_narrow ? narrow_decimal_digits : types::max_decimal_digits;
  if (name != "*") {
    const int whole = std::max(left.precision - left.scale, right.precision - right.scale);
    const Type result = types::decimal(std::min(most, whole + scale + (name != "%")), scale);
    return {{result, result}, result};
  }
  const int precision = std::min(most, left.precision + right.precision);
  return {{types::decimal(precision, left.scale), types::decimal(precision, right.scale)},
          types::decimal(precision, scale)};
}

std::optional<Signature> bind_arithmetic(std::string_view name, Arguments arguments) {
  if (arguments.size() != 2) return std::nullopt;
  if (is_temporal(arguments[0].type) || is_temporal(arguments[1].type))
    return bind_time_arithmetic(name, arguments);
  const auto is_operand = [](const Argument& argument) {
    return argument.type.is_number() || argument.type == types::null || argument.literal;
  };
  if (!std::ranges::all_of(arguments, is_operand)) return std::nullopt;
  Type type = unify(arguments);
  if (type.is(Family::text)) {
    const auto number = [](const Argument& text) {
      return text.is_text_literal() ? text_literal(*text.constant, types::int64).type : types::null;
    };
    type = common_type(number(arguments[0]), number(arguments[1])).value_or(type);
  }
  if (type == types::null) type = types::int32;
  if (!type.is_number()) return std::nullopt;
  const bool real = name == "/" || (name == "//" && type.is(Family::decimal));
  if (real && type != types::float32) type = types::float64;
  if (type.is(Family::decimal)) return bind_decimal(name, arguments, type);
  return Signature{{type, type}, type};
}

/// The divisor, NULL where it is zero.
template <class T>
Vector nonzero(const Vector& divisor) {
  Vector result = divisor.flat();
  const T* values = result.data<T>();
  if (!simd::any(result.size, [values](size_t row) { return values[row] == 0; })) return result;
  Vector mask{types::boolean, false, result.size};
  simd::for_each(result.size,
                 [values, out = make_validity(mask)](size_t row) { out[row] = values[row] != 0; });
  return with_nulls_of(std::move(result), mask);
}

Vector floating_arithmetic(const Call& call) {
  const auto map = [&](const Vector& right, auto function) {
    return map_pairs<double, double>(call.result, call.args[0], right, function);
  };
  const Vector& right = call.args[1];
  Vector result = call.name == "+"   ? map(right, std::plus{})
                  : call.name == "-" ? map(right, std::minus{})
                  : call.name == "*" ? map(right, std::multiplies{})
                  : call.name == "%"
                      ? map(right, [](double a, double b) { return std::fmod(a, b); })
                  : call.name == "//" ? map(nonzero<double>(right), std::divides{})
                                      : map(right, std::divides{});
  if (call.result == types::float64) return result;
  // Rounding the exact double result gives just what float arithmetic would.
  return map_values<double, double>(call.result, result,
                                    [](double value) { return static_cast<float>(value); });
}

template <class T>
Vector divide_integers(const Call& call) {
  using U = Unsigned<T>;
  const Vector& left = call.args[0];
  const Vector& right = call.args[1];
  const bool wants_rest = call.name == "%";
  if (sizeof(T) == sizeof(int64_t) && right.constant && !right.is_null() && right.integer() > 0 &&
      right.integer() < INT32_MAX) {
    const auto divisor = static_cast<uint64_t>(right.integer());
    return map_pairs<int64_t, uint64_t>(
        call.result, left, floor_divide(left, static_cast<int64_t>(divisor)),
        [=](uint64_t value, uint64_t below) {
          const uint64_t quotient =
              below + ((static_cast<int64_t>(value) < 0) & (below * divisor != value));
          return wants_rest ? value - quotient * divisor : quotient;
        });
  }
  if constexpr (sizeof(T) == sizeof(int32_t)) {
    // A quotient of 32-bit integers is exact in a double, which vector instructions can divide.
    return map_checked<T>(call, left, nonzero<T>(right), [wants_rest](T a, T b, T& out) {
      const double exact = static_cast<double>(a) / (b == 0 ? 1 : b);
      const auto quotient = static_cast<T>(exact > INT32_MAX ? -exact : exact);
      out = wants_rest
                ? static_cast<T>(static_cast<U>(a) - static_cast<U>(quotient) * static_cast<U>(b))
                : quotient;
      return (exact > INT32_MAX) & !wants_rest;
    });
  } else {
    return map_checked<T>(call, left, nonzero<T>(right), [wants_rest](T a, T b, T& out) {
      if (b == 0 || b == -1) return __builtin_sub_overflow(T{0}, wants_rest ? 0 : a, &out);
      out = wants_rest ? a % b : a / b;
      return false;
    });
  }
}

Vector arithmetic(const Call& call) {
  if (is_temporal(call.args[0].type) || is_temporal(call.args[1].type))
    return time_arithmetic(call);
  if (call.result.is(Family::floating)) return floating_arithmetic(call);
  if (call.name == "*") return multiply_checked(call, call.args[0], call.args[1]);
  if (call.name == "+" || call.name == "-")
    return add_checked(call, call.args[0], call.args[1], call.name == "+" ? 1 : -1);
  switch (call.result.layout()) {
    case Layout::i32: return within_range(call, divide_integers<int32_t>(call));
    case Layout::i64: return divide_integers<int64_t>(call);
    default: return divide_integers<Int128>(call);
  }
}

std::optional<Signature> bind_sign(std::string_view /*name*/, Arguments arguments) {
  if (arguments.size() != 1) return std::nullopt;
  Type type = arguments[0].type == types::null ? types::int32 : arguments[0].type;
  if (arguments[0].is_text_literal())
    type = text_literal(*arguments[0].constant, types::int64).type;
  if (!type.is_number() && type != types::interval) return std::nullopt;
  return Signature{{type}, type};
}

Vector negate_or_abs(const Call& call) {
  const bool always = call.name == "negate";
  const Vector& in = call.args[0];
  if (call.result.is(Family::floating)) {
    return map_values<double, double>(call.result, in,
                                      [always](double a) { return always ? -a : std::abs(a); });
  }
  return within_range(
      call, visit_bits(call.result.layout(), [&]<class T>(T) {
        // By masks, since a branch on the sign cannot be foreseen.
        return map_checked<T>(call, in, in, [all = -T{always}](T a, T /*same*/, T& out) {
          const auto flip = static_cast<Unsigned<T>>(all | a >> (8 * sizeof(T) - 1));
          const auto result = static_cast<T>((static_cast<Unsigned<T>>(a) ^ flip) - flip);
          out = result;
          return (a & result) < 0;
        });
      }));
}

constexpr auto functions = std::to_array<ScalarFunction>({
    {"+", bind_arithmetic, arithmetic},
    {"-", bind_arithmetic, arithmetic},
    {"*", bind_arithmetic, arithmetic},
    {"/", bind_arithmetic, arithmetic},
    {"//", bind_arithmetic, arithmetic},
    {"%", bind_arithmetic, arithmetic},
    {"negate", bind_sign, negate_or_abs},
    {"abs", bind_sign, negate_or_abs},
});

}  // namespace

std::span<const ScalarFunction> arithmetic_functions() { return functions; }

}  // namespace weft
