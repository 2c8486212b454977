#pragma once

#include <deque>
#include <functional>

#include "dataflow/exec/operator.hpp"
#include "dataflow/exec/sort_order.hpp"
#include "dataflow/exec/spill_file.hpp"

namespace weft {

/// A stable sort of any number of rows. Those that an operator may not hold are sorted in runs,
/// which are spilled and then merged.
class ExternalSort {
 public:
  using KeysOf = std::function<std::vector<SortKey>(const Batch& rows)>;

  /// The group must outlive it.
  ExternalSort(const Group& group, KeysOf keys_of) : group_(group), keys_of_(std::move(keys_of)) {}

  void add(Batch rows);
  /// The next rows, about `wanted` of them at most. Nothing may be added afterwards.
  std::optional<Batch> next(size_t wanted = batch_rows);

  /// All that were added.
  size_t rows() const { return added_rows_; }
  size_t byte_count() const { return added_bytes_; }

 private:
  struct Run {
    std::deque<SpillFile::Place> unread;
    Batch rows;  ///< The last that were read.
    std::vector<SortKey> keys;
    size_t next_row = 0;
  };

  void sort_held();
  std::optional<Batch> next_held(size_t wanted);
  void spill_held();
  std::optional<Batch> next_merged();

  const Group& group_;
  KeysOf keys_of_;
  size_t added_rows_ = 0;
  size_t added_bytes_ = 0;
  Collector held_;

  Batch sorted_;
  std::optional<Buffer<int32_t>> order_;  ///< Of `sorted_`, unless its rows are in it.
  size_t next_row_ = 0;

  std::optional<SpillFile> file_;
  std::vector<Run> runs_;  ///< In the order that their rows came, which settles ties.
};

}  // namespace weft
