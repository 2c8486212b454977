#pragma once

#include <vector>

#include "dataflow/plan/expression.hpp"
#include "dataflow/storage/scheme.hpp"

/// Makes the levels of schemes out of what users write, for databases and for repartitioning alike.
/// Each function throws `ErrorKind::usage` with the reason.
namespace weft::plan {

/// From constants, in the order given. For a LIST, `entries` has the entry of each.
Level listed_level(Level::Kind kind, const Exprs& values, std::vector<int32_t> entries = {});
Level hash_level(const Vector& count);

/// The level with its values converted to meet keys of this type, ordered, and checked.
Level level_for_keys(Level level, Type key);

}  // namespace weft::plan
