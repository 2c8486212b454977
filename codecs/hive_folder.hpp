#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "codecs/vector.hpp"

namespace weft {

/// The name `column=value` of a folder, in which no byte of either means anything to a path, a glob
/// or a reader of such folders. Nothing if it would be too long for a file system.
std::optional<std::string> hive_folder(std::string_view column, const Vector& value);

/// A short name for a value that has no `hive_folder`. It is not of that form, so no reader takes
/// it for a key.
std::string hashed_folder(const Vector& value);

}  // namespace weft
