#include <algorithm>
#include <clocale>
#include <cwchar>

#include <fmt/format.h>
#include <weft/terminal_text.hpp>

#include "codecs/text_rows.hpp"

namespace weft {
namespace {

constexpr wchar_t not_utf8 = 0x11'0000;

struct Character {
  wchar_t code;
  size_t bytes = 1;
  size_t width = 1;
};

Character first_character(std::string_view text) {
  if ((text.front() & 0x80) == 0) return {text.front()};
  static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t outer = uselocale(utf8);
  std::mbstate_t state{};
  wchar_t code = 0;
  const size_t bytes = std::mbrtowc(&code, text.data(), text.size(), &state);
  const int width = wcwidth(code);
  uselocale(outer);
  if (bytes > text.size() || code >= not_utf8) return {not_utf8};
  return {code, bytes, width < 0 ? 1 : static_cast<size_t>(width)};
}

/// The second set of control characters, the separators of lines, and the changes of direction.
bool is_wide_control(wchar_t code) {
  return (code >= 0x80 && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
         (code >= 0x2066 && code <= 0x2069);
}

bool is_plain(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; });
}

}  // namespace

std::string printable(std::string_view text) {
  if (is_plain(text)) return std::string(text);
  std::string out;
  while (!text.empty()) {
    const Character next = first_character(text);
    if (next.code == not_utf8) {
      out += fmt::format("\\x{:02X}", static_cast<uint8_t>(text.front()));
    } else if (is_wide_control(next.code)) {
      out += fmt::format("\\u{:04x}", static_cast<int>(next.code));
    } else {
      append_escaped(out, text.substr(0, next.bytes));
    }
    text.remove_prefix(next.bytes);
  }
  return out;
}

size_t display_width(std::string_view text) {
  if (is_plain(text)) return text.size();
  size_t width = 0;
  while (!text.empty()) {
    const Character next = first_character(text);
    width += next.width;
    text.remove_prefix(next.bytes);
  }
  return width;
}

std::string cut_to_width(std::string_view text, size_t width) {
  size_t kept = 0;
  for (size_t at = 0, used = 0; at < text.size();) {
    const Character next = first_character(text.substr(at));
    at += next.bytes;
    used += next.width;
    if (used > width) return std::string(text.substr(0, kept)) + "…";
    if (used < width) kept = at;
  }
  return std::string(text);
}

}  // namespace weft
