#include "codecs/notation.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "codecs/calendar.hpp"
#include "codecs/names.hpp"
#include "codecs/parse_value.hpp"

namespace weft {
namespace {

using Text = std::string_view;

struct Separators {
  char point;
  char thousands;
};
constexpr auto usual_separators = std::to_array<Separators>(
    {{'.', 0}, {',', 0}, {'.', ','}, {',', '.'}, {',', ' '}, {'.', ' '}, {'.', '\''}});

constexpr auto usual_formats =
    std::to_array<Text>({"%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%Y", "%m-%d-%Y", "%d/%m/%y",
                         "%m/%d/%y", "%d %b %Y", "%d-%b-%Y", "%d-%b-%y", "%b %d, %Y"});

size_t count_digits(Text text) {
  return std::min(text.find_first_not_of("0123456789"), text.size());
}

/// The bytes of the separator of thousands that `text` starts with. Any kind of space is a space.
size_t separator_size(Text text, char thousands) {
  if (thousands != 0 && text.starts_with(thousands)) return 1;
  if (thousands != ' ') return 0;
  return text.starts_with("\u00A0") ? 2 : text.starts_with("\u202F") ? 3 : 0;
}

std::optional<std::string> respell(Text text, Separators separators) {
  text = trim(text);
  std::string number;
  const auto copy = [&](size_t count) {
    number += text.substr(0, count);
    text.remove_prefix(count);
    return count;
  };
  copy(text.starts_with('-') || text.starts_with('+'));
  const bool padded = text.starts_with('0');
  size_t group = copy(count_digits(text));
  // Groups of two are India's.
  for (size_t size = 0; (size = separator_size(text, separators.thousands)) != 0;) {
    if (padded || group == 0 || group > 3) return std::nullopt;
    text.remove_prefix(size);
    group = copy(count_digits(text));
    if (group != 3 && (group != 2 || separator_size(text, separators.thousands) == 0))
      return std::nullopt;
  }
  if (text.starts_with(separators.point)) {
    number += '.';
    text.remove_prefix(1);
  }
  if (text.find_first_of(".,") != Text::npos) return std::nullopt;
  return number += text;
}

bool is_number(Text text, Separators separators) {
  const auto number = respell(text, separators);
  return number && parse_double(*number);
}

bool has_letter(const date_format::Format& format, Text letters) {
  return std::ranges::any_of(format, [&](const date_format::Item& item) {
    return item.specifier && letters.find(item.specifier->letter) != Text::npos;
  });
}

std::optional<NotationReader::Moment> read_in_format(Text text, const date_format::Format& format,
                                                     bool takes_clock) {
  constexpr Int128 year_1000 = Int128{-354'285} * nanos_per_day;
  if (format.empty()) return std::nullopt;
  const auto nanos = date_format::read_start(text, format);
  // %Y also reads two digits, which in a file never mean the first century.
  if (!nanos || *nanos < year_1000) return std::nullopt;
  if (text.empty()) return {{*nanos, has_letter(format, "HI"), has_letter(format, "z")}};
  if (!takes_clock || has_letter(format, "HI") || (text[0] != ' ' && text[0] != 'T'))
    return std::nullopt;
  const auto clock = parse_temporal(text.substr(1), types::time());
  if (!clock || !clock->exact) return std::nullopt;
  return {{*nanos + clock->value, true, false}};
}

std::string number_remedy(Text text) {
  std::vector<std::string> ways;
  const auto has = [&](char mark) { return text.find(mark) != Text::npos; };
  for (const Separators separators : usual_separators) {
    const auto [point, thousands] = separators;
    if (!is_number(text, separators) || (thousands == 0 && !has(point)) ||
        (thousands != 0 && is_number(text, {point, 0})) ||
        (thousands == ' ' && point == ',' && !has(point)))
      continue;
    std::vector<std::string> options;
    if (has(point)) options.push_back(fmt::format("DECIMAL_SEPARATOR '{}'", point));
    if (thousands != 0)
      options.push_back(
          fmt::format("THOUSANDS '{}'", std::string(1 + (thousands == '\''), thousands)));
    ways.push_back(fmt::format("{} if it means {}", fmt::join(options, " and "),
                               parse_double(respell(text, separators).value_or("")).value_or(0)));
  }
  return ways.empty() ? "" : fmt::format("add the option {}", fmt::join(ways, ", or "));
}

}  // namespace

NotationReader::NotationReader(const Notation& notation)
    : given_(notation),
      point_(notation.decimal_separator != 0 ? notation.decimal_separator
             : notation.thousands == '.'     ? ','
                                             : '.'),
      thousands_(notation.thousands),
      date_(date_format::parse(notation.date_format, true)),
      timestamp_(date_format::parse(notation.timestamp_format, true)) {}

std::optional<std::string> NotationReader::respell_number(Text text) const {
  return respell(text, {point_, thousands_});
}

bool NotationReader::takes_sql_form(Type type) const {
  const date_format::Format& format =
      type == types::date || timestamp_.empty() ? date_ : timestamp_;
  const auto is_field = [](const date_format::Item& item) { return item.specifier != nullptr; };
  std::string letters;
  for (const date_format::Item& item : format) {
    if (is_field(item)) letters += item.specifier->letter;
  }
  return !letters.starts_with("Yd") && !letters.starts_with('y');
}

std::optional<NotationReader::Moment> NotationReader::read_moment(Text text) const {
  text = trim(text);
  const auto moment = read_in_format(text, timestamp_, false);
  return moment ? moment : read_in_format(text, date_, true);
}

std::string NotationReader::remedy(Text text, Type type) const {
  if (type.is_number()) {
    const auto number = respell_number(text);
    if (!number || !parse_double(*number)) return number_remedy(text);
    return type.is(Family::integer) && has_sql_numbers() && !shows_decimal_separator(text, '.') &&
                   text.find('.') != Text::npos
               ? "add the option THOUSANDS '.' if the point divides thousands"
               : "";
  }
  if (!type.is_instant() || (takes_sql_form(type) && parse_temporal(text, type))) return "";
  if (has_formats()) {
    if (read_moment(text)) return "use a type that holds all of it";
    const bool by_date =
        given_.timestamp_format.empty() || (type == types::date && !given_.date_format.empty());
    return fmt::format("it does not match {} '{}'", by_date ? "DATEFORMAT" : "TIMESTAMPFORMAT",
                       by_date ? given_.date_format : given_.timestamp_format);
  }
  if (const auto formats = year_last_formats(text); !formats.empty()) {
    return fmt::format(
        "the order of day and month is never guessed: add the option DATEFORMAT '{}'",
        fmt::join(formats, "' or '"));
  }
  return type == types::date
             ? "write a date year first, as in 2026-01-31, or add the option DATEFORMAT"
             : "write it year first, as in 2026-01-31 09:30:00, or add the option TIMESTAMPFORMAT";
}

bool is_number_with_comma(Text text) {
  return text.find(',') != Text::npos && std::ranges::any_of(usual_separators, [&](Separators way) {
           return is_number(text, way);
         });
}

bool shows_decimal_separator(Text text, char mark) {
  const auto fits = [&](Separators way) { return way.point == mark && is_number(text, way); };
  return text.find(mark) != Text::npos && std::ranges::any_of(usual_separators, fits) &&
         !is_number(text, {mark == ',' ? '.' : ',', mark});
}

std::vector<Text> year_last_formats(Text text) {
  static const auto formats = [] {
    std::vector<date_format::Format> all;
    for (const Text format : usual_formats) all.push_back(date_format::parse(format, true));
    return all;
  }();
  std::vector<Text> found;
  for (size_t i = 0; i < formats.size(); ++i) {
    if (read_in_format(trim(text), formats[i], true)) found.push_back(usual_formats[i]);
  }
  return found;
}

}  // namespace weft
