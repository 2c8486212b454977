#pragma once

#include <optional>
#include <vector>

#include "dataflow/exec/operator.hpp"

namespace weft {

/// Where each distinct key of sorted rows starts.
Buffer<int32_t> key_starts(const Batch& keys);

/// Whole keys of one or more inputs, lined up.
struct KeyRuns {
  Batch keys;  ///< A row for each key, ascending.
  std::vector<Batch> rows;
  /// For each input, where each key's rows start, and last where they all end.
  std::vector<Buffer<int32_t>> starts;
};

/// Walks inputs that ascend in their first columns, and gives some thousands of rows of whole keys
/// at a time. NULLs are one key, as are NaNs, and 0.0 with -0.0. With no key column, all the rows
/// are one key.
class KeyWalker {
 public:
  KeyWalker(const std::vector<Operator*>& inputs, size_t key_count, Cancellation cancellation);
  /// For one input, whose keys may be any of its columns.
  KeyWalker(Operator& input, std::vector<uint32_t> key_columns, Cancellation cancellation);

  bool done() const { return done_; }
  /// Pulls one batch. Gives nothing if that does not complete enough keys, and may give no key at
  /// the end.
  std::optional<KeyRuns> step();
  /// For a message: the key that has had the most rows so far, and their number.
  std::string largest_key() const;

 private:
  struct Input {
    Operator* source;
    Collector held;
    bool ended = false;
    std::optional<GroupKey> last;  ///< The key of the last row pulled, which may have more rows.
    size_t last_rows = 0;          ///< At least so many have had that key.
  };

  GroupKey key_at(const Batch& rows, size_t row) const;
  /// The input that holds the others back, or null if all have ended.
  Input* slowest();
  KeyRuns line_up(std::vector<Batch> rows) const;

  std::vector<Input> inputs_;
  std::vector<uint32_t> key_columns_;
  Cancellation cancellation_;
  std::optional<GroupKey> least_held_;
  GroupKey largest_key_;
  size_t largest_rows_ = 0;
  bool done_ = false;
};

}  // namespace weft
