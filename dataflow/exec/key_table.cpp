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

constexpr size_t chunk_rows = 8'192;
constexpr unsigned roomy_bits = 16;
/// How many rows ahead a slot is fetched.
constexpr size_t lookahead = 16;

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

  // While a table fits the cache, room to spare is cheaper than collisions.
  const unsigned needed_bits = std::bit_width(size() + rows - 1);
  capacity_ = size_t{1} << needed_bits;
  slot_bits_ = needed_bits + (needed_bits <= roomy_bits ? 2 : 1);
  direct_ = packing_.bits() <= needed_bits + 3;
  // A direct table has one more slot, always empty, for the keys outside its ranges.
  slots_.assign(direct_ ? (size_t{1} << packing_.bits()) + 1 : size_t{1} << slot_bits_, no_row);
  const size_t mask = slots_.size() - 1;
  for (size_t id = 0; id < size(); ++id) {
    size_t slot = direct_ ? keys_[id] : spread(keys_[id]) >> (64 - slot_bits_);
    while (slots_[slot] != no_row) slot = (slot + 1) & mask;
    slots_[slot] = static_cast<int32_t>(id);
  }
}

size_t KeyTable::slot_from(size_t slot, uint64_t key) const {
  const size_t mask = slots_.size() - 1;
  for (slot &= mask; slots_[slot] != no_row && keys_[slots_[slot]] != key;)
    slot = (slot + 1) & mask;
  return slot;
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
  if (direct_ && often_new_) {
    // No branch, since whether a key is new cannot be foreseen.
    for (size_t row = 0; row < count; ++row) {
      const uint64_t key = known[next] = keys[row];
      const int32_t is_new = slots[key] == no_row;
      *fresh = static_cast<int32_t>(first + row);
      ids[row] = slots[key] += -is_new & (next + 1);
      fresh += is_new;
      next += is_new;
    }
  } else if (direct_) {
    for (size_t row = 0; row < count; ++row) settle(keys[row], row);
  } else if (packing_.fits()) {
    Buffer<uint32_t> starts(count + lookahead, 0);
    simd::for_each(count,
                   [in = keys.data(), out = starts.data(), shift = 64 - slot_bits_](size_t row) {
                     out[row] = static_cast<uint32_t>(spread(in[row]) >> shift);
                   });
    for (size_t row = 0; row < count; ++row) {
      __builtin_prefetch(slots + starts[row + lookahead]);
      settle(slot_from(starts[row], keys[row]), row);
    }
  } else {
    for (size_t row = 0; row < count; ++row) {
      if (row + 2 * lookahead < count) {
        __builtin_prefetch(slots + (spread(keys[row + 2 * lookahead]) >> (64 - slot_bits_)));
        const int32_t likely =
            std::max(slots[spread(keys[row + lookahead]) >> (64 - slot_bits_)], 0);
        __builtin_prefetch(known + likely);
        __builtin_prefetch(wide_words_.data() + likely * words.size());
      }
      const size_t slot = wide_slot(keys[row], words, first + row);
      for (size_t w = 0; slots[slot] == no_row && w < words.size(); ++w)
        wide_words_.push_back(word_at(words[w], first + row));
      settle(slot, row);
    }
  }
  keys_.resize(next);
  fresh_.resize(fresh - fresh_.data());
  often_new_ = 16 * (fresh_.size() - fresh_before) > count;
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

void KeyTable::clear() {
  KeyWords words = std::move(words_);
  words.clear();
  *this = {};
  words_ = std::move(words);
}

Buffer<int32_t> KeyTable::pass_filter(std::span<const uint64_t> keys) {
  const unsigned shift = 64 - std::max(1, static_cast<int>(std::bit_width(size())) - 1);
  if (filter_.empty()) {
    filter_.assign(size_t{1} << (64 - shift), 0);
    for (const uint64_t key : keys_) filter_[spread(key) >> shift] |= filter_bits(spread(key));
  }
  auto [possible, flags] = make_vector<uint8_t>(types::boolean, keys.size());
  Buffer<uint32_t> words(keys.size());
  Buffer<uint32_t> wanted(keys.size());
  simd::for_each(keys.size(),
                 [shift, in = keys.data(), word = words.data(), bits = wanted.data()](size_t row) {
                   word[row] = static_cast<uint32_t>(spread(in[row]) >> shift);
                   bits[row] = filter_bits(spread(in[row]));
                 });
  simd::for_each(keys.size(), [filter = filter_.data(), word = words.data(), bits = wanted.data(),
                               flags = flags](size_t row) {
    flags[row] = (filter[word[row]] & bits[row]) == bits[row];
  });
  return Selection(possible).rows();
}

// Each round looks at one more slot for the keys still undecided. No branch and no store's address
// depends on what a load gives, so that many loads are under way at once.
void KeyTable::probe(const Vector& keys, size_t step, int32_t* ids) const {
  Buffer<int32_t> places(keys.size);
  simd::for_each(keys.size, [in = keys.data<uint64_t>(), out = places.data(), step,
                             shift = 64 - slot_bits_, mask = slots_.size() - 1](size_t row) {
    out[row] = static_cast<int32_t>(((spread(in[row]) >> shift) + step) & mask);
  });
  const int32_t* slots = slots_.data();
  for (size_t row = 0; row < keys.size; ++row) ids[row] = slots[static_cast<uint32_t>(places[row])];
  auto [collided, flags] = make_vector<uint8_t>(types::boolean, keys.size);
  const bool any = simd::any(keys.size, [ids, in = keys.data<uint64_t>(), known = keys_.data(),
                                         flags = flags](size_t row) {
    const int32_t id = ids[row];
    return flags[row] = (id != no_row) & (known[id < 0 ? 0 : id] != in[row]);
  });
  if (any) probe_rows(keys, Selection(collided).rows(), step + 1, ids);
}

void KeyTable::probe_rows(const Vector& keys, RowList rows, size_t step, int32_t* ids) const {
  constexpr size_t fewest_for_a_round = 64;
  constexpr size_t most_rounds = 8;
  if (rows.size() >= fewest_for_a_round && step < most_rounds) {
    Buffer<int32_t> found(rows.size());
    probe(take(keys, rows), step, found.data());
    for (size_t i = 0; i < rows.size(); ++i) ids[rows[i]] = found[i];
    return;
  }
  for (const int32_t row : rows) {
    const auto key = keys.at<uint64_t>(row);
    ids[row] = slots_[slot_from((spread(key) >> (64 - slot_bits_)) + step, key)];
  }
}

void KeyTable::find_hashed(const Vector& keys, int32_t* ids) {
  if (mostly_found_) {
    probe(keys, 0, ids);
  } else {
    std::fill_n(ids, keys.size, no_row);
    probe_rows(keys, pass_filter({keys.data<uint64_t>(), keys.size}), 0, ids);
  }
  const size_t sampled = std::min<size_t>(keys.size, 256);
  mostly_found_ = 2 * static_cast<size_t>(std::count(ids, ids + sampled, no_row)) < sampled;
}

void KeyTable::find(std::span<const Vector> keys, size_t rows, int32_t* ids) {
  if (size() == 0 || rows == 0) {
    std::fill_n(ids, rows, no_row);
    return;
  }
  const std::vector<Vector> words = words_.of(keys, KeyWords::Use::finding);
  auto [packed, condensed] = make_vector<uint64_t>(types::int64, rows);
  condense(words, 0, rows, condensed);
  if (direct_) {
    simd::for_each(rows, [ids, in = condensed, slots = slots_.data(), last = slots_.size() - 1](
                             size_t row) { ids[row] = slots[in[row] < last ? in[row] : last]; });
  } else if (packing_.fits()) {
    find_hashed(packed, ids);
  } else {
    for (size_t row = 0; row < rows; ++row)
      ids[row] = slots_[wide_slot(condensed[row], words, row)];
  }
}

}  // namespace weft
