#include "codecs/hive_folder.hpp"

#include <climits>

#include <fmt/format.h>

#include "codecs/canonical_key.hpp"
#include "codecs/format_value.hpp"
#include "codecs/hash.hpp"
#include "codecs/names.hpp"

namespace weft {
namespace {

constexpr std::string_view null_folder = "__HIVE_DEFAULT_PARTITION__";

bool is_unreserved(uint8_t c) {
  return (c >= '0' && c <= '9') || (c >= 'A' && c <= 'Z') || (c >= 'a' && c <= 'z') || c == '-' ||
         c == '_' || c == '.' || c == '~';
}

/// Readers pass over such a name.
bool is_hidden(std::string_view name) { return name.starts_with('.') || name.starts_with('_'); }

/// With percent signs, for all but the bytes that `stays` picks.
template <class Stays>
std::string escaped(std::string_view text, bool escapes_first, const Stays& stays) {
  std::string result;
  for (const char c : text) {
    const auto byte = static_cast<uint8_t>(c);
    if (stays(byte) && !(escapes_first && result.empty())) {
      result += c;
    } else {
      result += fmt::format("%{:02X}", byte);
    }
  }
  return result;
}

}  // namespace

std::optional<std::string> hive_folder(std::string_view column, const Vector& value) {
  const auto is_wordy = [](uint8_t c) { return is_unreserved(c) || c == ' ' || c >= 0x80; };
  // Other programs do not unescape the name of a column.
  const std::string name = escaped(column, is_hidden(column), is_wordy) + '=';
  const std::string text = value.is_null() ? std::string(null_folder) : value_text(value);
  const bool looks_null = !value.is_null() && (same_name(text, "NULL") || text == null_folder);
  std::string folder = name + escaped(text, looks_null, is_unreserved);
  if (folder.size() > NAME_MAX) folder = name + escaped(text, looks_null, is_wordy);
  return folder.size() > NAME_MAX ? std::nullopt : std::optional(folder);
}

std::string plain_folder(std::string_view column, const Vector& value) {
  constexpr size_t shown_bytes = 40;
  const std::string text = fmt::format("{}-{}", column, value_text(value)).substr(0, shown_bytes);
  return fmt::format("{}-{:016x}", escaped(text, is_hidden(text), is_unreserved),
                     hash_text(encode_key(value)));
}

}  // namespace weft
