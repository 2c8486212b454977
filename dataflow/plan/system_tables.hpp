#pragma once

#include <optional>

#include "dataflow/plan/session_state.hpp"

namespace weft::plan {

inline constexpr std::string_view system_database = "system";

struct SystemTable {
  Schema schema;
  Batch rows;
};

/// A column's places in the table's keys, as in "partition 2, sort 1". Empty if it has none.
std::string key_roles(const Table& table, size_t column);

std::vector<std::string> system_table_names();
std::optional<SystemTable> system_table(std::string_view name, SessionState& session);

}  // namespace weft::plan
