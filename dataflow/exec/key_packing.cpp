#include "dataflow/exec/key_packing.hpp"

#include <algorithm>
#include <bit>

#include "codecs/simd.hpp"
#include "dataflow/exec/key_words.hpp"

namespace weft {

bool KeyPacking::cover(std::span<const Vector> words) {
  bool changed = false;
  for (size_t w = 0; w < words.size(); ++w) {
    const auto [least, greatest] = visit_word(words[w], [&]<class T>(T) {
      const auto found = simd::extremes(words[w].data<T>(), words[w].held());
      return simd::Extremes<int64_t>{found.least, found.greatest};
    });
    const bool is_new = w == fields_.size();
    Field& field = is_new ? fields_.emplace_back(Field{least, greatest}) : fields_[w];
    field.least = std::min(field.least, least);
    field.greatest = std::max(field.greatest, greatest);
    const uint64_t span =
        static_cast<uint64_t>(field.greatest) - static_cast<uint64_t>(field.least);
    const uint64_t start = static_cast<uint64_t>(field.least) - field.base;
    if (!is_new && (field.bits == 64 || (span <= field.mask() && start <= field.mask() - span)))
      continue;
    field.bits = std::max<unsigned>(std::bit_width(span), is_new ? 0 : field.bits + 1);
    field.base = static_cast<uint64_t>(field.least) - (field.mask() - span) / 4;
    changed = true;
  }
  bits_ = 0;
  for (size_t w = fields_.size(); w-- > 0;) {
    fields_[w].shift = fields_[w].bits == 0 ? 0 : bits_;
    bits_ += fields_[w].bits;
  }
  return changed;
}

void KeyPacking::pack(std::span<const Vector> words, size_t first, size_t count,
                      uint64_t* out) const {
  const auto packer = [](const Field& field) {
    return [base = field.base, mask = field.mask(), shift = field.shift](int64_t value) {
      const uint64_t offset = static_cast<uint64_t>(value) - base;
      return offset <= mask ? offset << shift : outside;
    };
  };
  uint64_t common = 0;
  for (size_t w = 0; w < words.size(); ++w) {
    if (words[w].constant) common |= packer(fields_[w])(static_cast<int64_t>(words[w].integer()));
  }
  bool started = false;
  for (size_t w = 0; w < words.size(); ++w) {
    if (words[w].constant) continue;
    visit_word(words[w], [&]<class T>(T) {
      const T* in = words[w].data<T>() + first;
      const auto packed = packer(fields_[w]);
      if (std::exchange(started, true)) {
        simd::for_each(count, [=](size_t row) { out[row] |= packed(in[row]); });
      } else {
        simd::for_each(count, [=](size_t row) { out[row] = common | packed(in[row]); });
      }
    });
  }
  if (!started) std::fill_n(out, count, common);
}

std::vector<Vector> KeyPacking::unpack(std::span<const uint64_t> keys) const {
  std::vector<Vector> words;
  for (const Field& field : fields_) {
    auto [word, out] = make_vector<uint64_t>(types::int64, keys.size());
    simd::for_each(keys.size(),
                   [in = keys.data(), out = out, field, mask = field.mask()](size_t id) {
                     out[id] = field.base + (in[id] >> field.shift & mask);
                   });
    words.push_back(std::move(word));
  }
  return words;
}

}  // namespace weft
