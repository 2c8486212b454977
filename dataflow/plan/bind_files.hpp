#pragma once

#include <string>
#include <vector>

namespace weft::plan {

/// `read_parquet` and the other table functions that `Binder::files` takes.
std::vector<std::string> file_function_names();

}  // namespace weft::plan
