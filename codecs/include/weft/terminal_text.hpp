#pragma once

#include <string>
#include <string_view>

namespace weft {

/// `text` as one line that cannot command a terminal: control characters, those that turn the
/// direction of writing, and bytes that are not UTF-8 are escaped.
std::string printable(std::string_view text);

/// The columns of a terminal that a printable text takes.
size_t display_width(std::string_view text);

/// A printable text in at most `width` columns, of which it has one or more. If it is cut, it ends
/// in "…".
std::string cut_to_width(std::string_view text, size_t width);

}  // namespace weft
