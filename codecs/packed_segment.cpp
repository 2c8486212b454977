#include "codecs/packed_segment.hpp"

#include "codecs/block_codec.hpp"
#include "codecs/hash.hpp"

namespace weft {
namespace {

constexpr size_t alignment = 16;
constexpr size_t least_packed_bytes = 256;
constexpr int zstd_level = 1;

void append_padded(Buffer<uint8_t>& out, std::span<const uint8_t> bytes) {
  const size_t start = out.size();
  out.resize(start + (bytes.size() + alignment - 1) / alignment * alignment);
  std::fill(std::ranges::copy(bytes, out.data() + start).out, out.data() + out.size(), 0);
}

}  // namespace

Bytes pack_segment(const Bytes& segment) {
  const BatchReader plain(segment);
  const auto codec = make_codec("zstd", zstd_level);
  capnp::MallocMessageBuilder header;
  header.setRoot(*Message<wire::BatchHeader>(BatchReader::header_bytes(segment)));
  Buffer<uint8_t> body;
  for (size_t position = 0; auto column : header.getRoot<wire::BatchHeader>().getColumns()) {
    const Bytes own = plain.column_bytes(position++);
    const Bytes packed = own.size < least_packed_bytes ? own : compress(*codec, own.span());
    column.setOffset(body.size());
    append_padded(body, (packed.size < own.size ? packed : own).span());
    if (packed.size >= own.size) continue;
    column.setTypeId(column.getTypeId() | packed_type_mark);
    column.setPlainSize(own.size);
    column.setSize(packed.size);
    column.setChecksum(hash_bytes(packed.span()));
  }
  const Bytes head = serialise(header);
  const uint64_t head_size = head.size;
  Buffer<uint8_t> whole;
  append_padded(whole, {reinterpret_cast<const uint8_t*>(&head_size), sizeof head_size});
  append_padded(whole, head.span());
  append_padded(whole, body);
  const size_t size = whole.size();
  return {share(std::move(whole)), size};
}

Bytes unpack_column(const Bytes& packed, size_t plain_size) {
  return decompress(*make_codec("zstd"), packed.span(), plain_size);
}

}  // namespace weft
