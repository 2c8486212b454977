#pragma once

#include <span>
#include <vector>

#include "codecs/vector.hpp"

namespace weft {

/// Packs the words of a key into one integer, each in just the bits that its range needs.
class KeyPacking {
 public:
  static constexpr size_t most_bits = 63;
  /// Set in the packed form of a key that lies outside the ranges.
  static constexpr uint64_t outside = uint64_t{1} << most_bits;

  /// Widens the ranges to hold `words`, and says whether that changed how keys are packed. A range
  /// at least doubles when it grows, so that this happens a few times at most.
  bool cover(std::span<const Vector> words);

  size_t bits() const { return bits_; }
  /// Keys can be packed and unpacked only if they fit.
  bool fits() const { return bits_ <= most_bits; }

  /// Packs `count` rows from `first`.
  void pack(std::span<const Vector> words, size_t first, size_t count, uint64_t* out) const;
  /// As LONG words.
  std::vector<Vector> unpack(std::span<const uint64_t> keys) const;

 private:
  struct Field {
    int64_t least;  ///< Of the values seen.
    int64_t greatest;
    uint64_t base = 0;
    unsigned bits = 0;
    unsigned shift = 0;

    uint64_t mask() const { return bits == 0 ? 0 : ~uint64_t{0} >> (64 - bits); }
  };

  std::vector<Field> fields_;
  size_t bits_ = 0;
};

}  // namespace weft
