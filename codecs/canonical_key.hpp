#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "codecs/vector.hpp"

/// One form for a key, whatever the width or unit of its type within a family. Stored partitions
/// rest on it, so it must never change.
namespace weft {

/// Bytes that compare as the values do, with NULL last.
std::string encode_key(const Vector& vector, size_t row = 0);
/// The value as a constant of `type`, which must be able to hold it.
Vector decode_key(std::string_view key, Type type);

inline constexpr std::string_view null_key = "\x02";
/// Sorts after every value and NULL, and decodes as NULL.
inline constexpr std::string_view unmatched_key = "\x03";

/// A LONG for each row, equal wherever the keys are, NULL included.
Vector hash_keys(const Vector& vector);

/// Names a partition or a group: an encoded key for each level of its scheme. Keys compare in
/// source order.
using GroupKey = std::vector<std::string>;

}  // namespace weft
