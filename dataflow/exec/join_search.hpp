#pragma once

#include <optional>

#include "dataflow/exec/join_output.hpp"
#include "dataflow/exec/join_table.hpp"
#include "dataflow/exec/range_search.hpp"
#include "dataflow/exec/sieve.hpp"

namespace weft {

/// Pairs of a probe row and a build row.
struct Pairs {
  Buffer<int32_t> probe;
  Buffer<int32_t> build;
};

/// Finds the pairs that meet a join's conditions: by a hash of the keys, then by binary search in
/// one range, through a `Sieve` in a second, and last by testing what remains.
class JoinSearch {
 public:
  /// With the last two, a row that has had a match need not be given again.
  enum class Goal : uint8_t { every_pair, probe_rows, build_rows };

  /// `plan` and `group` must outlive it.
  JoinSearch(wire::Operator::Join::Search::Reader plan, Goal goal, size_t probe_width,
             const Group& group);

  /// Takes the build side. Its table is made when a probe row first needs it.
  void use(Batch build);
  /// Forgets which build rows have had a match.
  void restart();

  std::vector<Vector> keys_of(const Batch& rows, bool is_build) {
    return (is_build ? build_keys_ : probe_keys_).evaluate(rows, group_);
  }

  /// Takes a batch of probe rows. If none can have more than one match, it gives that of each, or
  /// `no_row`, and is `done`. For `probe_rows`, any build row may stand for a match.
  std::optional<Buffer<int32_t>> start(Batch probe);
  bool done() const { return next_row_ == probe_.rows; }
  /// At most a batch of further pairs. For `every_pair` they are in the order of the probe rows,
  /// and those before `finished_rows` have no more.
  Pairs next();
  size_t finished_rows() const { return next_row_; }
  /// Whether a match makes a mark NULL, and not true.
  bool finds_unknown() const { return plan_.getUnknown(); }

 private:
  void make_table();
  /// Empty if no row can match.
  Buffer<int32_t> probe_ids();
  /// Makes `no_row` of each id that has been seen, and says whether any is left.
  bool keep_first_of_each_key(Buffer<int32_t>& ids);
  std::vector<SharedValues> runs_of(RowList ids) const;
  void find_spans(RowList ids);
  Pairs list_spans();
  Pairs list_sieved(Buffer<int32_t>& positions);
  /// A BOOL with no NULLs. `probe_column(position)` gives a column of the pairs' probe rows.
  template <class ProbeColumn>
  Vector test_residual(RowList build_rows, const ProbeColumn& probe_column);
  void drop_failing(Buffer<int32_t>& matches);
  bool has_residual() const { return residual_.result_count() != 0; }

  wire::Operator::Join::Search::Reader plan_;
  Goal goal_;
  size_t probe_width_;
  const Group& group_;
  Evaluator probe_keys_;
  Evaluator build_keys_;
  std::vector<bool> nulls_match_;
  std::optional<RangeSearch> range_;
  std::optional<RangeSearch> second_range_;
  Evaluator residual_;
  std::vector<uint32_t> residual_columns_;

  Batch build_;
  std::optional<JoinTable> table_;
  Vector
      second_values_;  ///< Sorted. A row's grade is its place here, from the end that is bounded.
  Buffer<int32_t> grades_;  ///< By position.
  std::optional<Sieve> sieve_;
  Buffer<uint8_t> listed_keys_;  ///< For `build_rows`, where a key's rows all match or none does.

  Batch probe_;
  Spans spans_;  ///< The positions that each probe row has yet to try.
  Buffer<int32_t> least_grades_;
  size_t next_row_ = 0;
  size_t quota_ = 0;  ///< How many positions a row tries before the next has its turn.
};

}  // namespace weft
