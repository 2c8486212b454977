#pragma once

#include "codecs/vector.hpp"

namespace weft {

enum class NestedStyle : uint8_t {
  sql,   ///< `[1, NULL]`, `{'a': 1}` and, for a map, `{key=1}`.
  json,  ///< A map is an object, with the text of its keys.
};

/// The text of each row of a nested vector that has one or more. That of a NULL is arbitrary.
DictionaryPtr nested_texts(const Vector& vector, NestedStyle style);

}  // namespace weft
