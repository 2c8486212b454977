#pragma once

#include "codecs/dictionary.hpp"

namespace weft {

/// Throws `ErrorKind::data` unless each entry is UTF-8 by itself.
void require_utf8(const Dictionary& words);

}  // namespace weft
