#include "dataflow/exec/key_runs.hpp"

#include "codecs/simd.hpp"
#include "dataflow/exec/selection.hpp"

namespace weft {
namespace {

template <class T>
void mark_changes(const void* values, size_t rows, uint8_t* starts) {
  simd::for_each(rows - 1, [bytes = static_cast<const char*>(values), starts](size_t row) {
    T before;
    T after;
    std::memcpy(&before, bytes + row * sizeof(T), sizeof(T));
    std::memcpy(&after, bytes + (row + 1) * sizeof(T), sizeof(T));
    starts[row + 1] |= before != after;
  });
}

}  // namespace

Buffer<int32_t> run_starts(std::span<const Vector> keys, size_t rows, size_t most) {
  if (rows == 0) return {};
  auto [flags, starts] = make_vector<uint8_t>(types::boolean, rows);
  std::memset(starts, 0, rows);
  starts[0] = 1;
  for (const Vector& key : keys) {
    if (key.constant) continue;
    visit_bits(key.type.layout(), [&, starts = starts]<class T>(T) {
      mark_changes<T>(key.values.get(), rows, starts);
    });
    if (key.valid) mark_changes<uint8_t>(key.valid.get(), rows, starts);
  }
  const Selection selection(flags);
  return selection.size() <= most ? selection.rows() : Buffer<int32_t>{};
}

}  // namespace weft
