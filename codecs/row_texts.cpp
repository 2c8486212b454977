#include "codecs/row_texts.hpp"

#include <algorithm>

#include "codecs/hash.hpp"
#include "codecs/simd.hpp"

namespace weft {
namespace {

/// A shorter string is copied with what follows it, which the next one then overwrites.
constexpr size_t copied_bytes = 16;

/// Writes where each row's string starts in the dictionary, and where it will end in the result.
template <bool nullable>
void measure(const Vector& text, uint64_t* starts, uint64_t* ends) {
  const auto* codes = text.data<int32_t>();
  const uint8_t* valid = text.valid.get();
  const uint64_t* offsets = text.dictionary->offsets.get();
  uint64_t end = 0;
  for (size_t row = 0, rows = text.size; row < rows; ++row) {
    const uint64_t start = offsets[codes[row]];
    end += (offsets[codes[row] + 1] - start) * (nullable ? valid[row] : 1);
    starts[row] = start;
    ends[row] = end;
  }
}

}  // namespace

DictionaryPtr row_texts(const Vector& text, size_t most_bytes) {
  if (text.size == 0) return DictionaryBuilder().finish();
  const size_t rows = text.size;
  Buffer<uint64_t> starts(rows);
  const auto offsets = allocate_array<uint64_t>(rows + 1);
  *offsets = 0;
  (text.valid ? measure<true> : measure<false>)(text.flat(), starts.data(), offsets.get() + 1);
  if (offsets.get()[rows] > most_bytes) return nullptr;

  const char* in = text.dictionary->bytes.get();
  size_t readable = text.dictionary->byte_count();
  Bytes padded;
  if (readable <= rows) {
    // Nothing may be read past a dictionary's end, and most of a small one is near its end.
    padded = Bytes::copy_of(bytes_of({in, readable}));
    in = text_of(padded.span()).data();
    readable += block_padding_bytes;
  }
  const auto bytes = allocate_array<char>(offsets.get()[rows]);
  char* out = bytes.get();
  const uint64_t* from = starts.data();
  const uint64_t* to = offsets.get();
  for (size_t row = 0; row < rows; ++row) {
    const size_t size = to[row + 1] - to[row];
    if (size <= copied_bytes && from[row] + copied_bytes <= readable) [[likely]] {
      std::memcpy(out + to[row], in + from[row], copied_bytes);
    } else {
      std::memcpy(out + to[row], in + from[row], size);
    }
  }
  return std::make_shared<Dictionary>(Dictionary{rows, offsets, bytes});
}

void append_dictionaries(std::span<Batch> parts, size_t column) {
  std::vector<DictionaryPtr> own;
  size_t rows = 0;
  size_t entries = 0;
  size_t size = 0;
  for (const Batch& part : parts) {
    const DictionaryPtr& words = part.columns[column].dictionary;
    rows += part.rows;
    if (!words || (!own.empty() && own.back() == words)) continue;
    own.push_back(words);
    entries += words->size;
    size += words->byte_count();
  }
  if (own.size() < 2 || 2 * entries < rows || entries > 2 * rows) return;

  const auto offsets = allocate_array<uint64_t>(entries + 1);
  const auto bytes = allocate_array<char>(size);
  const auto all = std::make_shared<Dictionary>(Dictionary{entries, offsets, bytes});
  uint64_t* next = offsets.get();
  *next = 0;
  auto part = parts.begin();
  for (const DictionaryPtr& words : own) {
    for (; part != parts.end() && part->columns[column].dictionary == words; ++part) {
      Vector& text = part->columns[column];
      const auto codes = allocate_array<int32_t>(text.held());
      simd::for_each(text.held(), [in = text.data<int32_t>(), out = codes.get(),
                                   first = static_cast<int32_t>(next - offsets.get())](size_t row) {
        out[row] = first + in[row];
      });
      text.values = codes;
      text.dictionary = all;
    }
    std::copy_n(words->bytes.get(), words->byte_count(), bytes.get() + *next);
    simd::for_each(words->size, [in = words->offsets.get(), next, start = *next](size_t code) {
      next[code + 1] = start + in[code + 1];
    });
    next += words->size;
  }
}

}  // namespace weft
