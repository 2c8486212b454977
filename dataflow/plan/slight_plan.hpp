#pragma once

#include "dataflow/plan/node.hpp"

namespace weft::plan {

/// Whether a query has so few rows, in so many segments, that starting its groups and passing rows
/// between its stages would cost more than its work. Its rows must have been estimated.
bool is_slight(const Node& root);

}  // namespace weft::plan
