#pragma once

#include "codecs/batch_bytes.hpp"

/// Segments whose columns are compressed, each by itself, so that a reader unpacks only those that
/// it needs.
namespace weft {

/// A column is unpacked whole, so such a segment has no more rows than a task usually reads.
inline constexpr size_t most_packed_rows = 262'144;
/// Added to the type of a packed column, so that a build that knows of none refuses it.
inline constexpr uint8_t packed_type_mark = 0x80;

/// Takes the result of `encode_segment`. A column that would not shrink stays as it is.
Bytes pack_segment(const Bytes& segment);
/// Throws `ErrorKind::damaged` unless the bytes hold just so many.
Bytes unpack_column(const Bytes& packed, size_t plain_size);

}  // namespace weft
