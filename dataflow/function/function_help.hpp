#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace weft {

struct FunctionHelp {
  std::string name;
  std::string_view kind;  ///< "scalar", "aggregate", "window", "table" or "source".
  std::string usage;
  std::string_view description;
};

/// Of every built-in function, under each of its names. A plugin carries its own.
std::vector<FunctionHelp> built_in_function_help();

}  // namespace weft
