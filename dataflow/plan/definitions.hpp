#pragma once

#include "dataflow/plan/binder.hpp"

/// The statements that change the catalog or the session, and read no rows. Each either takes
/// effect whole or throws.
namespace weft::plan {

void define(const ast::CreateDatabase& statement, SessionState& session, Binder& binder);
void define(const ast::CreateTable& statement, SessionState& session, Binder& binder);
void define(const ast::CreateFunction& statement, SessionState& session, Binder& binder);
void define(const ast::Drop& statement, SessionState& session, Binder& binder);
void define(const ast::Use& statement, SessionState& session, Binder& binder);
void define(const ast::Load& statement, SessionState& session, Binder& binder);
void define(const ast::Let& statement, SessionState& session, Binder& binder);

/// The position in `table` of each name. Throws at one that is unknown or repeated.
std::vector<uint32_t> column_positions(const Table& table, std::span<const ast::Name> names);

}  // namespace weft::plan
