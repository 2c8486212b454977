#pragma once

#include <weft/output.hpp>

#include "codecs/type.hpp"

namespace weft {

/// The writer of `Format::table`. The schema has one column or more.
std::unique_ptr<RowWriter> open_table_writer(int descriptor, Schema schema, TableFit fit);

}  // namespace weft
