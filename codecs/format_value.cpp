#include "codecs/format_value.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include <fmt/format.h>

#include "codecs/calendar.hpp"
#include "codecs/cut_short.hpp"
#include "codecs/nested_text.hpp"
#include "codecs/row_texts.hpp"

namespace weft {
namespace {

// Each `write_` function returns the end of its text, and may scribble on the 8 bytes after it.

/// No value of fixed width has a longer text, scribbles included.
constexpr size_t most_value_bytes = 80;
constexpr uint64_t zeros = 0x3030303030303030;
constexpr uint64_t eight_digits = 100'000'000;

/// A byte for each of eight decimal digits, the first in the lowest.
uint64_t digits_of(uint64_t value) {
  const uint64_t fours = value / 10'000 | value % 10'000 << 32;
  const uint64_t hundreds = fours * 10'486 >> 20 & 0x0000007f0000007f;
  const uint64_t twos = hundreds | (fours - hundreds * 100) << 16;
  const uint64_t tens = twos * 103 >> 10 & 0x000f000f000f000f;
  return tens | (twos - tens * 10) << 8;
}

char* write_word(char* out, uint64_t word, int bytes) {
  std::memcpy(out, &word, sizeof word);
  return out + bytes;
}

/// With leading zeros, to a `count` of one or more digits that `value` fits.
char* write_digits(char* out, uint64_t value, int count) {
  if (count > 8) {
    out = write_digits(out, value / eight_digits, count - 8);
    return write_word(out, digits_of(value % eight_digits) | zeros, 8);
  }
  return write_word(out, (digits_of(value) | zeros) >> 8 * (8 - count), count);
}

char* write_unsigned(char* out, uint64_t value) {
  if (value >= eight_digits)
    return write_digits(write_unsigned(out, value / eight_digits), value % eight_digits, 8);
  const uint64_t digits = digits_of(value);
  const int leading = std::countr_zero(digits | uint64_t{1} << 56) / 8;
  return write_word(out, (digits | zeros) >> 8 * leading, 8 - leading);
}

char* write_sign(char* out, bool is_negative) {
  *out = '-';
  return out + is_negative;
}

uint64_t magnitude(int64_t value) { return value < 0 ? 0 - static_cast<uint64_t>(value) : value; }

char* write_integer(char* out, int64_t value) {
  return write_unsigned(write_sign(out, value < 0), magnitude(value));
}

/// A point and up to eight digits, with no zero at the end but for a lone one.
char* write_fraction(char* out, uint64_t hundred_millionths) {
  const uint64_t digits = digits_of(hundred_millionths);
  *out = '.';
  return write_word(out + 1, digits | zeros, 8 - std::countl_zero(digits | 1) / 8);
}

template <class T>
char* write_floating(char* out, T value) {
  if constexpr (std::is_same_v<T, double>) {
    // Prices and the like. Up to 15 digits that read back as the value are its shortest text.
    if (const double size = std::abs(value); size >= 1e-4 && size < 1e9) {
      // NOLINTNEXTLINE(bugprone-incorrect-roundings): the result is checked.
      const auto millionths = static_cast<int64_t>(size * 1e6 + 0.5);
      if (static_cast<double>(millionths) / 1e6 == size) {
        return write_fraction(write_unsigned(write_sign(out, value < 0), millionths / 1'000'000),
                              millionths % 1'000'000 * 100);
      }
    }
  }
  fmt::memory_buffer text;
  fmt::format_to(fmt::appender(text), "{}", std::isnan(value) ? std::abs(value) : value);
  char* end = std::copy_n(text.data(), text.size(), out);
  const bool is_whole = std::none_of(out, end, [](char c) { return c == '.' || c > '9'; });
  return is_whole ? write_fraction(end, 0) : end;
}

char* write_decimal(char* out, Int128 value, int scale, uint64_t one) {
  out = write_sign(out, value < 0);
  if (value == static_cast<int64_t>(value) && scale <= 18) {
    const uint64_t size = magnitude(static_cast<int64_t>(value));
    out = write_unsigned(out, size / one);
    *out = '.';
    return scale == 0 ? out : write_digits(out + 1, size % one, scale);
  }
  char* end =
      std::ranges::copy(fmt::format("{:0{}}", value < 0 ? -value : value, scale + 1), out).out;
  if (scale == 0) return end;
  std::copy_backward(end - scale, end, end + 1);
  end[-scale] = '.';
  return end + 1;
}

char* write_date(char* out, int64_t days) {
  const CivilDate date = civil_date(days);
  const uint64_t digits = digits_of(date.year * 10'000 + date.month * 100 + date.day) | zeros;
  out = write_word(out, (digits & 0xffffffff) | uint64_t{'-'} << 32, 5);
  return write_word(out, (digits >> 32 & 0xffff) | '-' << 16 | digits >> 48 << 24, 5);
}

char* write_clock(char* out, uint64_t nanos) {
  const uint64_t seconds = nanos / nanos_per_second;
  const uint64_t digits =
      digits_of(seconds / 3600 * 1'000'000 + seconds / 60 % 60 * 1'000 + seconds % 60);
  out = write_word(out, digits | 0x30303a30303a3030, 8);  // "00:00:00"
  const uint64_t rest = nanos % nanos_per_second;
  if (rest == 0) return out;
  if (rest % 10 == 0) return write_fraction(out, rest / 10);
  *out = '.';
  return write_digits(out + 1, rest, 9);
}

char* write_interval(char* const start, Interval interval) {
  char* out = start;
  const auto write_count = [&](int64_t count, std::string_view unit) {
    if (count != 0)
      out = std::ranges::copy(fmt::format("{} {}{} ", count, unit, std::abs(count) == 1 ? "" : "s"),
                              out)
                .out;
  };
  write_count(interval.months / 12, "year");
  write_count(interval.months % 12, "month");
  write_count(static_cast<int64_t>(interval.nanos / nanos_per_day), "day");
  const auto rest = static_cast<int64_t>(interval.nanos % nanos_per_day);
  if (rest == 0 && out != start) return out - 1;
  return write_clock(write_sign(out, rest < 0), std::abs(rest));
}

/// Calls `work(T{}, write)` for a type of fixed width, where `write(out, T)` writes one value.
template <class Work>
void visit_writer(Type type, char date_separator, const Work& work) {
  const auto narrow_or_wide = [&](const auto& write) {
    type.layout() == Layout::i32 ? work(int32_t{}, write) : work(int64_t{}, write);
  };
  switch (type.family()) {
    case Family::boolean:
      return work(uint8_t{}, [](char* out, uint8_t value) {
        return std::ranges::copy(std::string_view(value ? "true" : "false"), out).out;
      });
    case Family::floating:
      return work(double{}, [narrow = type == types::float32](char* out, double value) {
        return narrow ? write_floating(out, static_cast<float>(value)) : write_floating(out, value);
      });
    case Family::decimal: {
      const auto write =
          [scale = type.scale, one = static_cast<uint64_t>(power_of_ten(type.scale))](
              char* out, Int128 value) { return write_decimal(out, value, scale, one); };
      return type.layout() == Layout::i64 ? work(int64_t{}, write) : work(Int128{}, write);
    }
    case Family::date:
      return work(int32_t{}, [](char* out, int32_t days) { return write_date(out, days); });
    case Family::time:
      return narrow_or_wide([tick = nanos_per_tick(type)](char* out, int64_t ticks) {
        return write_clock(out, ticks * tick);
      });
    case Family::timestamp:
      return work(int64_t{}, [=, tick = nanos_per_tick(type), day = ticks_per_day(type)](
                                 char* out, int64_t ticks) {
        out = write_date(out, floor_div(ticks, day));
        *out = date_separator;
        out = write_clock(out + 1, floor_mod(ticks, day) * tick);
        return type.id == TypeId::timestamptz ? std::copy_n("+00:00", 6, out) : out;
      });
    case Family::interval:
      return work(Int128{}, [](char* out, Int128 bits) {
        return write_interval(out, Interval::unpack(bits));
      });
    default:
      return narrow_or_wide([](char* out, int64_t value) { return write_integer(out, value); });
  }
}

void append_blob(std::string& out, std::string_view bytes) {
  constexpr std::string_view hex = "0123456789ABCDEF";
  for (const char byte : bytes) {
    if (byte >= ' ' && byte <= '~' && byte != '\\' && byte != '\'' && byte != '"') {
      out += byte;
    } else {
      out += {'\\', 'x', hex[static_cast<uint8_t>(byte) / 16], hex[byte & 15]};
    }
  }
}

DictionaryPtr blob_texts(const Vector& blobs) {
  DictionaryBuilder texts;
  std::string text;
  for (size_t row = 0; row < blobs.size; ++row) {
    text.clear();
    if (!blobs.is_null(row)) append_blob(text, blobs.text(row));
    texts.add(text);
  }
  return std::move(texts).finish();
}

}  // namespace

void append_value(std::string& out, const Vector& vector, size_t row) {
  if (vector.type.is(Family::text)) {
    out += vector.text(row);
  } else if (vector.type == types::blob) {
    append_blob(out, vector.text(row));
  } else if (vector.type.is(Family::nested)) {
    out += (*nested_texts(vector.slice(row, 1), NestedStyle::sql))[0];
  } else {
    visit_writer(vector.type, ' ', [&]<class T>(T, const auto& write) {
      std::array<char, most_value_bytes> text{};
      out.append(text.data(), write(text.data(), vector.at<T>(row)));
    });
  }
}

DictionaryPtr value_texts(const Vector& vector, char date_separator) {
  if (vector.type.is(Family::text)) return row_texts(vector, SIZE_MAX);
  if (vector.type == types::blob) return blob_texts(vector);
  if (vector.type.is(Family::nested)) return nested_texts(vector, NestedStyle::sql);
  const size_t rows = vector.size;
  const auto offsets = allocate_array<uint64_t>(rows + 1);
  *offsets = 0;
  Buffer<char> bytes;
  visit_writer(vector.type, date_separator, [&]<class T>(T, const auto& write) {
    const T* values = vector.data<T>();
    const uint8_t* valid = vector.valid.get();
    uint64_t* ends = offsets.get() + 1;
    constexpr size_t step = 4'096;
    for (size_t first = 0; first < rows; first += step) {
      const size_t end = std::min(rows, first + step);
      bytes.resize(offsets.get()[first] + (end - first) * most_value_bytes);
      char* const start = bytes.data();
      char* out = start + offsets.get()[first];
      for (size_t row = first; row < end; ++row) {
        if (!valid || valid[row]) out = write(out, values[row]);
        ends[row] = out - start;
      }
    }
  });
  return std::make_shared<Dictionary>(Dictionary{rows, offsets, share(std::move(bytes))});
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
  std::string quoted = "'";
  for (const char c : cut_short(text, shown_bytes)) quoted.append(c == '\'' ? 2 : 1, c);
  return quoted + '\'';
}

}  // namespace weft
