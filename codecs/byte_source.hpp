#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "codecs/user_input.hpp"

namespace weft {

/// Bytes in order, from a file or a pipe.
class ByteSource {
 public:
  virtual ~ByteSource() = default;

  /// How many bytes it has put `into`, which is 0 only at the end. Nothing if a pipe stays empty
  /// for `patience_ms`. There must be room for at least `least_read_bytes`.
  virtual std::optional<size_t> read(std::span<char> into, int patience_ms) = 0;

  static constexpr size_t least_read_bytes = 64;
};
using ByteSourcePtr = std::unique_ptr<ByteSource>;

struct ByteRange {
  uint64_t begin = 0;
  uint64_t end = UINT64_MAX;
};

ByteSourcePtr bytes_of_pipe(File pipe);
ByteSourcePtr bytes_in_range(UserInput input, ByteRange range);

/// Whether these first bytes are those of gzip or zstd.
bool starts_compressed(std::string_view start);
bool is_compressed(const UserInput& input);
/// What a compressed file holds, in all its members.
ByteSourcePtr unpacked_bytes(const UserInput& input);

bool is_known_encoding(const std::string& encoding);
/// The text in UTF-8. Bytes that are not of the `encoding` become one that is not of UTF-8.
ByteSourcePtr recoded_bytes(ByteSourcePtr source, const std::string& encoding);

}  // namespace weft
