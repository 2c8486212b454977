#pragma once

#include <string>
#include <vector>

#include <weft/session.hpp>

namespace weft::command {

/// The rows of a query whose columns are all STRING.
std::vector<std::vector<std::string>> look_up(Session& session, std::string_view query,
                                              const std::vector<Value>& values = {});

/// With its ASCII letters in lower case, as names are compared.
std::string lower_case(std::string_view name);

}  // namespace weft::command
