#pragma once

#include "dataflow/plan/node.hpp"

namespace weft::plan {

/// Stands for what a bound plan computes from its inputs: its operations, constants, tables and
/// plugin builds, but not the tables' rows, nor where in a script it was written. It is taken
/// before the plan is optimised, so that it does not change with the data, and is the same in every
/// process. A plan that calls a volatile function depends on `chance` too.
uint64_t signature_of(const Node& root, uint64_t chance);

/// Extends a signature or a lineage, in a way that depends on the order.
uint64_t chained(uint64_t hash, uint64_t more);

}  // namespace weft::plan
