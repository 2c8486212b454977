#include "codecs/block_codec.hpp"

#include <arrow/buffer.h>

#include "codecs/arrow_arrays.hpp"

namespace weft {

using arrow::util::Codec;

std::unique_ptr<Codec> make_codec(const std::string& name, int level) {
  return checked(Codec::Create(checked(Codec::GetCompressionType(name)), level));
}

Bytes compress(Codec& codec, std::span<const uint8_t> plain) {
  const int64_t room = codec.MaxCompressedLen(std::ssize(plain), plain.data());
  const auto frame = allocate_array<uint8_t>(room);
  const int64_t size = checked(codec.Compress(std::ssize(plain), plain.data(), room, frame.get()));
  return {frame, static_cast<size_t>(size)};
}

Bytes decompress(Codec& codec, std::span<const uint8_t> frame, size_t plain_size) {
  const auto plain = allocate_array<uint8_t>(plain_size);
  const auto wanted = static_cast<int64_t>(plain_size);
  if (codec.Decompress(std::ssize(frame), frame.data(), wanted, plain.get()).ValueOr(-1) != wanted)
    throw Error(ErrorKind::damaged, "compressed bytes do not unpack");
  return {plain, plain_size};
}

Bytes bytes_in(std::shared_ptr<arrow::Buffer> buffer) {
  const arrow::Buffer& bytes = *buffer;
  return {{std::move(buffer), bytes.data()}, static_cast<size_t>(bytes.size())};
}

}  // namespace weft
