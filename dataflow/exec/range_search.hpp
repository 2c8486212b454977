#pragma once

#include <span>

#include "codecs/gather.hpp"
#include "dataflow/exec/evaluator.hpp"

/// Finds, for each row of one side of a join, the stretch of the other side's sorted values that
/// its inequalities allow.
namespace weft {

/// The rows from `first_row` to `end_row` share the sorted values from `begin` to `end`.
struct SharedValues {
  int32_t first_row;
  int32_t end_row;
  int32_t begin;
  int32_t end;
};

/// For each row, the positions from its `begin` up to its `end`, which is never less.
struct Spans {
  Buffer<int32_t> begin;
  Buffer<int32_t> end;
};

/// The `values` that it is given are from `values_of`, and within each run they ascend and none is
/// NULL. The runs cover the rows in order. Where the limits of a run ascend too, a search is a
/// merge, and elsewhere a binary search.
class RangeSearch {
 public:
  /// Both must outlive it.
  RangeSearch(wire::Operator::Range::Reader plan, const Group& group);

  /// The value that is bounded, for each of the second side's rows: flat, and in a form that sorts
  /// as it does.
  Vector values_of(const Batch& rows);
  /// The values within the limits of each of the first side's rows. A NULL limit allows none.
  Spans find(const Vector& values, const Batch& rows, std::span<const SharedValues> runs);
  /// For a range with one bound: the position of the value nearest to each row's limit, and of
  /// equal ones the last; or `no_row`.
  Buffer<int32_t> nearest(const Vector& values, const Batch& rows,
                          std::span<const SharedValues> runs);
  /// For rows that have one position each, or `no_row`: makes `no_row` of those whose values are
  /// not within the row's limits. There must be values, but in no order.
  void drop_outside(const Vector& values, const Batch& rows, std::span<int32_t> positions);
  bool starts_with_upper_bound() const { return plan_.getBounds()[0].getUpper(); }

 private:
  wire::Operator::Range::Reader plan_;
  const Group& group_;
  Evaluator value_;
  Evaluator limits_;
};

}  // namespace weft
