#pragma once

#include "dataflow/plan/expression.hpp"

/// A nested value may be passed on, chosen, counted, tested for NULL and turned into text. The
/// kernels would take it for its bytes in any other use, so each of these throws
/// `ErrorKind::usage`.
namespace weft::plan {

struct Node;

void check_nested_use(std::string_view function, const Exprs& args, const Location& at);
void check_nested_use(const Node& node);

}  // namespace weft::plan
