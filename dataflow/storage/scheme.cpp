#include "dataflow/storage/scheme.hpp"

#include <algorithm>

#include <fmt/ranges.h>

#include "codecs/batch_bytes.hpp"
#include "codecs/cast.hpp"
#include "codecs/format_value.hpp"
#include "codecs/gather.hpp"
#include "codecs/simd.hpp"
#include "codecs/sorted_values.hpp"

namespace weft {

Vector Level::place(const Vector& keys) const {
  if (kind == Kind::value) return keys;
  if (keys.constant) return place(keys.slice(0, 1).flat()).repeat(0, keys.size);
  auto [result, out] = make_vector<int32_t>(types::int32, keys.size);
  if (kind == Kind::hash) {
    const Vector hashes = hash_keys(keys).flat();
    simd::for_each(keys.size, [in = hashes.data<uint64_t>(), out = out,
                               count = uint64_t{buckets}](size_t row) {
      out[row] = static_cast<int32_t>((in[row] >> 32) * count >> 32);
    });
    return result;
  }
  // A key too large for the type of the values is NULL after this, and lies outside them all.
  const Vector found = search(values, try_cast(keys, values.type, CastMode::rounding),
                              kind == Kind::list ? Match::equal : Match::last_not_above)
                           .flat();
  const bool lists_null = kind == Kind::list && values.is_null(values.size - 1);
  uint8_t* valid = make_validity(result);
  for (size_t row = 0; row < keys.size; ++row) {
    int32_t bucket = found.is_null(row) ? -1 : found.data<int32_t>()[row];
    if (kind == Kind::list && bucket >= 0) bucket = entries[bucket];
    if (lists_null && keys.is_null(row)) bucket = entries.back();
    out[row] = bucket;
    valid[row] = static_cast<uint32_t>(bucket) < buckets;
  }
  return simplified(result);
}

std::string Level::key_of(const Vector& places, size_t row) const {
  if (kind != Kind::value && places.is_null(row)) return std::string(unmatched_key);
  return encode_key(places, row);
}

Vector Level::bucket_names() const {
  if (kind == Kind::range) return values.slice(0, buckets);
  Buffer<int32_t> rows(buckets);
  for (size_t row = entries.size(); row-- > 0;) rows[entries[row]] = static_cast<int32_t>(row);
  return take(values, rows);
}

bool Level::same_as(const Level& other) const {
  if (kind != other.kind || buckets != other.buckets) return false;
  if (kind == Kind::value || kind == Kind::hash) return true;
  if (entries != other.entries || values.type.family() != other.values.type.family()) return false;
  for (size_t row = 0; row < values.size; ++row) {
    if (encode_key(values, row) != encode_key(other.values, row)) return false;
  }
  return true;
}

std::string Level::describe() const {
  constexpr size_t shown = 6;
  if (kind == Kind::value) return "VALUE";
  if (kind == Kind::hash) return fmt::format("HASH({})", buckets);
  std::vector<std::string> items(std::min(shown, kind == Kind::range ? values.size : buckets));
  for (size_t row = 0; row < values.size; ++row) {
    const size_t item = kind == Kind::range ? row : entries[row];
    if (item < items.size())
      items[item] += (items[item].empty() ? "" : ", ") + value_literal(values, row);
  }
  const bool cut = buckets + (kind == Kind::range) > shown;
  if (kind == Kind::list && values.size > buckets) {
    return fmt::format("LIST(({}){})", fmt::join(items, "), ("), cut ? ", ..." : "");
  }
  if (cut)
    items.back() = "..., " + value_literal(kind == Kind::range ? values : bucket_names(),
                                           buckets - (kind == Kind::list));
  return fmt::format("{}({})", kind == Kind::range ? "RANGE" : "VALUE", fmt::join(items, ", "));
}

bool same_scheme(const Scheme& left, const Scheme& right) {
  return std::ranges::equal(left, right, &Level::same_as);
}

std::string describe(const Scheme& scheme) {
  std::string text;
  for (const Level& level : scheme) text += (text.empty() ? "" : ", ") + level.describe();
  return text;
}

std::string bucket_key(uint32_t bucket) {
  return encode_key(integer_constant(types::int32, bucket));
}

void write_scheme(capnp::List<wire::Level>::Builder out, const Scheme& scheme) {
  write_list(out, scheme, [](wire::Level::Builder to, const Level& level) {
    to.setKind(static_cast<uint8_t>(level.kind));
    to.setBuckets(level.buckets);
    if (level.values.size != 0) to.setValues(as_data(encode_vector(level.values)));
    to.setEntries(as_list(level.entries));
  });
}

Scheme read_scheme(capnp::List<wire::Level>::Reader in) {
  return read_list(in, [](wire::Level::Reader from) {
    return Level{static_cast<Level::Kind>(from.getKind()), from.getBuckets(),
                 from.hasValues() ? decode_vector(copy_bytes(from.getValues())).flat() : Vector{},
                 read_numbers(from.getEntries())};
  });
}

}  // namespace weft
