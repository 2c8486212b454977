#include <algorithm>
#include <array>
#include <cmath>

#include "codecs/calendar.hpp"
#include "codecs/cast.hpp"
#include "dataflow/function/kernel.hpp"

namespace weft {
namespace {

constexpr int most_digits = types::max_decimal_digits;

std::optional<Signature> bind_rounding(std::string_view name, Arguments arguments) {
  const bool has_digits = name == "round" && arguments.size() == 2;
  if (arguments.size() != 1 && !has_digits) return std::nullopt;
  Type type = arguments[0].type;
  if (type == types::null || arguments[0].is_text_literal() ||
      (name != "round" && type.is(Family::integer))) {
    type = types::float64;
  }
  if (!type.is_number()) return std::nullopt;
  Signature signature{{type}, type};
  Int128 digits = 0;
  if (has_digits) {
    const Argument& given = arguments[1];
    if (!given.constant || !(given.type.is(Family::integer) || given.literal)) {
      throw Error(ErrorKind::usage, "round needs a constant, whole number of digits");
    }
    digits = cast(*given.constant, types::int32, CastMode::storing).integer();
    signature.parameters.push_back(types::int32);
  }
  if (type.is(Family::decimal))
    signature.result.scale = static_cast<uint8_t>(std::clamp<Int128>(digits, 0, type.scale));
  return signature;
}

Vector round_floating(const Call& call, int digits) {
  const Vector& in = call.args[0];
  if (call.name == "floor")
    return map_values<double, double>(call.result, in, [](double x) { return std::floor(x); });
  if (call.name != "round")
    return map_values<double, double>(call.result, in, [](double x) { return std::ceil(x); });
  const double factor = std::pow(10.0, std::abs(static_cast<double>(digits)));
  return map_values<double, double>(
      call.result, in, [=, narrow = call.result == types::float32](double x) {
        const double rounded =
            digits < 0 ? std::round(x / factor) * factor : std::round(x * factor) / factor;
        const double finite = std::isfinite(rounded)           ? rounded
                              : digits < 0 && std::isfinite(x) ? 0
                                                               : x;
        return narrow ? static_cast<float>(finite) : finite;
      });
}

Vector rounding(const Call& call) {
  const Vector& in = call.args[0];
  const bool has_digits = call.args.size() == 2;
  if (has_digits && call.args[1].is_null()) return null_constant(call.result, call.rows);
  const int digits = has_digits ? call.args[1].at<int32_t>() : 0;
  if (call.result.is(Family::floating)) return round_floating(call, digits);
  const int kept = std::clamp(digits, in.type.scale - most_digits, int{in.type.scale});
  const Int128 unit = power_of_ten(in.type.scale - kept);
  const Int128 step = power_of_ten(call.result.scale - kept);
  return map_rows(call, [&](size_t row) {
    const Int128 value = in.integer(row);
    if (call.name == "round") return std::optional(round_div(value, unit) * step);
    return std::optional(call.name == "floor" ? floor_div(value, unit) : -floor_div(-value, unit));
  });
}

constexpr auto functions = std::to_array<ScalarFunction>({
    {"round", bind_rounding, rounding},
    {"floor", bind_rounding, rounding},
    {"ceil", bind_rounding, rounding},
    {"ceiling", bind_rounding, rounding},
});

}  // namespace

std::span<const ScalarFunction> maths_functions() { return functions; }

}  // namespace weft
