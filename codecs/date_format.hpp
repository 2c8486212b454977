#pragma once

#include <array>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "codecs/type.hpp"

/// Formats such as %d/%m/%Y, shared by strftime, strptime and the readers of text files.
namespace weft::date_format {

using Text = std::string_view;

inline constexpr auto day_names = std::to_array<Text>(
    {"Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"});
inline constexpr auto month_names =
    std::to_array<Text>({"January", "February", "March", "April", "May", "June", "July", "August",
                         "September", "October", "November", "December"});

/// A moment in parts. Text that is read leaves some unset, at -1.
struct Parts {
  int64_t year = 1900, month = 1, day = 1, hour = 0, minute = 0, second = 0;
  int64_t short_year = -1, year_day = -1, clock_hour = -1, half = -1;
  int64_t millis = 0, micros = 0, nanos = 0;
  int64_t weekday = 0, iso_weekday = 0, iso_year = 0, iso_week = 0, sunday_week = 0,
          monday_week = 0;
  int64_t offset_minutes = 0;
};

struct Specifier {
  char letter;
  int64_t Parts::* part;
  int width;  ///< In digits; or in letters, and then 0 for the whole name.
  std::span<const Text> names;
  int64_t first = 0;  ///< The value of the first name.
};

/// A specifier, or else one byte as it stands.
struct Item {
  const Specifier* specifier = nullptr;
  bool is_padded = true;
  char literal = 0;
};
using Format = std::vector<Item>;

/// Throws `ErrorKind::usage` for a specifier that is not supported.
Format parse(Text text, bool for_reading);
Text name_of(const Specifier& specifier, size_t index);

/// In nanoseconds since 1970. White space around the text is ignored.
std::optional<Int128> read_moment(Text text, const Format& format);
/// The same for the start of `text`, which it removes.
std::optional<Int128> read_start(Text& text, const Format& format);

}  // namespace weft::date_format
