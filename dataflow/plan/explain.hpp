#pragma once

#include <weft/profile.hpp>

#include "dataflow/plan/stage.hpp"

namespace weft::plan {

/// The one column of the result of EXPLAIN, and of EXPLAIN ANALYZE.
inline constexpr const char* explanation_column = "plan";

/// Their lines.
Vector explain(const Plan& plan);
Vector explain(const Profile& profile);

}  // namespace weft::plan
