#pragma once

#include "dataflow/plan/fragment.hpp"

namespace weft::plan {

/// Makes each part of a bare read a group of its own, if there are several. `noun` names a part.
void divide_into_parts(Fragment& fragment, std::string_view noun);

}  // namespace weft::plan
