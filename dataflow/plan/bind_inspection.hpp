#pragma once

#include "dataflow/plan/binder.hpp"

namespace weft::plan {

/// The rows of a call that the parser makes of DESCRIBE or SHOW. Null for any other call.
NodePtr bind_inspection(const ast::Expr& call, Binder& binder, SessionState& session);

}  // namespace weft::plan
