#include "dataflow/exec/key_words.hpp"

#include <numeric>

#include "codecs/calendar.hpp"
#include "dataflow/function/kernel.hpp"

namespace weft {
namespace {

Vector recoded(const Vector& text, TextPool& pool, KeyWords::Use use) {
  auto [codes, out] = make_vector<int32_t>(types::int32, text.size);
  use == KeyWords::Use::adding ? pool.add(text, out) : pool.find(text, out);
  return codes;
}

/// Sorted rows, and those of a small dictionary, use a short range of codes. Just that range is
/// then recoded, and it often turns out to be shifted as a whole, so that no row needs a look-up.
Vector text_word(const Vector& text, TextPool& pool, KeyWords::Use use) {
  const auto [least, greatest] = simd::extremes(text.data<int32_t>(), text.size);
  const auto span = static_cast<size_t>(greatest - least) + 1;
  if (8 * span > text.size) return recoded(text, pool, use);
  auto [range, entries] = make_vector<int32_t>(text.type, span);
  std::iota(entries, entries + span, least);
  range.dictionary = text.dictionary;
  const Vector table = recoded(range, pool, use);
  if (span == 1) return table.repeat(0, text.size);
  const int32_t* known = table.data<int32_t>();
  const Vector codes{types::int32, false, text.size, text.values};
  if (simd::any(span,
                [known](size_t i) { return known[i] != known[0] + static_cast<int32_t>(i); })) {
    return map_values<int32_t, int32_t>(
        types::int32, codes, [known, first = least](int32_t code) { return known[code - first]; });
  }
  const int32_t shift = known[0] - least;
  return shift == 0 ? codes
                    : map_values<int32_t, int32_t>(types::int32, codes,
                                                   [shift](int32_t code) { return code + shift; });
}

/// The words of a key's held values, still with its NULLs.
void append_value_words(const Vector& key, TextPool& pool, KeyWords::Use use,
                        std::vector<Vector>& words) {
  switch (key.type.layout()) {
    case Layout::i32: return words.push_back(key.as(types::int32));
    case Layout::i64: return words.push_back(key.as(types::int64));
    case Layout::u8:
      return words.push_back(
          map_values<int32_t, uint8_t>(types::int32, key, [](uint8_t flag) { return flag; }));
    case Layout::f64:
      return words.push_back(map_values<int64_t, double>(
          types::int64, key, [](double value) { return ordered_bits(value); }));
    case Layout::i128:
      for (const int shift : {0, 64}) {
        words.push_back(map_values<int64_t, Int128>(
            types::int64, key, [shift, spans = key.type == types::interval](Int128 value) {
              return (spans ? Interval::span_of(value) : value) >> shift;
            }));
      }
      return;
    case Layout::coded: break;
  }
  words.push_back(text_word(key, pool, use));
}

}  // namespace

Vector fill_nulls(const Vector& word, const uint8_t* valid, std::optional<int64_t>& filler) {
  if (!filler) {
    const auto* first = static_cast<const uint8_t*>(std::memchr(valid, 1, word.size));
    filler = first ? static_cast<int64_t>(word.integer(first - valid)) : 0;
  }
  return visit_word(word, [&]<class T>(T) {
    auto [result, out] = make_vector<T>(word.type, word.size);
    simd::for_each(word.size, [valid, in = word.data<T>(), out = out,
                               other = static_cast<T>(*filler)](size_t row) {
      const T value = in[row];
      out[row] = valid[row] ? value : other;
    });
    return result;
  });
}

TextPool& KeyWords::Text::pool_for(const DictionaryPtr& next) {
  if (std::exchange(is_left_over, false) && next != dictionary) pool = {};
  if (next != dictionary) dictionary = next;
  return pool;
}

void KeyWords::clear() {
  // A larger pool would push the next table out of the cache.
  constexpr size_t most_entries = size_t{1} << 18;
  constexpr size_t most_bytes = size_t{8} << 20;
  fillers_.clear();
  for (Text& text : texts_) {
    const Dictionary* words = text.dictionary.get();
    text.is_left_over = words && text.pool.size() <= words->size && words->size <= most_entries &&
                        words->byte_count() <= most_bytes;
    if (!text.is_left_over) text = {};
  }
}

std::vector<Vector> KeyWords::of(std::span<const Vector> keys, Use use) {
  texts_.resize(keys.size());
  fillers_.resize(3 * keys.size());
  std::vector<Vector> words;
  words.reserve(2 * keys.size());
  for (size_t k = 0; k < keys.size(); ++k) {
    const Vector key = keys[k].constant ? keys[k].slice(0, 1).flat() : keys[k];
    const size_t first = words.size();
    append_value_words(key, texts_[k].pool_for(key.dictionary), use, words);
    if (const uint8_t* valid = key.valid.get()) {
      for (size_t w = first; w < words.size(); ++w)
        words[w] = fill_nulls(words[w].flat(), valid, fillers_[w]);
      words.push_back(map_values<int32_t, uint8_t>(types::int32,
                                                   {types::boolean, false, key.size, key.valid},
                                                   [](uint8_t known) { return known ^ 1; }));
    } else {
      words.push_back(no_nulls_.slice(0, key.size));
    }
    for (size_t w = first; keys[k].constant && w < words.size(); ++w)
      words[w] = words[w].repeat(0, keys[k].size);
  }
  return words;
}

}  // namespace weft
