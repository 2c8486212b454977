#include "codecs/vector.hpp"

#include <numeric>

#include "codecs/simd.hpp"

namespace weft {

Int128 Vector::integer(size_t row) const {
  return visit_bits(type.layout(), [&]<class T>(T) -> Int128 { return at<T>(row); });
}

Vector Vector::slice(size_t first, size_t count) const {
  if (constant) return {type, true, count, values, valid, dictionary};
  return {type,
          false,
          count,
          {values, data<uint8_t>() + first * type.width_bytes()},
          valid ? std::shared_ptr<const uint8_t>(valid, valid.get() + first) : nullptr,
          dictionary};
}

Vector Vector::repeat(size_t row, size_t count) const {
  Vector one = slice(row, count);
  one.constant = true;
  if (!one.is_null()) one.valid = nullptr;
  return one;
}

Vector Vector::flat() const {
  if (!constant) return *this;
  if (size <= 1) return {type, false, size, values, valid, dictionary};
  Vector result = visit_bits(type.layout(), [&]<class T>(T) {
    auto [filled, out] = make_vector<T>(type, size);
    T value;
    std::memcpy(&value, values.get(), sizeof value);
    simd::for_each(size, [out, value](size_t row) { out[row] = value; });
    return filled;
  });
  if (is_null()) std::memset(make_validity(result), 0, size);
  result.dictionary = dictionary;
  return result;
}

Vector Vector::as(Type other) const { return {other, constant, size, values, valid, dictionary}; }

uint8_t* make_validity(Vector& vector) {
  auto bytes = allocate_array<uint8_t>(vector.held());
  vector.valid = bytes;
  return bytes.get();
}

Vector null_constant(Type type, size_t rows) {
  Vector result =
      type.layout() == Layout::coded ? text_constant("", type) : integer_constant(type, 0);
  *make_validity(result) = 0;
  result.size = rows;
  return result;
}

Vector integer_constant(Type type, Int128 value) {
  return visit_bits(type.layout(), [&]<class T>(T) {
    return Vector{type, true, 1, std::make_shared<T>(static_cast<T>(value))};
  });
}

Vector double_constant(double value) {
  return {types::float64, true, 1, std::make_shared<double>(value)};
}

Vector text_constant(std::string_view text, Type type) {
  DictionaryBuilder builder;
  Vector result = integer_constant(type, builder.add(text));
  result.dictionary = std::move(builder).finish();
  return result;
}

Vector entries_of(DictionaryPtr dictionary, Type type) {
  auto [result, codes] = make_vector<int32_t>(type, dictionary->size);
  std::iota(codes, codes + result.size, 0);
  result.dictionary = std::move(dictionary);
  return result;
}

Batch Batch::slice(size_t first, size_t count) const {
  Batch part{{}, count};
  part.columns.reserve(columns.size());
  for (const Vector& column : columns) part.columns.push_back(column.slice(first, count));
  return part;
}

Batch Batch::pick(std::span<const uint32_t> positions) const {
  Batch picked{{}, rows};
  picked.columns.reserve(positions.size());
  for (const uint32_t position : positions) picked.columns.push_back(columns.at(position));
  return picked;
}

size_t Batch::byte_count() const {
  size_t bytes = 0;
  for (const Vector& column : columns) {
    bytes += rows * column.type.width_bytes();
    if (const Dictionary* words = column.dictionary.get()) {
      bytes += std::min(column.held(), words->size) * (words->byte_count() / words->size);
    }
  }
  return std::max(bytes, rows);
}

Batch empty_batch(std::span<const Type> column_types) {
  Batch batch;
  for (const Type type : column_types) batch.columns.push_back(null_constant(type, 0).flat());
  return batch;
}

}  // namespace weft
