#include "dataflow/exec/key_table.hpp"

#include <algorithm>
#include <bit>

#include "codecs/errors.hpp"
#include "codecs/hash.hpp"
#include "codecs/limits.hpp"
#include "codecs/simd.hpp"
#include "dataflow/exec/selection.hpp"

namespace weft {
namespace {

constexpr size_t chunk_rows = 4'096;

/// Its top bits choose the slot.
uint64_t spread(uint64_t key) {
  key *= 0x9e3779b97f4a7c15;
  return (key ^ (key >> 32)) * 0xd6e8feb86659fd93;
}

/// The two bits that a hash sets in its word of the filter.
uint32_t filter_bits(uint64_t hash) {
  const auto low = static_cast<uint32_t>(hash >> 20);
  return uint32_t{1} << (low & 31) | uint32_t{1} << (low >> 5 & 31);
}

int64_t word_at(const Vector& word, size_t row) {
  return word.type.id == TypeId::int64 ? word.at<int64_t>(row) : word.at<int32_t>(row);
}

}  // namespace

void KeyTable::condense(Words words, size_t first, size_t count, uint64_t* out) const {
  if (packing_.fits()) return packing_.pack(words, first, count, out);
  std::fill_n(out, count, 0);
  for (const Vector& whole : words) {
    const Vector word = whole.slice(first, count).flat();
    visit_word(word, [&]<class T>(T) {
      simd::for_each(count, [in = word.data<T>(), out](size_t row) {
        out[row] = hash_word(out[row] + static_cast<uint64_t>(int64_t{in[row]}));
      });
    });
  }
}

void KeyTable::make_room(Words words, size_t rows) {
  if (size() + rows > limits::rows_held) {
    throw error(ErrorKind::resources, "a join or a GROUP BY passes the limit of {} keys",
                limits::rows_held);
  }
  const KeyPacking before = packing_;
  const bool repacked = before.fits() && packing_.cover(words);
  if (repacked && size() != 0) {
    const std::vector<Vector> known = before.unpack(keys_);
    condense(known, 0, size(), keys_.data());
    for (size_t id = 0; !packing_.fits() && id < size(); ++id) {
      for (const Vector& word : known) wide_words_.push_back(word.at<int64_t>(id));
    }
  }
  if (!repacked && !slots_.empty() && (direct_ || size() + rows <= capacity_)) return;

  slot_bits_ = std::bit_width(2 * (size() + rows) - 1);
  direct_ = packing_.bits() <= slot_bits_ + 2;
  capacity_ = size_t{1} << (slot_bits_ - 1);
  // A direct table has one more slot, always empty, for the keys outside its ranges.
  slots_.assign(direct_ ? (size_t{1} << packing_.bits()) + 1 : size_t{1} << slot_bits_, no_row);
  const size_t mask = slots_.size() - 1;
  for (size_t id = 0; id < size(); ++id) {
    size_t slot = direct_ ? keys_[id] : spread(keys_[id]) >> (64 - slot_bits_);
    while (slots_[slot] != no_row) slot = (slot + 1) & mask;
    slots_[slot] = static_cast<int32_t>(id);
  }
}

bool KeyTable::has_words(int32_t id, Words words, size_t row) const {
  const int64_t* known = &wide_words_[id * words.size()];
  return std::ranges::all_of(words,
                             [&](const Vector& word) { return word_at(word, row) == *known++; });
}

size_t KeyTable::wide_slot(uint64_t hash, Words words, size_t row) const {
  for (size_t slot = spread(hash) >> (64 - slot_bits_);; slot = (slot + 1) & (slots_.size() - 1)) {
    const int32_t id = slots_[slot];
    if (id == no_row || (keys_[id] == hash && has_words(id, words, row))) return slot;
  }
}

void KeyTable::insert_chunk(Words words, size_t first, std::span<const uint64_t> keys,
                            int32_t* ids) {
  const size_t count = keys.size();
  auto next = static_cast<int32_t>(size());
  const size_t fresh_before = fresh_.size();
  keys_.resize(next + count);
  fresh_.resize(fresh_before + count);
  uint64_t* known = keys_.data();
  int32_t* slots = slots_.data();
  int32_t* fresh = fresh_.data() + fresh_before;
  const auto settle = [&](size_t slot, size_t row) {
    if (slots[slot] == no_row) {
      known[next] = keys[row];
      *fresh++ = static_cast<int32_t>(first + row);
      slots[slot] = next++;
    }
    ids[row] = slots[slot];
  };
  if (direct_) {
    for (size_t row = 0; row < count; ++row) settle(keys[row], row);
  } else if (packing_.fits()) {
    constexpr size_t lookahead = 16;
    Buffer<uint32_t> starts(count + lookahead, 0);
    simd::for_each(count,
                   [in = keys.data(), out = starts.data(), shift = 64 - slot_bits_](size_t row) {
                     out[row] = static_cast<uint32_t>(spread(in[row]) >> shift);
                   });
    const size_t mask = slots_.size() - 1;
    for (size_t row = 0; row < count; ++row) {
      __builtin_prefetch(slots + starts[row + lookahead]);
      size_t slot = starts[row];
      while (slots[slot] != no_row && known[slots[slot]] != keys[row]) slot = (slot + 1) & mask;
      settle(slot, row);
    }
  } else {
    for (size_t row = 0; row < count; ++row) {
      const size_t slot = wide_slot(keys[row], words, first + row);
      for (size_t w = 0; slots[slot] == no_row && w < words.size(); ++w)
        wide_words_.push_back(word_at(words[w], first + row));
      settle(slot, row);
    }
  }
  keys_.resize(next);
  fresh_.resize(fresh - fresh_.data());
}

RowList KeyTable::insert(std::span<const Vector> keys, size_t rows, int32_t* ids) {
  fresh_.clear();
  if (rows == 0) return fresh_;
  const std::vector<Vector> words = words_.of(keys, KeyWords::Use::adding);
  make_room(words, rows);
  if (rows > chunk_rows) {
    keys_.reserve(size() == 0 ? rows : 0);
    fresh_.reserve(rows);
  }
  Buffer<uint64_t> condensed(std::min(rows, chunk_rows));
  for (size_t first = 0; first < rows; first += chunk_rows) {
    const size_t count = std::min(chunk_rows, rows - first);
    condense(words, first, count, condensed.data());
    insert_chunk(words, first, {condensed.data(), count}, ids + first);
  }
  return fresh_;
}

void KeyTable::find_hashed(std::span<const uint64_t> keys, int32_t* ids) {
  const unsigned filter_shift = 64 - std::max(1, static_cast<int>(std::bit_width(size())) - 1);
  if (filter_.empty()) {
    filter_.assign(size_t{1} << (64 - filter_shift), 0);
    for (const uint64_t key : keys_)
      filter_[spread(key) >> filter_shift] |= filter_bits(spread(key));
  }
  const size_t count = keys.size();
  Buffer<uint32_t> starts(count);
  auto [possible, flags] = make_vector<uint8_t>(types::boolean, count);
  simd::for_each(count, [=, in = keys.data(), filter = filter_.data(), start = starts.data(),
                         flags = flags, slot_shift = 64 - slot_bits_](size_t row) {
    const uint64_t hash = spread(in[row]);
    const uint32_t wanted = filter_bits(hash);
    start[row] = static_cast<uint32_t>(hash >> slot_shift);
    flags[row] = (filter[hash >> filter_shift] & wanted) == wanted;
    ids[row] = no_row;
  });

  // Each round looks at one more slot for the rows still undecided, with no branch to mispredict.
  Buffer<int32_t> pending = Selection(possible).rows();
  const int32_t* slots = slots_.data();
  const uint64_t* known = keys_.data();
  const auto mask = static_cast<uint32_t>(slots_.size() - 1);
  int32_t* rows = pending.data();
  for (size_t left = pending.size(), step = 0; left > 0; ++step) {
    size_t kept = 0;
    for (size_t i = 0; i < left; ++i) {
      const int32_t row = rows[i];
      const int32_t id = slots[(starts[row] + step) & mask];
      ids[row] = id;
      rows[kept] = row;
      kept += (id != no_row) & (known[id & ~(id >> 31)] != keys[row]);
    }
    left = kept;
  }
}

void KeyTable::find(std::span<const Vector> keys, size_t rows, int32_t* ids) {
  if (size() == 0 || rows == 0) {
    std::fill_n(ids, rows, no_row);
    return;
  }
  const std::vector<Vector> words = words_.of(keys, KeyWords::Use::finding);
  Buffer<uint64_t> condensed(rows);
  condense(words, 0, rows, condensed.data());
  if (direct_) {
    simd::for_each(rows,
                   [ids, in = condensed.data(), slots = slots_.data(), last = slots_.size() - 1](
                       size_t row) { ids[row] = slots[in[row] < last ? in[row] : last]; });
  } else if (packing_.fits()) {
    find_hashed(condensed, ids);
  } else {
    for (size_t row = 0; row < rows; ++row)
      ids[row] = slots_[wide_slot(condensed[row], words, row)];
  }
}

}  // namespace weft
