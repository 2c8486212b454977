#pragma once

#include <span>

#include "codecs/vector.hpp"

namespace weft {

/// The rows of a batch that pass a test, ready to be picked out of any of its columns.
class Selection {
 public:
  /// The rows where a BOOL is true.
  explicit Selection(const Vector& condition);

  size_t size() const { return count_; }
  Vector apply(const Vector& vector) const;
  Batch apply(const Batch& batch) const;
  /// The numbers of the rows.
  Buffer<int32_t> rows() const;

 private:
  Buffer<uint64_t> bits_;
  size_t count_ = 0;
  /// All chosen rows lie in [first_, end_). If they fill it, picking them is a slice.
  size_t first_ = 0;
  size_t end_ = 0;
};

}  // namespace weft
