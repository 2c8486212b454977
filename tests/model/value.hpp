#pragma once

#include <compare>
#include <string>
#include <vector>

#include "codecs/type.hpp"

/// A slow and obvious SQL, a row at a time, for the engine to be compared with.
namespace weft::model {

/// NULL by default. A BOOL, DECIMAL, date or time is an integer that counts its type's steps.
struct Value {
  enum class Kind : uint8_t { integer, real, text, null };

  Kind kind = Kind::null;
  Int128 integer = 0;
  double real = 0;
  std::string text;

  bool is_null() const { return kind == Kind::null; }
  bool is_true() const { return !is_null() && integer != 0; }
  bool is_false() const { return !is_null() && integer == 0; }

  /// As ORDER BY and GROUP BY see values: -0.0 with 0.0, NaN after every number, and NULL last.
  std::weak_ordering operator<=>(const Value& other) const;
  bool operator==(const Value& other) const { return std::is_eq(*this <=> other); }
};

using Values = std::vector<Value>;
using Row = Values;
using Rows = std::vector<Row>;

Value integer(Int128 value);
Value real(double value);
Value text(std::string value);

/// As CAST to STRING writes a number, a DATE or text. Any other type shows its count of steps.
std::string to_text(const Value& value, Type type = types::int64);
std::string to_text(const Row& row);
/// SQL for a number, a DATE or text.
std::string literal(const Value& value, Type type);
/// The same for several, with commas between them.
std::string literals(const Values& values, Type type);

}  // namespace weft::model
