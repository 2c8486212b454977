#pragma once

#include "codecs/vector.hpp"

namespace weft {

/// A flat BOOL with no NULLs: whether `condition` is known to be `wanted`.
Vector is_known_to_be(const Vector& condition, bool wanted);

}  // namespace weft
