#include "codecs/gather.hpp"

#include <algorithm>
#include <functional>

#include "codecs/simd.hpp"
#include "codecs/text_pool.hpp"

namespace weft {
namespace {

template <class T>
void gather(const T* in, RowList rows, T* out) {
  const int32_t* at = rows.data();
  const size_t count = rows.size();
#pragma GCC unroll 4
  for (size_t i = 0; i < count; ++i) out[i] = in[at[i]];
}

bool same_constant(const Vector& a, const Vector& b) {
  if (!a.constant || !b.constant || a.is_null() != b.is_null()) return false;
  if (a.is_null()) return true;
  if (a.dictionary) return a.text() == b.text();
  return std::memcmp(a.values.get(), b.values.get(), a.type.width_bytes()) == 0;
}

/// Whether `after` is the slice that follows `before` in one vector.
bool continues(const Vector& before, const Vector& after) {
  const auto same_owner = [](const auto& a, const auto& b) {
    return !a.owner_before(b) && !b.owner_before(a);
  };
  return !before.constant && !after.constant && before.dictionary == after.dictionary &&
         same_owner(before.values, after.values) &&
         before.data<char>() + before.size * before.type.width_bytes() == after.data<char>() &&
         same_owner(before.valid, after.valid) &&
         (!before.valid || before.valid.get() + before.size == after.valid.get());
}

}  // namespace

Vector take(const Vector& vector, RowList rows) {
  if (vector.constant) return vector.slice(0, rows.size());
  Vector result = visit_values(vector.type.layout(), [&]<class T>(T) {
    auto [taken, out] = make_vector<T>(vector.type, rows.size());
    gather(vector.data<T>(), rows, out);
    return taken;
  });
  if (vector.valid) gather(vector.valid.get(), rows, make_validity(result));
  result.dictionary = vector.dictionary;
  return result;
}

Batch take(const Batch& batch, RowList rows) {
  Batch taken{{}, rows.size()};
  taken.columns.reserve(batch.columns.size());
  for (const Vector& column : batch.columns) taken.columns.push_back(take(column, rows));
  return taken;
}

Vector take_or_null(const Vector& vector, RowList rows) {
  if (vector.size == 0) return null_constant(vector.type, rows.size());
  Buffer<int32_t> present(rows.size());
  Vector found{types::boolean, false, rows.size()};
  uint8_t* valid = make_validity(found);
  const bool any_missing =
      simd::any(rows.size(), [valid, in = rows.data(), out = present.data()](size_t i) {
        const int32_t row = in[i];
        valid[i] = row >= 0;
        out[i] = row >= 0 ? row : 0;
        return row < 0;
      });
  Vector taken = take(vector, present);
  return any_missing ? with_nulls_of(taken.flat(), found) : taken;
}

Vector concatenate(std::span<const Vector> parts) {
  const Vector& first = parts.front();
  if (parts.size() == 1) return first;
  size_t rows = 0;
  bool constant = true;
  bool nullable = false;
  bool one_dictionary = true;
  for (const Vector& part : parts) {
    rows += part.size;
    constant = constant && same_constant(first, part);
    nullable = nullable || part.valid;
    one_dictionary = one_dictionary && part.dictionary == first.dictionary;
  }
  if (constant || std::ranges::adjacent_find(parts, std::not_fn(continues)) == parts.end())
    return first.slice(0, rows);

  const size_t width = first.type.width_bytes();
  const auto values = allocate_array<uint8_t>(rows * width);
  Vector result{first.type, false, rows, values, nullptr, first.dictionary};
  uint8_t* valid = nullable ? make_validity(result) : nullptr;
  TextPool pool;
  size_t at = 0;
  for (const Vector& given : parts) {
    if (given.size == 0) continue;
    const Vector part = given.flat();
    uint8_t* out = values.get() + at * width;
    if (one_dictionary) {
      std::memcpy(out, part.values.get(), part.size * width);
    } else {
      pool.add(part, reinterpret_cast<int32_t*>(out));
    }
    if (part.valid) {
      std::memcpy(valid + at, part.valid.get(), part.size);
    } else if (valid) {
      std::memset(valid + at, 1, part.size);
    }
    at += part.size;
  }
  if (!one_dictionary) result.dictionary = std::move(pool).finish();
  return result;
}

Batch concatenate(std::vector<Batch> parts) {
  if (parts.size() == 1) return std::move(parts.front());
  Batch whole;
  for (const Batch& part : parts) whole.rows += part.rows;
  std::vector<Vector> column(parts.size());
  for (size_t c = 0; c < parts.front().columns.size(); ++c) {
    for (size_t p = 0; p < parts.size(); ++p) column[p] = std::move(parts[p].columns[c]);
    whole.columns.push_back(concatenate(column));
  }
  return whole;
}

Vector simplified(Vector vector) {
  if (vector.constant || vector.size == 0) return vector;
  if (const uint8_t* valid = vector.valid.get()) {
    if (!std::memchr(valid, 1, vector.size)) return null_constant(vector.type, vector.size);
    if (std::memchr(valid, 0, vector.size)) return vector;
    vector.valid = nullptr;
  }
  const size_t width = vector.type.width_bytes();
  const auto* bytes = vector.data<uint8_t>();
  const bool alike = std::memcmp(bytes, bytes + width, (vector.size - 1) * width) == 0;
  return alike ? vector.repeat(0, vector.size) : vector;
}

Vector with_nulls_of(Vector vector, const Vector& other) {
  if (!other.valid || other.valid == vector.valid) return vector;
  if (const std::shared_ptr<const uint8_t> own = vector.valid) {
    simd::for_each(vector.size, [a = own.get(), b = other.valid.get(), out = make_validity(vector)](
                                    size_t row) { out[row] = a[row] & b[row]; });
  } else {
    vector.valid = other.valid;
  }
  return vector;
}

}  // namespace weft
