#include "dataflow/exec/selection.hpp"

#include <bit>
#include <numeric>

#include "dataflow/function/logic.hpp"

// Highway compiles this file once for each of these instruction sets, and once for the baseline.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "dataflow/exec/selection.cpp"
#define HWY_DISABLED_TARGETS \
  (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_DL | HWY_AVX3_SPR | HWY_AVX10_2 | HWY_ALL_SVE)
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace weft::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// Packs a flag for each row into a bit, and returns how many are set. `bits` start as zeros.
size_t pack_flags(const uint8_t* flags, size_t rows, uint64_t* bits) {
  const hn::CappedTag<uint8_t, 64> tag;
  const size_t lanes = hn::Lanes(tag);
  size_t count = 0;
  for (size_t row = 0; row < rows; row += lanes) {
    const auto mask = hn::Ne(hn::LoadN(tag, flags + row, rows - row), hn::Zero(tag));
    hn::StoreMaskBits(tag, mask, reinterpret_cast<uint8_t*>(bits) + row / 8);
    count += hn::CountTrue(tag, mask);
  }
  return count;
}

/// Stores `load(tag, row)` for the chosen rows of [first, end), and a vector's worth beyond them.
template <class T, class Load>
HWY_INLINE void compress(const uint64_t* bits, size_t first, size_t end, T* out, const Load& load) {
  const hn::CappedTag<T, 64> tag;
  const size_t lanes = hn::Lanes(tag);
  for (size_t row = first / 64 * 64; row < end; row += lanes) {
    const uint64_t word = bits[row / 64] >> (row % 64);
    const auto mask = hn::LoadMaskBits(tag, reinterpret_cast<const uint8_t*>(&word));
    hn::StoreU(hn::Compress(load(tag, row), mask), tag, out);
    out += hn::CountTrue(tag, mask);
  }
}

template <class T>
struct LoadValues {
  const void* values;
  size_t end;

  template <class Tag>
  HWY_INLINE auto operator()(Tag tag, size_t row) const {
    const T* from = static_cast<const T*>(values) + row;
    return row + hn::Lanes(tag) <= end ? hn::LoadU(tag, from) : hn::LoadN(tag, from, end - row);
  }
};

struct LoadRowNumbers {
  template <class Tag>
  HWY_INLINE auto operator()(Tag tag, size_t row) const {
    return hn::Iota(tag, row);
  }
};

void compress_values(const uint64_t* bits, size_t first, size_t end, const void* in, size_t width,
                     void* out) {
  if (width == 1)
    return compress(bits, first, end, static_cast<uint8_t*>(out), LoadValues<uint8_t>{in, end});
  if (width == 4)
    return compress(bits, first, end, static_cast<uint32_t*>(out), LoadValues<uint32_t>{in, end});
  compress(bits, first, end, static_cast<uint64_t*>(out), LoadValues<uint64_t>{in, end});
}

void compress_row_numbers(const uint64_t* bits, size_t first, size_t end, int32_t* out) {
  compress(bits, first, end, out, LoadRowNumbers{});
}

}  // namespace weft::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "codecs/gather.hpp"

namespace weft {

HWY_EXPORT(pack_flags);
HWY_EXPORT(compress_values);
HWY_EXPORT(compress_row_numbers);

Selection::Selection(const Vector& condition) {
  if (condition.constant) {
    count_ = end_ = !condition.is_null() && condition.at<uint8_t>() ? condition.size : 0;
    return;
  }
  const Vector flags = is_known_to_be(condition, true);
  bits_.resize(flags.size / 64 + 2, 0);
  count_ = HWY_DYNAMIC_DISPATCH(pack_flags)(flags.data<uint8_t>(), flags.size, bits_.data());
  if (count_ == 0) return;
  size_t low = 0;
  size_t high = bits_.size() - 1;
  while (bits_[low] == 0) ++low;
  while (bits_[high] == 0) --high;
  first_ = 64 * low + std::countr_zero(bits_[low]);
  end_ = 64 * high + std::bit_width(bits_[high]);
}

Vector Selection::apply(const Vector& vector) const {
  if (vector.constant || end_ - first_ == count_) return vector.slice(first_, count_);
  const size_t width = vector.type.width_bytes();
  if (width > sizeof(uint64_t)) return take(vector, rows());
  const auto compress = HWY_DYNAMIC_POINTER(compress_values);
  const auto values = allocate_array<uint8_t>(count_ * width);
  compress(bits_.data(), first_, end_, vector.values.get(), width, values.get());
  Vector result{vector.type, false, count_, values, nullptr, vector.dictionary};
  if (vector.valid)
    compress(bits_.data(), first_, end_, vector.valid.get(), 1, make_validity(result));
  return result;
}

Batch Selection::apply(const Batch& batch) const {
  Batch picked{{}, count_};
  picked.columns.reserve(batch.columns.size());
  for (const Vector& column : batch.columns) picked.columns.push_back(apply(column));
  return picked;
}

Buffer<int32_t> Selection::rows() const {
  Buffer<int32_t> numbers(count_);
  if (end_ - first_ == count_) {
    std::iota(numbers.begin(), numbers.end(), static_cast<int32_t>(first_));
  } else {
    HWY_DYNAMIC_DISPATCH(compress_row_numbers)(bits_.data(), first_, end_, numbers.data());
  }
  return numbers;
}

}  // namespace weft
#endif
