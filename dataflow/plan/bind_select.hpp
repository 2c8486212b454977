#pragma once

#include "dataflow/plan/binder.hpp"

namespace weft::plan {

/// One SELECT, with the ORDER BY that follows it, which may name columns that it does not select.
NodePtr bind_select(Binder& binder, const ast::Select& select, Relation input,
                    std::span<const ast::OrderItem> order_by);

/// Each distinct row once.
NodePtr without_duplicates(Binder& binder, NodePtr rows);

}  // namespace weft::plan
