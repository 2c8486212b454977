#include "dataflow/exec/sort_order.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include <hwy/contrib/sort/vqsort.h>

#include "codecs/calendar.hpp"
#include "codecs/canonical_key.hpp"
#include "codecs/errors.hpp"
#include "codecs/limits.hpp"
#include "codecs/text_pool.hpp"
#include "dataflow/exec/key_runs.hpp"
#include "dataflow/exec/key_words.hpp"
#include "dataflow/function/kernel.hpp"

namespace weft {
namespace {

/// Integers whose offsets from `least` order the rows, in as few bits as their range allows.
struct Digit {
  Vector values;
  uint64_t least = 0;
  unsigned bits = 0;
  bool descending = false;
};

/// The rank of each row's text among the distinct strings.
Vector ranks_of(const Vector& text, const Cancellation& cancellation) {
  const Vector distinct = with_own_dictionary(text);
  const Dictionary& words = *distinct.dictionary;
  // Most comparisons are settled by the eight bytes after what all the strings start with.
  size_t shared = words[0].size();
  for (size_t code = 1; code < words.size; ++code) {
    shared =
        std::ranges::mismatch(words[0].substr(0, shared), words[code]).in2 - words[code].begin();
  }
  Buffer<hwy::K64V64> order(words.size);
  for (size_t code = 0; code < words.size; ++code) {
    uint64_t prefix = 0;
    words[code].copy(reinterpret_cast<char*>(&prefix), sizeof prefix, shared);
    order[code].key = __builtin_bswap64(prefix);
    order[code].value = code;
  }
  hwy::VQSort(order.data(), order.size(), hwy::SortAscending());
  for (auto first = order.begin(); first != order.end();) {
    const auto end = std::find_if(first, order.end(),
                                  [&](const auto& entry) { return entry.key != first->key; });
    std::sort(first, end, [&](const auto& a, const auto& b) {
      cancellation.check();
      return words[a.value] < words[b.value];
    });
    first = end;
  }
  Buffer<int32_t> ranks(words.size);
  for (size_t rank = 0; rank < words.size; ++rank)
    ranks[order[rank].value] = static_cast<int32_t>(rank);
  return take(vector_of(types::int32, std::move(ranks)), {distinct.data<int32_t>(), distinct.size});
}

/// Signed words, the most significant first, that order the values. What is under a NULL is
/// arbitrary.
std::vector<Vector> ordering_words(const Vector& key, const Cancellation& cancellation) {
  switch (key.type.layout()) {
    case Layout::u8:
      return {map_values<int32_t, uint8_t>(types::int32, key, [](uint8_t flag) { return flag; })};
    case Layout::f64:
      return {map_values<int64_t, double>(types::int64, key,
                                          [](double value) { return ordered_bits(value); })};
    case Layout::coded: return {ranks_of(key, cancellation)};
    case Layout::i128: break;
    default: return {key};
  }
  const auto whole = [spans = key.type == types::interval](Int128 value) {
    return spans ? Interval::span_of(value) : value;
  };
  return {map_values<int64_t, Int128>(types::int64, key,
                                      [=](Int128 value) { return whole(value) >> 64; }),
          map_values<int64_t, Int128>(types::int64, key,
                                      [=](Int128 value) { return whole(value) ^ INT64_MIN; })};
}

void add_digit(std::vector<Digit>& digits, Vector word, bool descending) {
  visit_word(word, [&]<class T>(T) {
    const auto [least, greatest] = simd::extremes(word.data<T>(), word.size);
    const auto base = static_cast<uint64_t>(int64_t{least});
    const auto bits =
        static_cast<unsigned>(std::bit_width(static_cast<uint64_t>(int64_t{greatest}) - base));
    if (bits != 0) digits.push_back({std::move(word), base, bits, descending});
  });
}

std::vector<Digit> digits_of(std::span<const SortKey> keys, const Cancellation& cancellation) {
  std::vector<Digit> digits;
  for (const SortKey& key : keys) {
    const Vector values = simplified(key.values);
    if (values.constant) continue;
    const uint8_t* valid = values.valid.get();
    if (valid) {
      add_digit(digits,
                ordering_words({types::boolean, false, values.size, values.valid}, cancellation)[0],
                !key.nulls_first);
    }
    for (const Vector& word : ordering_words(values, cancellation)) {
      std::optional<int64_t> filler;
      add_digit(digits, valid ? fill_nulls(word, valid, filler) : word, key.descending);
    }
  }
  return digits;
}

/// Sets `count` bits of a digit, from bit `from`, at bit `to` of each item.
void add_bits(const Digit& digit, const std::optional<Buffer<int32_t>>& order, unsigned from,
              unsigned count, unsigned to, uint64_t* items) {
  const Vector word = order ? take(digit.values, *order) : digit.values;
  const uint64_t mask = (uint64_t{1} << count) - 1;
  visit_word(word, [&]<class T>(T) {
    simd::for_each(word.size, [=, in = word.data<T>(), least = digit.least,
                               flip = digit.descending ? mask : 0](size_t row) {
      items[row] |= (((static_cast<uint64_t>(int64_t{in[row]}) - least) >> from & mask) ^ flip)
                    << to;
    });
  });
}

// The digits make one long number. Each pass sorts by as many of its bits as fit into 64 above a
// row's present position, from the least significant up; the position makes every pass stable.
std::optional<Buffer<int32_t>> sort_by_digits(std::vector<Digit> digits, size_t rows,
                                              const Cancellation& cancellation) {
  const unsigned position_bits = std::bit_width(rows - 1);
  std::optional<Buffer<int32_t>> order;
  Buffer<uint64_t> items(rows);
  for (unsigned used = 0; !digits.empty();) {
    cancellation.check();
    std::iota(items.begin(), items.end(), 0);
    for (unsigned filled = position_bits; filled < 64 && !digits.empty();) {
      const unsigned count = std::min(digits.back().bits - used, 64 - filled);
      add_bits(digits.back(), order, used, count, filled, items.data());
      filled += count;
      used += count;
      if (used < digits.back().bits) break;
      digits.pop_back();
      used = 0;
    }
    if (std::ranges::is_sorted(items)) continue;
    cancellation.check();
    hwy::VQSort(items.data(), rows, hwy::SortAscending());
    Buffer<int32_t> moved(rows);
    const uint64_t mask = (uint64_t{1} << position_bits) - 1;
    for (size_t row = 0; row < rows; ++row) {
      const auto position = static_cast<int32_t>(items[row] & mask);
      moved[row] = order ? (*order)[position] : position;
    }
    order = std::move(moved);
  }
  return order;
}

/// Whether rows that are equal in the first digit already ascend in the second, when taken in
/// `order`.
bool ties_are_in_order(const Digit& first, const Digit& second, RowList order) {
  const Vector keys = take(first.values, order);
  const Vector values = take(second.values, order);
  return visit_word(keys, [&]<class Key>(Key) {
    return visit_word(values, [&]<class T>(T) {
      return !simd::any(order.size() - 1, [key = keys.data<Key>(), value = values.data<T>(),
                                           down = second.descending](size_t row) {
        return (key[row] == key[row + 1]) &
               (down ? value[row] < value[row + 1] : value[row] > value[row + 1]);
      });
    });
  });
}

/// Rows often come as stretches that are sorted already, such as one for each day. It is then
/// enough to sort the runs of the first digit, and to check the second. Gives nothing if that is
/// not so.
std::optional<Buffer<int32_t>> sort_runs(const std::vector<Digit>& digits, size_t rows,
                                         const Cancellation& cancellation) {
  constexpr size_t shortest_run = 3;
  if (digits.empty() || digits.size() > 2) return std::nullopt;
  Buffer<int32_t> starts = run_starts({&digits[0].values, 1}, rows, rows / shortest_run);
  if (starts.empty()) return std::nullopt;
  Digit heads = digits[0];
  heads.values = take(heads.values, starts);
  const auto run_order = sort_by_digits({heads}, starts.size(), cancellation);
  if (!run_order) return std::nullopt;
  starts.push_back(static_cast<int32_t>(rows));
  // A block at a time, past the end of each run, so that its length is seldom a branch.
  constexpr int32_t block = block_padding_bytes / sizeof(int32_t);
  Buffer<int32_t> order(rows);
  simd::run([out = order.data(), runs = std::span(*run_order), start = starts.data()] {
    int32_t* next = out;
    for (const int32_t run : runs) {
      const int32_t first = start[run];
      const int32_t length = start[run + 1] - first;
      for (int32_t done = 0; done < length; done += block) {
        for (int32_t i = 0; i < block; ++i) next[done + i] = first + done + i;
      }
      next += length;
    }
  });
  if (digits.size() == 2 && !ties_are_in_order(digits[0], digits[1], order)) return std::nullopt;
  return order;
}

}  // namespace

std::optional<Buffer<int32_t>> sort_order(std::span<const SortKey> keys, size_t rows,
                                          const Cancellation& cancellation) {
  if (rows > limits::rows_held)
    throw error(ErrorKind::resources, "a sort passes the limit of {} rows", limits::rows_held);
  if (rows < 2) return std::nullopt;
  std::vector<Digit> digits = digits_of(keys, cancellation);
  if (auto order = sort_runs(digits, rows, cancellation)) return order;
  return sort_by_digits(std::move(digits), rows, cancellation);
}

std::strong_ordering compare_values(const Vector& a, size_t i, const Vector& b, size_t j) {
  if (a.is_null(i) || b.is_null(j)) return a.is_null(i) <=> b.is_null(j);
  switch (a.type.layout()) {
    case Layout::coded: return a.text(i) <=> b.text(j);
    case Layout::i32: return a.at<int32_t>(i) <=> b.at<int32_t>(j);
    case Layout::i64: return a.at<int64_t>(i) <=> b.at<int64_t>(j);
    default: return encode_key(a, i) <=> encode_key(b, j);
  }
}

std::strong_ordering compare_rows(std::span<const SortKey> a, size_t i, std::span<const SortKey> b,
                                  size_t j) {
  for (size_t k = 0; k < a.size(); ++k) {
    const auto order = compare_values(a[k].values, i, b[k].values, j);
    if (std::is_eq(order)) continue;
    const bool has_null = a[k].values.is_null(i) || b[k].values.is_null(j);
    return (has_null ? a[k].nulls_first : a[k].descending) ? 0 <=> order : order;
  }
  return std::strong_ordering::equal;
}

}  // namespace weft
