#pragma once

#include <numeric>

#include "codecs/gather.hpp"

namespace weft {

/// Row numbers gathered by the id of their key, and otherwise in their order.
class Buckets {
 public:
  Buckets() = default;
  /// Every id is below `count`.
  Buckets(RowList ids, size_t count) : ends_(count + 1, 0), rows_(ids.size()) {
    for (const int32_t id : ids) ++ends_[id + 1];
    std::exclusive_scan(ends_.begin(), ends_.end(), ends_.begin(), 0);
    for (size_t row = 0; row < ids.size(); ++row)
      rows_[ends_[ids[row] + 1]++] = static_cast<int32_t>(row);
  }

  RowList operator[](size_t id) const {
    return {rows_.data() + ends_[id], rows_.data() + ends_[id + 1]};
  }

 private:
  Buffer<int32_t> ends_;
  Buffer<int32_t> rows_;
};

}  // namespace weft
