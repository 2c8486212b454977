#pragma once

#include <weft/session.hpp>

#include "statement_buffer.hpp"

/// What the shell says. Each is whole lines, and safe for a terminal.
namespace weft::command {

/// As `weft run` words it.
std::string error_in_script(const Error& failure);
/// With the line of `statement` in which it lies, and a mark under the place.
std::string error_at_prompt(const Error& failure, const Statement& statement, size_t width);

/// The usage and description of the function of this name or, if there is none, of those that
/// mention it. Throws if there are none either.
std::string function_help(Session& session, std::string_view name, size_t width);

}  // namespace weft::command
