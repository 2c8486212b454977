#pragma once

#include "dataflow/plan/node.hpp"

namespace weft::plan {

/// The columns whose order, if it were known, might spare a window, a sort, a join or a function
/// some work; and those that they are copies of.
ColumnSet columns_wanted_in_order(const Node& root);

}  // namespace weft::plan
