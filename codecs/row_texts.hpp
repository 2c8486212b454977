#pragma once

#include "codecs/vector.hpp"

namespace weft {

/// The string of each row of `text`, end to end, and an empty one for a NULL. Null if they would
/// take more than `most_bytes`.
DictionaryPtr row_texts(const Vector& text, size_t most_bytes);

/// If a column of the parts has about an entry for each row, as plain text from a file has, gives
/// it one dictionary of all those entries. The parts can then be concatenated with no hashing.
void append_dictionaries(std::span<Batch> parts, size_t column);

}  // namespace weft
