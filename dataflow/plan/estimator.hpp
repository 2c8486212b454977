#pragma once

#include <unordered_map>

#include "dataflow/plan/node.hpp"

namespace weft::plan {

/// Where nothing better is known.
inline constexpr double guessed_share_passing = 0.4;
inline constexpr double guessed_groups_per_row = 0.1;
inline constexpr double guessed_table_rows = 100'000;

/// Guesses at numbers of rows, from the row counts and the ranges of the segments that are read.
class Estimator {
 public:
  /// Sets `node.rows`, unless nothing is known of its input. Its children must have had their turn,
  /// and it must outlive the estimator.
  void estimate(Node& node);
  /// The share of all pairs of rows that pass the conditions of a join.
  double share_joined(const Exprs& conditions);

 private:
  struct Range {
    double least;
    double greatest;
  };

  /// Where the values of a column come from.
  struct Origin {
    double rows = 1;  ///< Before any filter.
    const Scan* scan = nullptr;
    uint32_t position = 0;                      ///< In the table.
    std::optional<std::optional<Range>> range;  ///< Once it has been asked for.
  };

  std::optional<double> rows_of(const Node& node);
  double rows_of(const Aggregate& aggregate, double input_rows);
  double rows_of(const Join& join, double left, double right);
  double share_passing(const Exprs& conditions);
  double share_passing(const Expr& condition);
  /// The share of a column's range that lies below a constant.
  std::optional<double> share_below(const Expr& column, const Expr& bound);

  Origin* origin_of(const Expr& value);
  std::optional<Range> range_of(const Expr& value);
  std::optional<double> distinct_values(const Expr& value);

  std::unordered_map<ColumnId, Origin> origins_;
};

}  // namespace weft::plan
