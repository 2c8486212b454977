#pragma once

#include <cstring>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "codecs/dictionary.hpp"
#include "codecs/memory.hpp"
#include "codecs/type.hpp"

namespace weft {

/// Immutable values of one type. Copies and slices share memory. A single value is a constant
/// vector.
struct Vector {
  Type type;
  /// One held value stands for every row.
  bool constant = false;
  size_t size = 0;
  std::shared_ptr<const void> values;
  /// A byte for each held value, 1 or 0 for NULL; or none if there is no NULL. The value under a
  /// NULL is arbitrary, but a BOOL is 0 or 1 and a code is in its dictionary.
  std::shared_ptr<const uint8_t> valid;
  DictionaryPtr dictionary;

  template <class T>
  const T* data() const {
    return static_cast<const T*>(values.get());
  }
  size_t held() const { return constant ? 1 : size; }

  bool is_null(size_t row = 0) const { return valid && !valid.get()[constant ? 0 : row]; }
  template <class T>
  T at(size_t row = 0) const {
    return data<T>()[constant ? 0 : row];
  }
  std::string_view text(size_t row = 0) const { return (*dictionary)[at<int32_t>(row)]; }
  /// The value of any type that is held as an integer.
  Int128 integer(size_t row = 0) const;

  Vector slice(size_t first, size_t count) const;
  /// The value at `row`, as a constant of `count` rows.
  Vector repeat(size_t row, size_t count) const;
  /// The same rows, each held on its own.
  Vector flat() const;
  /// The same memory, read as another type of the same layout.
  Vector as(Type other) const;
};

/// A vector with no NULLs, and the place to write its values before it is shared.
template <class T>
std::pair<Vector, T*> make_vector(Type type, size_t rows) {
  auto values = allocate_array<T>(rows);
  T* out = values.get();
  return {Vector{type, false, rows, std::move(values)}, out};
}

template <class T>
Vector vector_of(Type type, Buffer<T> values) {
  const size_t rows = values.size();
  values.reserve(1);
  return {type, false, rows, share(std::move(values))};
}

/// Gives `vector` new validity bytes, and returns the place to write them.
uint8_t* make_validity(Vector& vector);

Vector null_constant(Type type, size_t rows = 1);
/// A value of any type that is held as an integer.
Vector integer_constant(Type type, Int128 value);
Vector double_constant(double value);
Vector text_constant(std::string_view text, Type type = types::string);
/// Every entry of a dictionary, in order.
Vector entries_of(DictionaryPtr dictionary, Type type);

/// Rows that hold the same number of values in each column. It may have rows and no columns.
struct Batch {
  std::vector<Vector> columns;
  size_t rows = 0;

  Batch slice(size_t first, size_t count) const;
  /// The columns at `positions`.
  Batch pick(std::span<const uint32_t> positions) const;
  /// About what the rows would take if written out.
  size_t byte_count() const;
};

/// No rows, in columns of these types.
Batch empty_batch(std::span<const Type> column_types);

/// Orders doubles as SQL does: -0.0 with 0.0, and every NaN together after infinity.
inline int64_t ordered_bits(double value) {
  value += 0.0;
  int64_t bits = 0;
  std::memcpy(&bits, &value, sizeof bits);
  bits = value == value ? bits : int64_t{0x7ff8} << 48;
  return bits < 0 ? bits ^ INT64_MAX : bits;
}

inline double from_ordered_bits(int64_t bits) {
  bits = bits < 0 ? bits ^ INT64_MAX : bits;
  double value = 0;
  std::memcpy(&value, &bits, sizeof bits);
  return value;
}

}  // namespace weft
