#pragma once

#include <string>
#include <string_view>

namespace weft {

/// `text` or, if it is longer than `bytes`, as many whole characters as fit in those, and "...".
inline std::string cut_short(std::string_view text, size_t bytes) {
  if (text.size() <= bytes) return std::string(text);
  while (bytes > 0 && (text[bytes] & 0xc0) == 0x80) --bytes;
  return std::string(text.substr(0, bytes)) + "...";
}

}  // namespace weft
