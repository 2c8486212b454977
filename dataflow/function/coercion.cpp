#include "dataflow/function/coercion.hpp"

#include <algorithm>

#include "codecs/canonical_key.hpp"
#include "codecs/cast.hpp"
#include "codecs/errors.hpp"
#include "codecs/names.hpp"
#include "codecs/parse_value.hpp"

namespace weft {
namespace {

Type common_number(Type left, Type right) {
  if (left == types::float64 || right == types::float64) return types::float64;
  if (left == types::float32 || right == types::float32) return types::float32;
  if (left.is(Family::integer) && right.is(Family::integer))
    return left.id > right.id ? left : right;
  left = as_decimal(left);
  right = as_decimal(right);
  const int scale = std::max(left.scale, right.scale);
  const int whole = std::max(left.precision - left.scale, right.precision - right.scale);
  return types::decimal(std::min(whole + scale, types::max_decimal_digits), scale);
}

Type common_or_throw(Type left, Type right) {
  if (const auto common = common_type(left, right)) return *common;
  throw error(ErrorKind::usage, "the types {} and {} do not match", left.name(), right.name())
      .with_remedy("convert one of them with CAST");
}

bool fits(const Vector& value, Type type) {
  if (value.is_null()) return true;
  const Vector there = try_cast(value, type, CastMode::rounding);
  return encode_key(try_cast(there, value.type, CastMode::rounding)) == encode_key(value);
}

template <class Adapts>
Type unify_with(std::span<const Argument> arguments, const Adapts& adapts) {
  Type type = types::null;
  for (const Argument& argument : arguments) {
    if (!adapts(argument)) type = common_or_throw(type, argument.type);
  }
  const bool anchored = type != types::null;
  const auto admit = [&](const Vector& value) {
    const Type common = common_or_throw(type, value.type);
    if (common != type && (!anchored || !fits(value, type))) type = common;
  };
  for (const Argument& argument : arguments) {
    if (adapts(argument) && !argument.is_text_literal()) admit(*argument.constant);
  }
  for (const Argument& argument : arguments) {
    if (argument.is_text_literal()) admit(text_literal(*argument.constant, type));
  }
  return type;
}

}  // namespace

Type as_decimal(Type type) {
  switch (type.id) {
    case TypeId::int8: return types::decimal(3, 0);
    case TypeId::int16: return types::decimal(5, 0);
    case TypeId::int64: return types::decimal(19, 0);
    case TypeId::decimal: return type;
    default: return types::decimal(10, 0);
  }
}

std::optional<Type> common_type(Type left, Type right) {
  if (left == right || right == types::null) return left;
  if (left == types::null) return right;
  if (left.is_number() && right.is_number()) return common_number(left, right);
  if (left.is(Family::text) && right.is(Family::text)) return types::string;
  if (left == types::boolean && right.is(Family::integer)) return right;
  if (right == types::boolean && left.is(Family::integer)) return left;
  if ((left.is_instant() && right.is_instant()) ||
      (left.is(Family::time) && right.is(Family::time))) {
    return Type{std::max(left.id, right.id), 0, std::max(left.scale, right.scale)};
  }
  return std::nullopt;
}

std::optional<Type> exact_common_type(Type left, Type right) {
  const std::optional<Type> common = common_type(left, right);
  const auto stays_distinct = [&](Type from) {
    if (from == types::null || from.family() == common->family() || from.is_instant()) return true;
    return from.is_number() && (!common->is(Family::floating) ||
                                as_decimal(from).precision <= (common == types::float32 ? 6 : 15));
  };
  return common && stays_distinct(left) && stays_distinct(right) ? common : std::nullopt;
}

std::optional<Vector> number_literal(std::string_view text) {
  text = trim(text);
  const size_t point = text.find('.');
  const auto digits =
      static_cast<int>(std::ranges::count_if(text, [](char c) { return c >= '0' && c <= '9'; }));
  if (text.find_first_of("eE") == std::string_view::npos && digits <= types::max_decimal_digits) {
    const auto scale =
        point == std::string_view::npos ? 0 : static_cast<int>(text.size() - point - 1);
    if (const auto number = scale <= digits ? parse_scaled(text, scale) : std::nullopt) {
      for (const Type type : {types::int32, types::int64}) {
        if (point == std::string_view::npos && value_range(type).holds(number->value)) {
          return integer_constant(type, number->value);
        }
      }
      return integer_constant(types::decimal(digits, scale), number->value);
    }
  }
  const auto number = parse_double(text);
  return number ? std::optional(double_constant(*number)) : std::nullopt;
}

Vector text_literal(const Vector& text, Type wanted) {
  if (wanted == types::null) return text;
  if (wanted.is(Family::integer) || wanted.is(Family::decimal)) {
    if (auto number = number_literal(text.text())) return std::move(*number);
  }
  std::vector<Type> candidates{wanted};
  if (wanted.is(Family::time)) candidates.push_back(types::time(9));
  if (wanted.is_instant()) {
    const TypeId id = std::max(wanted.id, TypeId::timestamp);
    candidates.insert(candidates.end(), {{id, 0, 6}, {id, 0, 9}, types::timestamptz});
  }
  for (const Type type : candidates) {
    if (Vector value = try_cast(text, type, CastMode::storing); !value.is_null()) return value;
  }
  throw cast_failure(text, 0, wanted);
}

Type unify(std::span<const Argument> arguments) {
  return unify_with(arguments, [](const Argument& argument) { return argument.literal; });
}

Type unify_for_comparison(std::span<const Argument> arguments) {
  return unify_with(arguments,
                    [](const Argument& argument) { return argument.constant != nullptr; });
}

}  // namespace weft
