#include "codecs/format_value.hpp"

#include <cmath>

#include <fmt/format.h>

#include "codecs/calendar.hpp"

namespace weft {
namespace {

template <class... Args>
void append(std::string& out, fmt::format_string<const Args&...> format, const Args&... args) {
  fmt::memory_buffer text;
  fmt::format_to(fmt::appender(text), format, args...);
  out.append(text.data(), text.size());
}

void append_integer(std::string& out, int64_t value) {
  const fmt::format_int text(value);
  out.append(text.data(), text.size());
}

void append_two_digits(std::string& out, char before, int64_t value) {
  if (before) out += before;
  out += static_cast<char>('0' + value / 10);
  out += static_cast<char>('0' + value % 10);
}

template <class T>
void append_floating(std::string& out, T value) {
  const size_t start = out.size();
  append(out, "{}", std::isnan(value) ? std::abs(value) : value);
  if (out.find_first_of(".en", start) == std::string::npos) out += ".0";
}

void append_decimal(std::string& out, Int128 value, int scale) {
  if (value < 0) out += '-';
  append(out, "{:0{}}", value < 0 ? -value : value, scale + 1);
  if (scale > 0) out.insert(out.size() - scale, 1, '.');
}

void append_date(std::string& out, int64_t days) {
  const CivilDate date = civil_date(days);
  append_two_digits(out, 0, date.year / 100);
  append_two_digits(out, 0, date.year % 100);
  append_two_digits(out, '-', date.month);
  append_two_digits(out, '-', date.day);
}

void append_clock(std::string& out, int64_t nanos) {
  const int64_t seconds = nanos / nanos_per_second;
  append_two_digits(out, 0, seconds / 3600);
  append_two_digits(out, ':', seconds / 60 % 60);
  append_two_digits(out, ':', seconds % 60);
  if (nanos % nanos_per_second == 0) return;
  const size_t point = out.size();
  append(out, "{}", nanos_per_second + nanos % nanos_per_second);  // The leading 1 keeps the zeros.
  out[point] = '.';
  out.resize(out.find_last_not_of('0') + 1);
}

void append_interval(std::string& out, Interval interval) {
  const size_t start = out.size();
  const auto append_count = [&](int64_t count, std::string_view unit) {
    if (count == 0) return;
    append(out, "{} {}{} ", count, unit, count == 1 || count == -1 ? "" : "s");
  };
  append_count(interval.months / 12, "year");
  append_count(interval.months % 12, "month");
  append_count(static_cast<int64_t>(interval.nanos / nanos_per_day), "day");
  const auto rest = static_cast<int64_t>(interval.nanos % nanos_per_day);
  if (rest == 0 && out.size() > start) return out.pop_back();
  if (rest < 0) out += '-';
  append_clock(out, std::abs(rest));
}

void append_blob(std::string& out, std::string_view bytes) {
  for (const char byte : bytes) {
    if (byte >= ' ' && byte <= '~' && byte != '\\' && byte != '\'' && byte != '"') {
      out += byte;
    } else {
      append(out, "\\x{:02X}", static_cast<uint8_t>(byte));
    }
  }
}

}  // namespace

void append_value(std::string& out, const Vector& vector, size_t row, char date_separator) {
  const Type type = vector.type;
  const auto ticks = [&] { return static_cast<int64_t>(vector.integer(row)); };
  switch (type.family()) {
    case Family::null: break;
    case Family::boolean: out += vector.at<uint8_t>(row) ? "true" : "false"; break;
    case Family::integer: append_integer(out, ticks()); break;
    case Family::floating:
      if (type == types::float64) return append_floating(out, vector.at<double>(row));
      return append_floating(out, static_cast<float>(vector.at<double>(row)));
    case Family::decimal: append_decimal(out, vector.integer(row), type.scale); break;
    case Family::nested:
    case Family::text: out += vector.text(row); break;
    case Family::blob: append_blob(out, vector.text(row)); break;
    case Family::date: append_date(out, ticks()); break;
    case Family::time: append_clock(out, ticks() * nanos_per_tick(type)); break;
    case Family::timestamp:
      append_date(out, floor_div(ticks(), ticks_per_day(type)));
      out += date_separator;
      append_clock(out, floor_mod(ticks(), ticks_per_day(type)) * nanos_per_tick(type));
      if (type.id == TypeId::timestamptz) out += "+00:00";
      break;
    case Family::interval: append_interval(out, Interval::unpack(vector.integer(row))); break;
  }
}

std::string value_text(const Vector& vector, size_t row) {
  if (vector.is_null(row)) return "NULL";
  std::string text;
  append_value(text, vector, row);
  return text;
}

std::string value_literal(const Vector& vector, size_t row) {
  constexpr size_t shown_bytes = 80;
  std::string text = value_text(vector, row);
  if (vector.is_null(row) || vector.type.is_number() || vector.type == types::boolean) return text;
  if (text.size() > shown_bytes) {
    size_t cut = shown_bytes;
    while (cut > 0 && (text[cut] & 0xc0) == 0x80) --cut;  // Not inside a character.
    text.replace(cut, std::string::npos, "...");
  }
  return '\'' + text + '\'';
}

}  // namespace weft
