#include "codecs/parquet_runs.hpp"

#include <algorithm>
#include <cstring>

namespace weft {
namespace {

constexpr size_t group = 8;
/// Runs are looked for in steps of so many numbers.
constexpr size_t step = 4 * group;

void append_varint(Buffer<uint8_t>& out, size_t value) {
  for (; value >= 0x80; value >>= 7) out.push_back(static_cast<uint8_t>(value | 0x80));
  out.push_back(static_cast<uint8_t>(value));
}

/// Only the last of a page may end inside a group.
template <class T>
void append_packed(Buffer<uint8_t>& out, std::span<const T> numbers, unsigned bits) {
  if (numbers.empty()) return;
  const size_t groups = (numbers.size() + group - 1) / group;
  append_varint(out, groups << 1 | 1);
  const size_t start = out.size();
  out.resize(start + groups * bits);
  uint8_t* at = out.data() + start;
  std::memset(at + (groups - 1) * bits, 0, bits);
  uint64_t word = 0;
  unsigned filled = 0;
  for (const T number : numbers) {
    word |= static_cast<uint64_t>(number) << filled;
    filled += bits;
    std::memcpy(at, &word, sizeof word);
    at += filled / 8;
    word >>= filled & ~7U;
    filled %= 8;
  }
}

template <class T>
bool is_step_of(const T* numbers, T value) {
  T differences = 0;
  for (size_t i = 0; i < step; ++i) differences |= numbers[i] ^ value;
  return differences == 0;
}

template <class T>
void append_all(Buffer<uint8_t>& out, std::span<const T> numbers, int bits) {
  size_t done = 0;
  for (size_t first = 0; first + step <= numbers.size();) {
    const T value = numbers[first];
    size_t end = first;
    while (end + step <= numbers.size() && is_step_of(&numbers[end], value)) end += step;
    if (end == first) {
      first += step;
      continue;
    }
    while (end < numbers.size() && numbers[end] == value) ++end;
    append_packed(out, numbers.subspan(done, first - done), bits);
    append_run(out, value, end - first, bits);
    done = first = end;
  }
  append_packed(out, numbers.subspan(done), bits);
}

}  // namespace

void append_runs(Buffer<uint8_t>& out, std::span<const int32_t> numbers, int bits) {
  append_all(out, numbers, bits);
}

void append_runs(Buffer<uint8_t>& out, std::span<const uint8_t> numbers, int bits) {
  append_all(out, numbers, bits);
}

void append_run(Buffer<uint8_t>& out, uint32_t number, size_t count, int bits) {
  append_varint(out, count << 1);
  for (int bit = 0; bit < bits; bit += 8) out.push_back(static_cast<uint8_t>(number >> bit));
}

}  // namespace weft
