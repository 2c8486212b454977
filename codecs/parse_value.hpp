#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "codecs/type.hpp"

/// SQL's rules for reading a value from text, shared by literals, CAST and the CSV reader. Each
/// function ignores white space around the value, and gives nothing if the text is not one.
namespace weft {

/// An integer in a type's own steps, and whether finer digits were dropped to get it.
struct Parsed {
  Int128 value;
  bool exact = true;
};

std::optional<bool> parse_boolean(std::string_view text);
std::optional<double> parse_double(std::string_view text);
std::optional<float> parse_float(std::string_view text);
/// A number such as "-12.5" or "1e3", times 10^scale and rounded half away from zero.
std::optional<Parsed> parse_scaled(std::string_view text, int scale);
/// A DATE, TIME or TIMESTAMP. The year comes first, as in 2023-07-11, 2023/7/11, 2023.07.11 or
/// 20230711. An offset such as +02:00 is applied for a TIMESTAMPTZ; elsewhere it is a dropped
/// digit.
std::optional<Parsed> parse_temporal(std::string_view text, Type type);
/// Such as "1 day 02:30:00" or "500 ms", packed.
std::optional<Int128> parse_interval(std::string_view text);
/// Bytes, where \xFF stands for one.
std::optional<std::string> parse_blob(std::string_view text);

/// A count of bytes, such as "256MB" or "1.5 GiB". Either way, each unit is 1,024 of the one
/// before.
std::optional<size_t> parse_size(std::string_view text);

bool is_utf8(std::string_view text);

}  // namespace weft
