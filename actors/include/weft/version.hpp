#pragma once

#include <string_view>

namespace weft {

/// Major, minor and patch number. The build and the CMake package read theirs from this line.
inline constexpr std::string_view version = "0.1.0";

}  // namespace weft
