#include "codecs/hash.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace weft {

uint64_t hash_bytes(std::span<const uint8_t> bytes) {
  return XXH3_64bits(bytes.data(), bytes.size());
}

}  // namespace weft
