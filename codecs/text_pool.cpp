#include "codecs/text_pool.hpp"

#include "codecs/hash.hpp"
#include "codecs/simd.hpp"

namespace weft {
namespace {

constexpr int32_t unmet = -2;

}  // namespace

void TextPool::recode(const Vector& text, int32_t* codes, bool adding) {
  const size_t rows = text.held();
  const auto* in = text.data<int32_t>();
  const Dictionary& words = *text.dictionary;
  if (text.dictionary != source_) {
    source_ = text.dictionary;
    source_rows_ = 0;
    translation_.clear();
  }
  source_rows_ += rows;
  // A few rows of a large dictionary must not pay for a table of its size.
  if (words.size > 16 * source_rows_) {
    for (size_t row = 0; row < rows; ++row) {
      codes[row] = text.is_null(row) ? 0 : code_of(words[in[row]], adding);
    }
    return;
  }
  translation_.resize(words.size, unmet);
  int32_t* known = translation_.data();
  const bool met_new = simd::any(rows, [=](size_t row) {
    codes[row] = known[in[row]];
    return codes[row] == unmet;
  });
  for (size_t row = 0; met_new && row < rows; ++row) {
    if (codes[row] != unmet) continue;
    int32_t& code = known[in[row]];
    if (code == unmet && !text.is_null(row)) code = code_of(words[in[row]], adding);
    codes[row] = code == unmet ? 0 : code;
  }
}

int32_t TextPool::code_of(std::string_view text, bool adding) {
  if (2 * size() >= slots_.size()) grow();
  const auto hash = static_cast<uint32_t>(hash_text(text));
  const size_t mask = slots_.size() - 1;
  for (size_t at = hash & mask;; at = (at + 1) & mask) {
    Slot& slot = slots_[at];
    if (slot.code == absent) {
      if (adding) slot = {hash, strings_.add(text)};
      return slot.code;
    }
    if (slot.hash == hash && strings_[slot.code] == text) return slot.code;
  }
}

void TextPool::grow() {
  Buffer<Slot> larger(std::max<size_t>(16, 4 * slots_.size()), Slot{0, absent});
  const size_t mask = larger.size() - 1;
  for (const Slot& slot : slots_) {
    if (slot.code == absent) continue;
    size_t at = slot.hash & mask;
    while (larger[at].code != absent) at = (at + 1) & mask;
    larger[at] = slot;
  }
  slots_ = std::move(larger);
}

Vector with_own_dictionary(const Vector& text) {
  auto codes = allocate_array<int32_t>(text.held());
  TextPool pool;
  pool.add(text, codes.get());
  return {text.type,        text.constant, text.size,
          std::move(codes), text.valid,    std::move(pool).finish()};
}

}  // namespace weft
