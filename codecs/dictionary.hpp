#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "codecs/memory.hpp"

namespace weft {

/// The strings that the codes of a text vector stand for. It has at least one, so that the code
/// under a NULL is safe to read. Its entries need be neither distinct nor all in use.
struct Dictionary {
  size_t size = 0;
  std::shared_ptr<const uint64_t> offsets;  ///< `size + 1` of them, into `bytes`.
  std::shared_ptr<const char> bytes;

  std::string_view operator[](size_t code) const {
    const uint64_t* at = offsets.get() + code;
    return {bytes.get() + at[0], at[1] - at[0]};
  }
  size_t byte_count() const { return offsets.get()[size]; }
};

using DictionaryPtr = std::shared_ptr<const Dictionary>;

class DictionaryBuilder {
 public:
  /// Returns the new entry's code.
  int32_t add(std::string_view text);

  size_t size() const { return offsets_.size() - 1; }
  std::string_view operator[](size_t code) const {
    return {bytes_.data() + offsets_[code], offsets_[code + 1] - offsets_[code]};
  }

  DictionaryPtr finish() &&;

 private:
  Buffer<uint64_t> offsets_{0};
  Buffer<char> bytes_;
};

}  // namespace weft
