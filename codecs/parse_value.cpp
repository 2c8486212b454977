#include "codecs/parse_value.hpp"

#include <algorithm>
#include <charconv>

#include <arrow/util/utf8.h>

#include "codecs/calendar.hpp"
#include "codecs/names.hpp"

namespace weft {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// Reads text from left to right.
class Cursor {
 public:
  explicit Cursor(std::string_view text) : rest_(trim(text)) {}

  bool done() const { return rest_.empty(); }
  char peek() const { return done() ? '\0' : rest_.front(); }
  std::string_view rest() const { return rest_; }

  bool accept(char c) {
    if (done() || peek() != c) return false;
    rest_.remove_prefix(1);
    return true;
  }
  /// Consumes a sign, and says whether it was a minus.
  bool minus() { return !accept('+') && accept('-'); }
  void skip_spaces() { rest_ = trim(rest_); }

  template <class Predicate>
  std::string_view run(const Predicate& belongs, size_t most = std::string_view::npos) {
    size_t length = 0;
    while (length < rest_.size() && length < most && belongs(rest_[length])) ++length;
    const std::string_view taken = rest_.substr(0, length);
    rest_.remove_prefix(length);
    return taken;
  }

  std::optional<int> number(size_t least_digits, size_t most_digits) {
    const std::string_view digits = run(is_digit, most_digits);
    if (digits.size() < least_digits) return std::nullopt;
    int value = 0;
    for (const char c : digits) value = 10 * value + (c - '0');
    return value;
  }

 private:
  std::string_view rest_;
};

template <class T>
std::optional<T> parse_floating(std::string_view text) {
  text = trim(text);
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  T value = 0;
  const auto [end, status] = std::from_chars(text.begin(), text.end(), value);
  if (status != std::errc{} || end != text.end()) return std::nullopt;
  return value;
}

std::optional<int32_t> read_date(Cursor& in) {
  const auto year = in.number(4, 4);
  const char separator = in.peek();
  const bool separated = in.accept('-') || in.accept('/') || in.accept('.');
  const auto month = in.number(separated ? 1 : 2, 2);
  if (separated && !in.accept(separator)) return std::nullopt;
  const auto day = in.number(separated ? 1 : 2, 2);
  if (!year || !month || !day) return std::nullopt;
  return days_of({*year, *month, *day});
}

/// H:MM[:SS[.fraction]] in nanoseconds.
std::optional<Parsed> read_clock(Cursor& in, size_t hour_digits) {
  const auto hour = in.number(1, hour_digits);
  const auto minute = in.accept(':') ? in.number(2, 2) : std::nullopt;
  const bool has_seconds = in.accept(':');
  const auto second = has_seconds ? in.number(2, 2) : 0;
  if (!hour || !minute || !second || *minute > 59 || *second > 59) return std::nullopt;
  Parsed clock{Int128{(int64_t{*hour} * 60 + *minute) * 60 + *second} * nanos_per_second};
  if (has_seconds && in.accept('.')) {
    int64_t nanos = 0;
    int64_t place = nanos_per_second;
    for (const char digit : in.run(is_digit)) {
      place /= 10;
      nanos += (digit - '0') * place;
      clock.exact = clock.exact && (place != 0 || digit == '0');
    }
    clock.value += nanos;
  }
  return clock;
}

/// Nothing, Z, UTC, +HH, +HHMM or +HH:MM, in nanoseconds east.
std::optional<int64_t> read_offset(Cursor& in) {
  in.skip_spaces();
  if (in.done() || same_name(in.rest(), "Z") || same_name(in.rest(), "UTC")) return 0;
  if (in.peek() != '+' && in.peek() != '-') return std::nullopt;
  const bool west = in.minus();
  const auto hours = in.number(2, 2);
  const auto minutes = in.accept(':') || !in.done() ? in.number(2, 2) : 0;
  if (!hours || !minutes || *hours > 23 || *minutes > 59 || !in.done()) return std::nullopt;
  return (west ? -60 : 60) * nanos_per_second * (*hours * 60 + *minutes);
}

}  // namespace

std::optional<bool> parse_boolean(std::string_view text) {
  const std::string word = fold_case(trim(text));
  if (word == "true" || word == "t" || word == "1" || word == "yes" || word == "y") return true;
  if (word == "false" || word == "f" || word == "0" || word == "no" || word == "n") return false;
  return std::nullopt;
}

std::optional<double> parse_double(std::string_view text) { return parse_floating<double>(text); }
std::optional<float> parse_float(std::string_view text) { return parse_floating<float>(text); }

std::optional<Parsed> parse_scaled(std::string_view text, int scale) {
  if (int64_t whole = 0; scale == 0) {
    const auto [end, status] = std::from_chars(text.begin(), text.end(), whole);
    if (status == std::errc{} && end == text.end()) return Parsed{whole};
  }
  Cursor in(text);
  const bool negative = in.minus();
  const std::string_view whole = in.run(is_digit);
  const std::string_view fraction = in.accept('.') ? in.run(is_digit) : "";
  // How many of the digits lie before the point of the result.
  auto kept = static_cast<int64_t>(whole.size()) + scale;
  if (in.accept('e') || in.accept('E')) {
    const bool down = in.minus();
    const auto exponent = in.number(1, 4);
    if (!exponent) return std::nullopt;
    kept += down ? -*exponent : *exponent;
  }
  const auto count = static_cast<int64_t>(whole.size() + fraction.size());
  if (count == 0 || !in.done()) return std::nullopt;

  const Int128 full = power_of_ten(types::max_decimal_digits - 1);
  Parsed result{0};
  for (int64_t i = 0; i < std::max(count, kept); ++i) {
    const auto at = static_cast<size_t>(i);
    const int digit =
        i >= count ? 0 : (at < whole.size() ? whole[at] : fraction[at - whole.size()]) - '0';
    if (i < kept) {
      if (result.value >= full) return std::nullopt;
      result.value = 10 * result.value + digit;
    } else {
      result.value += i == kept && digit >= 5;
      result.exact = result.exact && digit == 0;
    }
  }
  if (negative) result.value = -result.value;
  return result;
}

std::optional<Parsed> parse_temporal(std::string_view text, Type type) {
  Cursor in(text);
  int64_t days = 0;
  if (type.is_instant()) {
    const auto date = read_date(in);
    if (!date || !(in.done() || in.accept('T') || in.accept(' '))) return std::nullopt;
    days = *date;
    in.skip_spaces();
  }
  const auto clock = type.is_instant() && in.done() ? Parsed{0} : read_clock(in, 2);
  const auto offset = read_offset(in);
  if (!clock || !offset || clock->value > nanos_per_day) return std::nullopt;
  const bool zoned = type.id == TypeId::timestamptz;
  const int64_t nanos = static_cast<int64_t>(clock->value) - (zoned ? *offset : 0);
  const int64_t tick = nanos_per_tick(type);
  return Parsed{Int128{days} * ticks_per_day(type) + floor_div(nanos, tick),
                clock->exact && nanos % tick == 0 && (zoned || *offset == 0)};
}

std::optional<Int128> parse_interval(std::string_view text) {
  constexpr int64_t most_units = int64_t{1} << 62;
  const ValueRange range = value_range(types::interval);
  Cursor in(text);
  Int128 total = 0;
  do {
    const bool negative = in.minus();
    Int128 part = 0;
    Cursor as_clock = in;
    if (const auto clock = read_clock(as_clock, 9)) {
      part = Interval{0, clock->value}.pack();
      in = as_clock;
    } else {
      const auto count = parse_scaled(in.run([](char c) { return is_digit(c) || c == '.'; }), 9);
      in.skip_spaces();
      const auto unit = time_unit(in.run([](char c) { return c >= 'A' && c <= 'z'; }));
      if (!count || !unit || count->value / nanos_per_second > most_units) return std::nullopt;
      // The fraction of a month is counted in days of 30.
      const Int128 months = count->value * unit->months;
      const Int128 rest = count->value % nanos_per_second * unit->nanos +
                          months % nanos_per_second * nanos_per_month;
      const Int128 whole_nanos = count->value / nanos_per_second * unit->nanos;
      if (months / nanos_per_second > INT32_MAX ||
          whole_nanos > Interval::span_of(range.greatest)) {
        return std::nullopt;
      }
      part = Interval{static_cast<int32_t>(months / nanos_per_second),
                      whole_nanos + rest / nanos_per_second}
                 .pack();
    }
    total += negative ? -part : part;
    if (!range.holds(total)) return std::nullopt;
    in.skip_spaces();
  } while (!in.done());
  return total;
}

std::optional<std::string> parse_blob(std::string_view text) {
  std::string bytes;
  for (size_t at = 0; at < text.size(); ++at) {
    auto byte = static_cast<uint8_t>(text[at]);
    if (byte == '\\') {
      const std::string_view escape = text.substr(at, 4);
      if (escape.size() < 4 || escape[1] != 'x' ||
          std::from_chars(escape.begin() + 2, escape.end(), byte, 16).ptr != escape.end()) {
        return std::nullopt;
      }
      at += 3;
    }
    bytes += static_cast<char>(byte);
  }
  return bytes;
}

std::optional<size_t> parse_size(std::string_view text) {
  Cursor in(text);
  const auto count = parse_double(in.run([](char c) { return is_digit(c) || c == '.'; }));
  const std::string unit = fold_case(trim(in.rest()));
  const size_t power = unit.empty() ? 0 : std::string_view("bkmgt").find(unit[0]);
  const bool is_unit =
      unit.size() <= 1 || (power != 0 && (unit.substr(1) == "b" || unit.substr(1) == "ib"));
  if (!count || power == std::string_view::npos || !is_unit) return std::nullopt;
  const double bytes = *count * static_cast<double>(size_t{1} << (10 * power));
  return bytes < 0x1p62 ? std::optional(static_cast<size_t>(bytes)) : std::nullopt;
}

bool is_utf8(std::string_view text) {
  arrow::util::InitializeUTF8();
  return arrow::util::ValidateUTF8(text);
}

}  // namespace weft
