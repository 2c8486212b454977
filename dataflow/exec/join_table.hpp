#pragma once

#include <optional>

#include "codecs/cancellation.hpp"
#include "dataflow/exec/buckets.hpp"
#include "dataflow/exec/key_table.hpp"

namespace weft {

/// The rows of a join's build side, by key. Each row that can match has a position, and those of
/// one key are together.
class JoinTable {
 public:
  /// `columns` are a key for each of `nulls_match`, and then the values of the join's ranges. The
  /// rows of a key are sorted by the first of those, and otherwise keep their order.
  JoinTable(Batch columns, const std::vector<bool>& nulls_match, const Cancellation& cancellation);

  /// The row at each position, unless it `is_unique`.
  RowList rows() const { return sorted_ ? RowList(*sorted_) : buckets_.all(); }
  /// Where the rows of a key start and end, unless it `is_unique`. `no_row` has none.
  const int32_t* starts() const { return buckets_.starts(); }
  /// Turns the ids of keys into their rows, if it `is_unique`.
  void ids_to_rows(std::span<int32_t> ids) const;

  KeyTable keys;
  /// No two rows have one key. The id of a key is then the position of its row.
  bool is_unique = true;
  std::vector<Vector> values;  ///< Of each range, by position.

 private:
  Buckets buckets_;
  std::optional<Buffer<int32_t>> sorted_;  ///< The rows, unless they are those of the buckets.
};

}  // namespace weft
