#pragma once

#include <functional>
#include <vector>

#include "codecs/byte_source.hpp"
#include "codecs/text_options.hpp"

namespace weft {

/// Cuts a text file into ranges of whole rows, of about `piece_bytes`. The first starts the file
/// and holds the skipped lines. One that is compressed or not UTF-8 stays whole. A line break
/// between quotes is never taken for the end of a row, which may need all of the file to be read,
/// with a call of `check_cancelled` for each block. For JSON the options must have no quote.
std::vector<ByteRange> cut_into_pieces(const UserInput& input, const TextOptions& options,
                                       uint64_t piece_bytes,
                                       const std::function<void()>& check_cancelled);

}  // namespace weft
