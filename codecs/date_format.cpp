#include "codecs/date_format.hpp"

#include <algorithm>

#include "codecs/calendar.hpp"
#include "codecs/errors.hpp"
#include "codecs/names.hpp"

namespace weft::date_format {
namespace {

constexpr auto half_names = std::to_array<Text>({"AM", "PM"});

constexpr auto specifiers = std::to_array<Specifier>({
    {'Y', &Parts::year, 4},
    {'y', &Parts::short_year, 2},
    {'m', &Parts::month, 2},
    {'b', &Parts::month, 3, month_names, 1},
    {'B', &Parts::month, 0, month_names, 1},
    {'d', &Parts::day, 2},
    {'j', &Parts::year_day, 3},
    {'a', &Parts::weekday, 3, day_names},
    {'A', &Parts::weekday, 0, day_names},
    {'H', &Parts::hour, 2},
    {'I', &Parts::clock_hour, 2},
    {'p', &Parts::half, 0, half_names},
    {'M', &Parts::minute, 2},
    {'S', &Parts::second, 2},
    {'g', &Parts::millis, 3},
    {'f', &Parts::micros, 6},
    {'n', &Parts::nanos, 9},
    {'z', &Parts::offset_minutes, 2},
    {'w', &Parts::weekday, 1},
    {'u', &Parts::iso_weekday, 1},
    {'G', &Parts::iso_year, 4},
    {'V', &Parts::iso_week, 2},
    {'U', &Parts::sunday_week, 2},
    {'W', &Parts::monday_week, 2},
});
constexpr Text only_written = "wuGVUW";
constexpr Text fractions = "gfn";

void add_items(Format& format, Text text, bool for_reading) {
  for (size_t at = 0; at < text.size(); ++at) {
    const bool is_escape = text[at] == '%';
    at += is_escape;
    if (!is_escape || text.substr(at).starts_with('%')) {
      format.push_back({.literal = text[at]});
      continue;
    }
    const bool is_padded = !text.substr(at).starts_with('-');
    at += !is_padded;
    const char letter = at < text.size() ? text[at] : ' ';
    const auto* found = std::ranges::find(specifiers, letter, &Specifier::letter);
    if (letter == 'c' || letter == 'x' || letter == 'X' || letter == 'T') {
      add_items(format,
                letter == 'c'   ? "%x %X"
                : letter == 'x' ? "%Y-%m-%d"
                                : "%H:%M:%S",
                for_reading);
    } else if (found == specifiers.end() ||
               (for_reading && only_written.find(letter) != Text::npos)) {
      throw error(ErrorKind::usage,
                  "the format '{}' has a specifier that is not supported, at byte {}", text,
                  at + 1);
    } else {
      format.push_back({found, is_padded});
    }
  }
}

bool is_blank(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

void skip_blanks(Text& text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
}

bool skip(Text& text, Text wanted) {
  if (!same_name(text.substr(0, wanted.size()), wanted)) return false;
  text.remove_prefix(wanted.size());
  return true;
}

/// Gives the count of digits that it has read.
int read_digits(Text& text, int most, int64_t& value) {
  int count = 0;
  for (value = 0; count < most && !text.empty() && text[0] >= '0' && text[0] <= '9'; ++count) {
    value = value * 10 + (text[0] - '0');
    text.remove_prefix(1);
  }
  return count;
}

bool read_offset(Text& text, int64_t& minutes) {
  const bool is_west = skip(text, "-");
  if (!is_west && !skip(text, "+")) return skip(text, "Z");
  int64_t hours = 0;
  if (read_digits(text, 2, hours) != 2) return false;
  const bool has_colon = skip(text, ":");
  const int digits = read_digits(text, 2, minutes);
  minutes = (hours * 60 + minutes) * (is_west ? -1 : 1);
  return digits == 2 || (digits == 0 && !has_colon);
}

bool read(Text& text, const Item& item, Parts& parts) {
  if (!item.specifier) {
    if (!is_blank(item.literal))
      return text.starts_with(item.literal) && skip(text, text.substr(0, 1));
    skip_blanks(text);
    return true;
  }
  const Specifier& specifier = *item.specifier;
  int64_t& value = parts.*specifier.part;
  if (specifier.letter == 'z') return read_offset(text, value);
  for (size_t i = 0; i < specifier.names.size(); ++i) {
    value = specifier.first + static_cast<int64_t>(i);
    if (skip(text, name_of(specifier, i))) return true;
  }
  const int digits = specifier.names.empty() ? read_digits(text, specifier.width, value) : 0;
  if (fractions.find(specifier.letter) != Text::npos)
    value *= static_cast<int64_t>(power_of_ten(specifier.width - digits));
  return digits != 0;
}

}  // namespace

Format parse(Text text, bool for_reading) {
  Format format;
  add_items(format, text, for_reading);
  return format;
}

Text name_of(const Specifier& specifier, size_t index) {
  return specifier.names[index].substr(0, specifier.width == 0 ? Text::npos : specifier.width);
}

std::optional<Int128> read_start(Text& text, const Format& format) {
  Parts parts;
  skip_blanks(text);
  for (const Item& item : format) {
    if (!read(text, item, parts)) return std::nullopt;
  }
  if (parts.short_year >= 0) parts.year = parts.short_year + (parts.short_year < 69 ? 2000 : 1900);
  if (parts.clock_hour >= 0) parts.hour = parts.clock_hour;
  if (parts.clock_hour == 0 || parts.minute > 59 || parts.second > 59 ||
      parts.hour > (parts.half >= 0 || parts.clock_hour >= 0 ? 12 : 23))
    return std::nullopt;
  if (parts.half >= 0) parts.hour = parts.hour % 12 + 12 * parts.half;
  const auto year = static_cast<int>(parts.year);
  auto days = days_of({year, static_cast<int>(parts.month), static_cast<int>(parts.day)});
  if (days && parts.year_day >= 0)
    days = days_of({year, 1, 1}).value_or(0) + static_cast<int32_t>(parts.year_day - 1);
  if (!days || civil_date(*days).year != year) return std::nullopt;
  const int64_t minutes =
      (*days * int64_t{24} + parts.hour) * 60 + parts.minute - parts.offset_minutes;
  return Int128{minutes * 60 + parts.second} * nanos_per_second +
         (parts.millis * 1'000'000 + parts.micros * 1'000 + parts.nanos);
}

std::optional<Int128> read_moment(Text text, const Format& format) {
  const auto nanos = read_start(text, format);
  return trim(text).empty() ? nanos : std::nullopt;
}

}  // namespace weft::date_format
