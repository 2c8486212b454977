#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <type_traits>

#include <weft/plugin_abi.h>

namespace weft::inline sdk {

/// A column that a function has asked to read. `T` is `bool`, `int32_t`, `int64_t`, `double` or
/// `std::string_view`. Use it only with rows of the input that it came from.
template <class T>
struct Column {
  int32_t slot = -1;
};

namespace detail {

inline bool bit(const void* bits, size_t index) {
  return static_cast<const uint8_t*>(bits)[index / 8] >> index % 8 & 1;
}

template <class T>
T value_at(const ArrowArray& array, size_t index) {
  if constexpr (std::is_same_v<T, bool>) {
    return bit(array.buffers[1], index);
  } else if constexpr (std::is_same_v<T, std::string_view>) {
    const int64_t* offsets =
        static_cast<const int64_t*>(array.dictionary->buffers[1]) + value_at<int32_t>(array, index);
    return {static_cast<const char*>(array.dictionary->buffers[2]) + offsets[0],
            static_cast<size_t>(offsets[1] - offsets[0])};
  } else {
    return static_cast<const T*>(array.buffers[1])[index];
  }
}

}  // namespace detail

/// One row of an input. It, and text read from it, is valid until the method that got it returns;
/// or, in a DIMENSION input, for as long as the function lives.
class Row {
 public:
  Row(const WeftRows* input, int32_t number) : input_(input), number_(number) {}

  /// Nothing for NULL.
  template <class T>
  std::optional<T> operator[](Column<T> column) const {
    const auto number = static_cast<uint32_t>(number_);
    const ArrowArray& array = *input_->chunks[number / WEFT_CHUNK_ROWS].children[column.slot];
    if (array.buffers[0] && !detail::bit(array.buffers[0], number % WEFT_CHUNK_ROWS))
      return std::nullopt;
    return detail::value_at<T>(array, number % WEFT_CHUNK_ROWS);
  }

  int32_t number() const { return number_; }
  const WeftRows* input() const { return input_; }

 private:
  const WeftRows* input_;
  int32_t number_;
};

/// Counts through rows or chunks.
template <class Range, class Item>
class Iterator {
 public:
  using value_type = Item;
  using difference_type = std::ptrdiff_t;

  Iterator() = default;
  Iterator(Range range, size_t index) : range_(range), index_(index) {}

  Item operator*() const { return range_[index_]; }
  Iterator& operator++() { return ++index_, *this; }
  Iterator operator++(int) { return {range_, index_++}; }
  bool operator==(const Iterator& other) const { return index_ == other.index_; }

 private:
  Range range_;
  size_t index_ = 0;
};

class Chunks;

/// The rows of one key, in their order, or some rows of an input.
class Rows {
 public:
  Rows() = default;
  Rows(const WeftRows* input, int32_t first, int32_t end)
      : input_(input), first_(first), end_(end) {}

  size_t size() const { return static_cast<size_t>(end_ - first_); }
  bool empty() const { return first_ == end_; }
  Row operator[](size_t index) const { return {input_, first_ + static_cast<int32_t>(index)}; }
  Row front() const { return {input_, first_}; }
  Row back() const { return {input_, end_ - 1}; }
  Iterator<Rows, Row> begin() const { return {*this, 0}; }
  Iterator<Rows, Row> end() const { return {*this, size()}; }

  /// The same rows in runs that are contiguous in memory. There is one, unless they are very many.
  Chunks chunks() const;

 protected:
  friend Chunks;

  const WeftRows* input_ = nullptr;
  int32_t first_ = 0;
  int32_t end_ = 0;
};

/// One or more rows whose columns can be read as spans.
class Chunk : public Rows {
 public:
  using Rows::Rows;

  /// The value in the place of a NULL is arbitrary.
  template <class T>
    requires(std::is_arithmetic_v<T> && !std::is_same_v<T, bool>)
  std::span<const T> values(Column<T> column) const {
    return {static_cast<const T*>(array(column.slot).buffers[1]) + first_ % WEFT_CHUNK_ROWS,
            size()};
  }
  /// If not, there is no need to ask `is_null`.
  template <class T>
  bool may_have_nulls(Column<T> column) const {
    return array(column.slot).buffers[0] != nullptr;
  }
  template <class T>
  bool is_null(Column<T> column, size_t index) const {
    return may_have_nulls(column) &&
           !detail::bit(array(column.slot).buffers[0], first_ % WEFT_CHUNK_ROWS + index);
  }

 private:
  const ArrowArray& array(int32_t slot) const {
    return *input_->chunks[first_ / WEFT_CHUNK_ROWS].children[slot];
  }
};

class Chunks {
 public:
  Chunks() = default;
  explicit Chunks(Rows rows) : rows_(rows) {}

  size_t size() const {
    return rows_.empty() ? 0
                         : (rows_.end_ - 1) / WEFT_CHUNK_ROWS - rows_.first_ / WEFT_CHUNK_ROWS + 1;
  }
  Chunk operator[](size_t index) const {
    const int64_t start =
        (rows_.first_ / WEFT_CHUNK_ROWS + static_cast<int64_t>(index)) * WEFT_CHUNK_ROWS;
    const int64_t end = start + WEFT_CHUNK_ROWS;
    return {rows_.input_, index == 0 ? rows_.first_ : static_cast<int32_t>(start),
            end < rows_.end_ ? static_cast<int32_t>(end) : rows_.end_};
  }
  Iterator<Chunks, Chunk> begin() const { return {*this, 0}; }
  Iterator<Chunks, Chunk> end() const { return {*this, size()}; }

 private:
  Rows rows_;
};

inline Chunks Rows::chunks() const { return Chunks(*this); }

/// Each input's rows for one key, in the order of the ON clauses. A DIMENSION input has all its
/// rows.
class Inputs {
 public:
  /// With a negative `key`, only DIMENSION inputs have rows.
  Inputs(const WeftRows* inputs, size_t count, int32_t key)
      : inputs_(inputs), count_(count), key_(key) {}

  size_t size() const { return count_; }
  Rows operator[](size_t index) const {
    const WeftRows* input = inputs_ + index;
    if (!input->key_starts) return {input, 0, static_cast<int32_t>(input->row_count)};
    return key_ < 0 ? Rows() : Rows(input, input->key_starts[key_], input->key_starts[key_ + 1]);
  }

 private:
  const WeftRows* inputs_;
  size_t count_;
  int32_t key_;
};

}  // namespace weft::inline sdk
