#pragma once

#include <unordered_map>

#include "codecs/schemas/plan.capnp.h"
#include "dataflow/plan/expression.hpp"

namespace weft::plan {

/// Where each column lies in a batch.
using Positions = std::unordered_map<ColumnId, uint32_t>;

/// Writes what `Evaluator` runs. A part that occurs twice is computed once.
void write_expressions(wire::Expressions::Builder out, const Exprs& exprs,
                       const Positions& positions);

/// Computes an expression while planning.
Vector evaluate(const ExprPtr& expr, const Batch& batch, const Positions& positions);

/// The value of an expression that reads no row. `what` names it in the error if it does.
Vector constant_value(const ExprPtr& expr, std::string_view what, const Location& at);

}  // namespace weft::plan
