#pragma once

#include "dataflow/function/aggregates.hpp"

namespace weft {

struct AggregateFunction {
  std::string_view name;
  /// Null if it does not take these types.
  std::unique_ptr<Aggregator> (*make)(std::span<const Type> arguments);
};

// In sums.cpp, extremes.cpp, holistic.cpp, moments.cpp and pick.cpp.
std::span<const AggregateFunction> sum_aggregates();
std::span<const AggregateFunction> extreme_aggregates();
std::span<const AggregateFunction> holistic_aggregates();
std::span<const AggregateFunction> moment_aggregates();
std::span<const AggregateFunction> pick_aggregates();

}  // namespace weft
