#pragma once

#include <memory>
#include <string>

#include <arrow/type_fwd.h>
#include <arrow/util/compression.h>

#include "codecs/memory.hpp"

namespace weft {

/// `name` is as Arrow spells it. Null for "uncompressed". A codec serves one thread.
std::unique_ptr<arrow::util::Codec> make_codec(
    const std::string& name, int level = arrow::util::kUseDefaultCompressionLevel);

/// One whole frame.
Bytes compress(arrow::util::Codec& codec, std::span<const uint8_t> plain);
/// Throws `ErrorKind::damaged` unless the frame holds just `plain_size` bytes.
Bytes decompress(arrow::util::Codec& codec, std::span<const uint8_t> frame, size_t plain_size);

/// Shares the buffer's memory.
Bytes bytes_in(std::shared_ptr<arrow::Buffer> buffer);

}  // namespace weft
