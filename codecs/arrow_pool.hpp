#pragma once

#include <arrow/type_fwd.h>

namespace weft {

/// Gives Arrow and Parquet blocks from `allocate`, so that they count towards the memory limit.
arrow::MemoryPool* arrow_pool();

}  // namespace weft
