#include "codecs/utf8_entries.hpp"

#include "codecs/errors.hpp"
#include "codecs/parse_value.hpp"
#include "codecs/simd.hpp"

namespace weft {

void require_utf8(const Dictionary& words) {
  const std::string_view all(words.bytes.get(), words.byte_count());
  if (!simd::any<uint8_t>(all.size(), [at = all.data()](size_t i) { return (at[i] & 0x80) != 0; }))
    return;
  bool is_valid = is_utf8(all);
  for (size_t code = 0; is_valid && code < words.size; ++code)
    is_valid = words[code].empty() || (words[code].front() & 0xc0) != 0x80;
  if (!is_valid) throw Error(ErrorKind::data, "a string is not UTF-8");
}

}  // namespace weft
