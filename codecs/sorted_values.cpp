#include "codecs/sorted_values.hpp"

#include <algorithm>
#include <numeric>

#include "codecs/calendar.hpp"
#include "codecs/canonical_key.hpp"
#include "codecs/gather.hpp"
#include "codecs/text_pool.hpp"

namespace weft {
namespace {

size_t count_values(const Vector& sorted) {
  size_t count = sorted.size;
  while (count > 0 && sorted.is_null(count - 1)) --count;
  return count;
}

Vector search_by_hash(const Vector& sorted, const Vector& keys) {
  TextPool pool;
  Buffer<int32_t> codes(count_values(sorted));
  pool.add(sorted.slice(0, codes.size()), codes.data());
  Buffer<int32_t> rows(pool.size() + 1, -1);  // By code, from that of an absent key.
  for (int32_t row = 0; const int32_t code : codes) rows[code + 1] = row++;
  auto [result, out] = make_vector<int32_t>(types::int32, keys.size);
  pool.find(keys, out);
  for (size_t row = 0; row < keys.size; ++row)
    out[row] = keys.is_null(row) ? -1 : rows[out[row] + 1];
  return with_nulls_of(result, keys);
}

/// `comparable(vector, row)` gives what is compared.
template <class Comparable>
Vector search_by(const Vector& sorted, const Vector& keys, Match match,
                 const Comparable& comparable) {
  const size_t count = count_values(sorted);
  if (count == 0)
    return with_nulls_of(integer_constant(types::int32, -1).repeat(0, keys.size).flat(), keys);
  auto [result, out] = make_vector<int32_t>(types::int32, keys.size);
  for (size_t row = 0; row < keys.size; ++row) {
    const auto key = comparable(keys, row);
    size_t low = 0;
    for (size_t span = count; span > 1; span -= span / 2) {
      low += comparable(sorted, low + span / 2) <= key ? span / 2 : 0;
    }
    const auto found = comparable(sorted, low);
    out[row] =
        (match == Match::equal ? found == key : found <= key) ? static_cast<int32_t>(low) : -1;
  }
  return with_nulls_of(result, keys);
}

}  // namespace

Buffer<int32_t> ascending_rows(const Vector& values) {
  std::vector<std::string> keys;
  keys.reserve(values.size);
  for (size_t row = 0; row < values.size; ++row) keys.push_back(encode_key(values, row));
  Buffer<int32_t> rows(values.size);
  std::iota(rows.begin(), rows.end(), 0);
  std::ranges::stable_sort(rows, [&](int32_t a, int32_t b) { return keys[a] < keys[b]; });
  return rows;
}

Vector search(const Vector& sorted, const Vector& keys, Match match) {
  if (keys.constant) return search(sorted, keys.slice(0, 1).flat(), match).repeat(0, keys.size);
  if (keys.dictionary) {
    return map_text(keys, [&](const Vector& text) {
      if (match == Match::equal && sorted.size > 4 && sorted.size < 8 * text.size)
        return search_by_hash(sorted, text);
      return search_by(sorted, text, match,
                       [](const Vector& in, size_t row) { return in.text(row); });
    });
  }
  if (keys.type == types::interval) {
    return search_by(sorted, keys, match, [](const Vector& in, size_t row) {
      return Interval::span_of(in.data<Int128>()[row]);
    });
  }
  return visit_values(keys.type.layout(), [&]<class T>(T) {
    return search_by(sorted, keys, match, [](const Vector& in, size_t row) {
      if constexpr (std::is_same_v<T, double>) {
        return ordered_bits(in.data<T>()[row]);
      } else {
        return in.data<T>()[row];
      }
    });
  });
}

}  // namespace weft
