#pragma once

#include <array>
#include <bit>
#include <cstring>
#include <optional>
#include <string_view>

#include "codecs/calendar.hpp"

/// Shortcuts for the commonest ways to write a value, which read eight bytes at a time and so need
/// 16 readable bytes after the text. They make no rules: each agrees with parse_value.hpp, or gives
/// up and leaves the text to it.
namespace weft::plain {

inline constexpr size_t most_digits = 18;
inline constexpr auto powers = [] {
  std::array<uint64_t, most_digits + 1> all{1};
  for (size_t i = 1; i < all.size(); ++i) all[i] = 10 * all[i - 1];
  return all;
}();

constexpr uint64_t in_each_byte(char c) { return 0x0101010101010101 * static_cast<uint8_t>(c); }

inline uint64_t word_at(const char* at) {
  static_assert(std::endian::native == std::endian::little);
  uint64_t word = 0;
  std::memcpy(&word, at, sizeof word);
  return word;
}

/// Sets the top bit of the first byte that is below `bound`, and of none before it.
inline uint64_t bytes_below(uint64_t word, char bound) {
  return (word - in_each_byte(bound)) & ~word & in_each_byte('\x80');
}
inline uint64_t bytes_equal(uint64_t word, char c) {
  return bytes_below(word ^ in_each_byte(c), 1);
}

/// Takes a word from whose bytes '0' has been removed.
inline uint64_t non_digits(uint64_t word) {
  return ((word + in_each_byte(0x76)) | word) & in_each_byte('\x80');
}

/// Reads 1 to 8 digits.
inline bool read_word(const char* at, size_t count, uint64_t& value) {
  const uint64_t word = (word_at(at) ^ in_each_byte('0')) << (64 - 8 * count);
  const uint64_t pairs = ((word * 2561) >> 8) & 0x00FF00FF00FF00FF;
  const uint64_t fours = ((pairs * 6553601) >> 16) & 0x0000FFFF0000FFFF;
  value = (fours * 42949672960001) >> 32;
  return non_digits(word) == 0;
}

inline bool read_digits(const char* at, size_t count, uint64_t& value) {
  if (count - 1 < 8) return read_word(at, count, value);
  if (count - 1 >= most_digits) return false;
  size_t done = (count - 1) % 8 + 1;
  bool good = read_word(at, done, value);
  for (uint64_t low = 0; done < count; done += 8) {
    good &= read_word(at + done, 8, low);
    value = value * powers[8] + low;
  }
  return good;
}

/// As in -12.50, which has the digits 1250 and two places.
struct Number {
  uint64_t digits = 0;
  size_t places = 0;
  bool negative = false;

  int64_t with_sign(uint64_t size) const { return static_cast<int64_t>(negative ? -size : size); }
};

inline bool read_integer(std::string_view text, Number& number) {
  number.negative = text.starts_with('-');
  return read_digits(text.data() + number.negative, text.size() - number.negative, number.digits);
}

inline bool read_number(std::string_view text, char point, Number& number) {
  number.negative = text.starts_with('-');
  const char* at = text.data() + number.negative;
  const size_t size = text.size() - number.negative;
  size_t whole = std::countr_zero(bytes_equal(word_at(at), point)) / 8;
  if (whole == 8) whole += std::countr_zero(bytes_equal(word_at(at + 8), point)) / 8;
  number.places = 0;
  if (whole >= size) return read_digits(at, size, number.digits);
  number.places = size - whole - 1;
  uint64_t fraction = 0;
  if (size > most_digits + 1 || at[whole] != point || !read_digits(at, whole, number.digits) ||
      !read_digits(at + whole + 1, number.places, fraction))
    return false;
  number.digits = number.digits * powers[number.places] + fraction;
  return true;
}

/// Reads the likes of 2023-07-11, and remembers the last one.
class DateReader {
 public:
  static constexpr size_t size = 10;

  bool read(const char* at, int64_t& days) {
    const uint64_t head = word_at(at);
    const uint64_t tail = word_at(at + 2);
    if (head != head_ || tail != tail_) {
      head_ = head;
      tail_ = tail;
      days_ = days_at(at);
    }
    days = days_.value_or(0);
    return days_.has_value();
  }

 private:
  static std::optional<int32_t> days_at(const char* at) {
    uint64_t year = 0;
    uint64_t month = 0;
    uint64_t day = 0;
    if (at[4] != at[7] || at[4] < '-' || at[4] > '/' || !read_word(at, 4, year) ||
        !read_word(at + 5, 2, month) || !read_word(at + 8, 2, day))
      return std::nullopt;
    return days_of({static_cast<int>(year), static_cast<int>(month), static_cast<int>(day)});
  }

  uint64_t head_ = 0;
  uint64_t tail_ = 0;
  std::optional<int32_t> days_;
};

/// A time of day such as 09:25:21.401, whose fraction has the digits 401 and three places.
struct Clock {
  int64_t seconds = 0;
  Number fraction;

  /// In steps of 10^-scale seconds, if no digit is lost.
  bool to_ticks(size_t scale, int64_t& ticks) const {
    uint64_t part = fraction.digits;
    if (fraction.places <= scale) {
      part *= powers[scale - fraction.places];
    } else {
      const uint64_t step = powers[fraction.places - scale];
      if (part % step != 0) return false;
      part /= step;
    }
    ticks = seconds * static_cast<int64_t>(powers[scale]) + static_cast<int64_t>(part);
    return true;
  }
};

inline bool read_clock(std::string_view text, Clock& clock) {
  constexpr uint64_t colons = 0x0000FF0000FF0000;
  if (text.size() < 8) return false;
  const uint64_t word = word_at(&text.front()) ^ word_at("00:00:00");
  const uint64_t pairs = word * 10 + (word >> 8);
  const uint64_t hour = pairs & 0xFF;
  const uint64_t minute = (pairs >> 24) & 0xFF;
  const uint64_t second = (pairs >> 48) & 0xFF;
  if ((non_digits(word) | (word & colons)) != 0 || hour > 23 || minute > 59 || second > 59)
    return false;
  clock = {static_cast<int64_t>((hour * 60 + minute) * 60 + second)};
  if (text.size() == 8) return true;
  clock.fraction.places = text.size() - 9;
  return text[8] == '.' && clock.fraction.places <= 9 &&
         read_digits(text.data() + 9, clock.fraction.places, clock.fraction.digits);
}

/// A date, a space or a T, a clock, and perhaps a Z or +00.
inline bool read_moment(std::string_view text, DateReader& dates, Clock& clock) {
  if (text.size() <= DateReader::size) return false;
  const char between = text[DateReader::size];
  std::string_view rest = text.substr(DateReader::size + 1);
  rest.remove_suffix(rest.ends_with('Z') ? 1 : rest.ends_with("+00") ? 3 : 0);
  int64_t days = 0;
  if ((between != ' ' && between != 'T') || !dates.read(&text.front(), days) ||
      !read_clock(rest, clock))
    return false;
  clock.seconds += days * 86'400;
  // Beyond this, nanoseconds would not fit a LONG.
  return clock.seconds > -9'000'000'000 && clock.seconds < 9'000'000'000;
}

}  // namespace weft::plain
