#pragma once

#include "codecs/message.hpp"
#include "codecs/schemas/files.capnp.h"
#include "dataflow/plan/file_list.hpp"

namespace weft::plan {

/// Tells a reader where the columns of these `names` are. The row groups count only for Parquet: a
/// text file is read whole.
Message<wire::FileSlice> slice_of(const InputFile& file, const std::vector<std::string>& names,
                                  uint32_t first_row_group, uint32_t row_groups);

}  // namespace weft::plan
