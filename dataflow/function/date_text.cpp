#include <algorithm>
#include <array>

#include "codecs/calendar.hpp"
#include "codecs/date_format.hpp"
#include "codecs/errors.hpp"
#include "codecs/format_value.hpp"
#include "dataflow/function/row_function.hpp"
#include "dataflow/function/weeks.hpp"

namespace weft {
namespace {

using namespace date_format;

Format format_of(const Vector* given, bool for_reading) {
  if (!given) throw Error(ErrorKind::usage, "the format of a date must be a constant");
  return given->is_null() ? Format() : parse(given->text(), for_reading);
}

void set_date(Parts& parts, int64_t days) {
  const CivilDate date = civil_date(days);
  parts.year = date.year;
  parts.short_year = date.year % 100;
  parts.month = date.month;
  parts.day = date.day;
  parts.year_day = day_of_year(days);
  parts.iso_weekday = iso_weekday(days);
  parts.weekday = parts.iso_weekday % 7;
  parts.iso_year = iso_year(days);
  parts.iso_week = iso_week(days);
  parts.sunday_week = (parts.year_day + 6 - parts.weekday) / 7;
  parts.monday_week = (parts.year_day + 7 - parts.iso_weekday) / 7;
}

void set_clock(Parts& parts, int64_t nanos) {
  const int64_t seconds = nanos / nanos_per_second;
  parts.hour = seconds / 3'600;
  parts.clock_hour = (parts.hour + 11) % 12 + 1;
  parts.half = parts.hour / 12;
  parts.minute = seconds / 60 % 60;
  parts.second = seconds % 60;
  parts.nanos = nanos % nanos_per_second;
  parts.micros = parts.nanos / 1'000;
  parts.millis = parts.micros / 1'000;
}

void write(std::string& out, const Item& item, const Parts& parts) {
  if (!item.specifier) return out.push_back(item.literal);
  const Specifier& specifier = *item.specifier;
  const int64_t value = parts.*specifier.part;
  if (!specifier.names.empty()) return void(out += name_of(specifier, value - specifier.first));
  if (specifier.letter == 'z') out += '+';
  const fmt::format_int digits(value);
  if (item.is_padded && std::ssize(digits) < specifier.width)
    out.append(specifier.width - digits.size(), '0');
  out.append(digits.data(), digits.size());
}

std::optional<Signature> bind_strftime(Text /*name*/, Arguments arguments) {
  const bool format_is_first = arguments.size() == 2 && arguments[1].type.is_instant();
  std::vector<Type> parameters(2, types::string);
  parameters[format_is_first] = types::timestamp();
  auto signature = match_parameters(arguments, parameters, 2, types::string);
  if (!signature) return std::nullopt;
  if (arguments[format_is_first].type.is_instant())
    signature->parameters[format_is_first] = arguments[format_is_first].type;
  format_of(arguments[!format_is_first].constant, false);
  return signature;
}

Vector write_moments(const Call& call) {
  const bool format_is_first = call.args[1].type.is_instant();
  const Format format = format_of(&call.args[!format_is_first], false);
  const Vector& moments = call.args[format_is_first];
  const int64_t per_day = ticks_per_day(moments.type);
  const int64_t tick = nanos_per_tick(moments.type);
  const Vector ticks = as_long(moments);
  Parts parts;
  std::optional<int64_t> known_day;
  std::string text;
  return compute_rows(call, [&](size_t row) {
    const auto value = ticks.at<int64_t>(row);
    if (const int64_t day = floor_div(value, per_day); day != known_day)
      set_date(parts, *(known_day = day));
    set_clock(parts, floor_mod(value, per_day) * tick);
    text.clear();
    for (const Item& item : format) write(text, item, parts);
    return Text(text);
  });
}

std::optional<Signature> bind_strptime(Text /*name*/, Arguments arguments) {
  auto signature =
      match_parameters(arguments, {types::string, types::string}, 2, types::timestamp());
  if (!signature) return std::nullopt;
  for (const Item& item : format_of(arguments[1].constant, true)) {
    if (item.specifier && item.specifier->letter == 'z') signature->result.id = TypeId::timestamptz;
    if (item.specifier && item.specifier->letter == 'n') signature->result.scale = 9;
  }
  return signature;
}

Vector read_moments(const Call& whole) {
  const Format format = format_of(&whole.args[1], true);
  const int64_t tick = nanos_per_tick(whole.result);
  const ValueRange range = value_range(whole.result);
  return on_distinct_text(whole, [&](const Call& call) {
    Vector read{types::boolean, false, call.rows};
    uint8_t* valid = make_validity(read);
    std::memset(valid, 1, call.rows);
    const Vector moments = compute_rows(call, [&](size_t row) -> int64_t {
      const auto nanos = read_moment(call.args[0].text(row), format);
      if (nanos && range.holds(*nanos / tick)) return static_cast<int64_t>(*nanos / tick);
      if (call.name != "try_strptime") {
        throw error(ErrorKind::data, "{} is not a time in the format {}",
                    value_literal(call.args[0], row), value_literal(call.args[1], row));
      }
      return valid[row] = 0;
    });
    return with_nulls_of(moments, read);
  });
}

Text day_name(Ticks<types::date> date) { return day_names[iso_weekday(date.count) % 7]; }
Text month_name(Ticks<types::date> date) { return month_names[civil_date(date.count).month - 1]; }

constexpr auto functions = std::to_array<ScalarFunction>({
    {"strftime", bind_strftime, write_moments},
    {"strptime", bind_strptime, read_moments},
    {"try_strptime", bind_strptime, read_moments},
    row_function<day_name>("dayname"),
    row_function<month_name>("monthname"),
});

}  // namespace

std::span<const ScalarFunction> date_text_functions() { return functions; }

}  // namespace weft
