#include "codecs/dictionary.hpp"

#include <algorithm>

#include "codecs/errors.hpp"
#include "codecs/limits.hpp"

namespace weft {

int32_t DictionaryBuilder::add(std::string_view text) {
  if (size() == limits::rows_held) {
    throw error(ErrorKind::resources, "a column passes the limit of {} strings", limits::rows_held);
  }
  const size_t start = bytes_.size();
  if (start + text.size() > bytes_.capacity()) {
    // With an allocator of its own, a vector would move its bytes one at a time.
    Buffer<char> larger;
    larger.reserve(std::max(2 * start, start + text.size()));
    larger.resize(start);
    std::copy_n(bytes_.data(), start, larger.data());
    bytes_.swap(larger);
  }
  bytes_.resize(start + text.size());
  text.copy(bytes_.data() + start, text.size());
  offsets_.push_back(bytes_.size());
  return static_cast<int32_t>(size() - 1);
}

DictionaryPtr DictionaryBuilder::finish() && {
  if (size() == 0) add("");
  bytes_.reserve(1);  // Never a null pointer, which memcmp and memcpy may not be given.
  const size_t count = size();
  return std::make_shared<Dictionary>(
      Dictionary{count, share(std::move(offsets_)), share(std::move(bytes_))});
}

}  // namespace weft
