#include "dataflow/exec/key_runs.hpp"

#include <map>
#include <numeric>

#include "codecs/gather.hpp"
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

Buffer<int32_t> make_runs(Buffer<int32_t>& groups, size_t group_count, std::span<Vector> columns) {
  // Several stretches are dealt out at once, or each row would wait for the count before it.
  constexpr size_t lanes = 4;
  const size_t stretch = groups.size() / lanes;
  Buffer<int32_t> places(group_count * lanes, 0);
  const auto for_each_row = [&, ids = groups.data(), place = places.data()](const auto& visit) {
    for (size_t i = 0; i < stretch; ++i) {
      for (size_t lane = 0; lane < lanes; ++lane)
        visit(place[ids[lane * stretch + i] * lanes + lane], lane * stretch + i);
    }
    for (size_t row = lanes * stretch; row < groups.size(); ++row)
      visit(place[ids[row] * lanes + lanes - 1], row);
  };
  for_each_row([](int32_t& count, size_t /*row*/) { ++count; });
  std::exclusive_scan(places.begin(), places.end(), places.begin(), 0);
  Buffer<int32_t> order(groups.size());
  for_each_row(
      [out = order.data()](int32_t& next, size_t row) { out[next++] = static_cast<int32_t>(row); });
  groups.clear();
  Buffer<int32_t> ends;
  for (size_t group = 0; group < group_count; ++group) {
    const int32_t end = places[group * lanes + lanes - 1];
    if (end == (ends.empty() ? 0 : ends.back())) continue;
    groups.push_back(static_cast<int32_t>(group));
    ends.push_back(end);
  }
  // Several calls often read one column.
  const std::vector<Vector> given(columns.begin(), columns.end());
  std::map<std::pair<const void*, const void*>, size_t> first_with;
  for (size_t i = 0; i < given.size(); ++i) {
    if (given[i].constant) continue;
    const size_t first =
        first_with.try_emplace({given[i].values.get(), given[i].valid.get()}, i).first->second;
    const bool repeats = first != i && given[first].type == given[i].type &&
                         given[first].dictionary == given[i].dictionary;
    columns[i] = repeats ? columns[first] : take(given[i], order);
  }
  return ends;
}

}  // namespace weft
