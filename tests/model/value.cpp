#include "tests/model/value.hpp"

#include <chrono>
#include <cmath>

#include <fmt/format.h>

namespace weft::model {

std::weak_ordering Value::operator<=>(const Value& other) const {
  if (kind != other.kind) return kind <=> other.kind;
  if (kind == Kind::text) return text <=> other.text;
  if (kind != Kind::real) return integer <=> other.integer;
  if (std::isnan(real) || std::isnan(other.real))
    return std::isnan(real) <=> std::isnan(other.real);
  return (real > other.real) <=> (real < other.real);
}

Value integer(Int128 value) { return {.kind = Value::Kind::integer, .integer = value}; }
Value real(double value) { return {.kind = Value::Kind::real, .real = value}; }
Value text(std::string value) { return {.kind = Value::Kind::text, .text = std::move(value)}; }

std::string to_text(const Value& value, Type type) {
  if (value.is_null()) return "NULL";
  if (value.kind == Value::Kind::text) return value.text;
  if (value.kind == Value::Kind::real) return fmt::format("{}", value.real);
  if (type != types::date) return fmt::format("{}", value.integer);
  const std::chrono::year_month_day date{std::chrono::sys_days{std::chrono::days{value.integer}}};
  return fmt::format("{:04}-{:02}-{:02}", int{date.year()}, unsigned{date.month()},
                     unsigned{date.day()});
}

std::string to_text(const Row& row) {
  std::string shown;
  for (const Value& value : row) shown += '|' + to_text(value);
  return shown + '|';
}

std::string literal(const Value& value, Type type) {
  if (value.is_null() || type.is(Family::integer)) return to_text(value);
  std::string quoted = "'";
  for (const char c : to_text(value, type)) quoted.append(c == '\'' ? 2 : 1, c);
  return quoted + '\'';
}

std::string literals(const Values& values, Type type) {
  std::string list;
  for (const Value& value : values) list += (list.empty() ? "" : ", ") + literal(value, type);
  return list;
}

}  // namespace weft::model
