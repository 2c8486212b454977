#pragma once

#include "dataflow/function/scalar_function.hpp"

namespace weft {

/// Whether arithmetic on a value of this type belongs here.
bool is_temporal(Type type);

/// The operators + - * and / where an operand is a date, a time or an interval.
std::optional<Signature> bind_time_arithmetic(std::string_view name, Arguments arguments);
Vector time_arithmetic(const Call& call);

/// The type of a moment after `step`, an INTERVAL, is added to it or has bucketed it.
Type stepped_type(Type moment, const Argument& step);

}  // namespace weft
