#pragma once

#include <span>
#include <string>
#include <string_view>

namespace weft {

/// Names ignore the case of ASCII letters. This is the spelling under which they are looked up.
std::string fold_case(std::string_view name);
bool same_name(std::string_view left, std::string_view right);

/// `text` without the white space around it.
std::string_view trim(std::string_view text);

/// The remedy for an unknown `name`: the nearest of `known`, or else the first few of them.
std::string suggest(std::string_view name, std::span<const std::string> known);

/// "1 row", "2 rows".
std::string counted(size_t count, std::string_view noun);

}  // namespace weft
