#pragma once

#include <cstdint>
#include <span>
#include <string_view>

/// Stored checksums and HASH partitions rest on these functions. Their results must never change.
namespace weft {

/// XXH3, 64 bits.
uint64_t hash_bytes(std::span<const uint8_t> bytes);

inline std::span<const uint8_t> bytes_of(std::string_view text) {
  return {reinterpret_cast<const uint8_t*>(text.data()), text.size()};
}

inline std::string_view text_of(std::span<const uint8_t> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

inline uint64_t hash_text(std::string_view text) { return hash_bytes(bytes_of(text)); }

/// The finaliser of SplitMix64.
inline uint64_t hash_word(uint64_t word) {
  word = (word ^ (word >> 30)) * 0xbf58476d1ce4e5b9;
  word = (word ^ (word >> 27)) * 0x94d049bb133111eb;
  return word ^ (word >> 31);
}

}  // namespace weft
