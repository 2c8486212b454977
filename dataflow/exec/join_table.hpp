#pragma once

#include "dataflow/exec/buckets.hpp"
#include "dataflow/exec/key_table.hpp"

namespace weft {

/// The rows of a join's build side, by key. Rows with a NULL key match nothing and are left out.
struct JoinTable {
  JoinTable(Batch all, std::vector<Vector> key_columns);

  Batch rows;
  KeyTable keys;
  /// If every key is distinct, its id is its row and there are no buckets.
  bool unique = true;
  Buckets buckets;
};

}  // namespace weft
