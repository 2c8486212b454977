#include "codecs/canonical_key.hpp"

#include "codecs/calendar.hpp"
#include "codecs/gather.hpp"
#include "codecs/hash.hpp"
#include "codecs/simd.hpp"

namespace weft {
namespace {

constexpr char value_tag = '\x01';
constexpr uint64_t null_hash = 0x9e3779b97f4a7c15;

template <class T>
void append_ordered(std::string& key, T value) {
  const auto bits = static_cast<Unsigned<T>>(value) ^ Unsigned<T>{1} << (8 * sizeof(T) - 1);
  for (size_t half = sizeof(T) / 8; half-- > 0;) {
    const uint64_t big_endian = __builtin_bswap64(static_cast<uint64_t>(bits >> (64 * half)));
    key.append(reinterpret_cast<const char*>(&big_endian), sizeof big_endian);
  }
}

template <class T>
T read_ordered(std::string_view bytes) {
  Unsigned<T> bits = 0;
  for (const char byte : bytes.substr(0, sizeof(T))) bits = bits << 8 | static_cast<uint8_t>(byte);
  return static_cast<T>(bits ^ Unsigned<T>{1} << (8 * sizeof(T) - 1));
}

/// What turns a value into the unit of its family.
int64_t unit_factor(Type type) {
  return type.is(Family::time) || type.is(Family::timestamp) ? nanos_per_tick(type) : 1;
}

Int128 fraction_factor(Type type) { return power_of_ten(types::max_decimal_digits - type.scale); }

template <class Hash>
Vector hash_rows(const Vector& keys, Hash hash) {
  auto [result, out] = make_vector<uint64_t>(types::int64, keys.size);
  simd::for_each(keys.size, [hash, out = out](size_t row) { out[row] = hash(row); });
  return result;
}

Vector hash_values(const Vector& keys) {
  if (keys.dictionary) {
    return map_text(keys, [](const Vector& text) {
      return hash_rows(text, [&text](size_t row) { return hash_text(text.text(row)); });
    });
  }
  if (keys.type.is(Family::decimal) || keys.type.is(Family::interval)) {
    return hash_rows(keys, [&keys](size_t row) { return hash_text(encode_key(keys, row)); });
  }
  return visit_values(keys.type.layout(), [&]<class T>(T) {
    const auto factor = static_cast<uint64_t>(unit_factor(keys.type));
    return hash_rows(keys, [values = keys.data<T>(), factor](size_t row) {
      if constexpr (std::is_same_v<T, double>) {
        return hash_word(static_cast<uint64_t>(ordered_bits(values[row])) * factor);
      } else {
        return hash_word(static_cast<uint64_t>(values[row]) * factor);
      }
    });
  });
}

}  // namespace

std::string encode_key(const Vector& vector, size_t row) {
  if (vector.is_null(row)) return std::string(null_key);
  const Type type = vector.type;
  std::string key(1, value_tag);
  switch (type.family()) {
    case Family::text:
    case Family::nested:
    case Family::blob: key += vector.text(row); break;
    case Family::floating: append_ordered(key, ordered_bits(vector.at<double>(row))); break;
    case Family::interval: append_ordered(key, Interval::span_of(vector.integer(row))); break;
    case Family::timestamp: append_ordered(key, vector.integer(row) * unit_factor(type)); break;
    case Family::decimal:
      append_ordered(key, floor_div(vector.integer(row), power_of_ten(type.scale)));
      append_ordered(
          key, floor_mod(vector.integer(row), power_of_ten(type.scale)) * fraction_factor(type));
      break;
    default: append_ordered(key, static_cast<int64_t>(vector.integer(row)) * unit_factor(type));
  }
  return key;
}

Vector decode_key(std::string_view key, Type type) {
  if (!key.starts_with(value_tag)) return null_constant(type);
  key.remove_prefix(1);
  switch (type.family()) {
    case Family::text:
    case Family::nested:
    case Family::blob: return text_constant(key, type);
    case Family::floating:
      return double_constant(from_ordered_bits(read_ordered<int64_t>(key))).as(type);
    case Family::interval:
      return integer_constant(type, Interval{0, read_ordered<Int128>(key)}.pack());
    case Family::timestamp:
      return integer_constant(type, read_ordered<Int128>(key) / unit_factor(type));
    case Family::decimal:
      return integer_constant(
          type, read_ordered<Int128>(key) * power_of_ten(type.scale) +
                    read_ordered<Int128>(key.substr(sizeof(Int128))) / fraction_factor(type));
    default: return integer_constant(type, read_ordered<int64_t>(key) / unit_factor(type));
  }
}

Vector hash_keys(const Vector& vector) {
  if (vector.constant && vector.size > 1)
    return hash_keys(vector.slice(0, 1)).repeat(0, vector.size);
  const Vector keys = vector.flat();
  Vector hashes = hash_values(keys);
  if (!keys.valid) return hashes;
  return hash_rows(keys, [valid = keys.valid.get(), in = hashes.data<uint64_t>()](size_t row) {
    const uint64_t hash = in[row];
    return valid[row] ? hash : null_hash;
  });
}

}  // namespace weft
