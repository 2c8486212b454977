#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "codecs/vector.hpp"

/// Which type values take when they meet.
namespace weft {

/// What the binder knows of a value.
struct Argument {
  Type type;
  const Vector* constant = nullptr;
  /// Bare text or a bare integer, which takes the type that its place needs.
  bool literal = false;

  bool is_text_literal() const { return literal && type.is(Family::text); }
};

/// The narrowest type that both convert to without being asked, if there is one.
std::optional<Type> common_type(Type left, Type right);
/// The common type of two keys, if distinct values of each stay distinct in it.
std::optional<Type> exact_common_type(Type left, Type right);
/// The DECIMAL that holds every value of an integer or a DECIMAL type.
Type as_decimal(Type type);

/// INT or LONG for a whole number, DECIMAL with a point, and DOUBLE with an exponent.
std::optional<Vector> number_literal(std::string_view text);
/// Text as a value of the kind of `wanted`, in a finer type if it has more digits.
Vector text_literal(const Vector& text, Type wanted);

/// The type in which values are mixed, as by CASE. Throws `ErrorKind::usage` if there is none.
Type unify(std::span<const Argument> arguments);
/// The type in which values are compared. Any constant that fits the type of a column takes it, so
/// that the column is not converted.
Type unify_for_comparison(std::span<const Argument> arguments);

}  // namespace weft
