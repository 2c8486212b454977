#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "codecs/vector.hpp"

namespace weft {

/// The name `column=value` of a folder, in which no byte of either means anything to a path, a glob
/// or a reader of such folders. Nothing if it would be too long for a file system.
std::optional<std::string> hive_folder(std::string_view column, const Vector& value);

/// A name of bounded length for any value. It has no `=`, so no reader takes it for a key.
std::string plain_folder(std::string_view column, const Vector& value);

}  // namespace weft
