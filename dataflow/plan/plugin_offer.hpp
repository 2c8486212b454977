#pragma once

#include "dataflow/plan/bind_plugin.hpp"

namespace weft::plan {

/// The items of a clause.
std::span<const ast::Expr> items_of(const ast::Expr& clause);
/// What an item computes: it without its alias, and without the function and symbols around it.
const ast::Expr& value_of_item(const ast::Expr& item);

/// Writes what a function is told of a call: the columns of its inputs, and its clauses.
void write_offer(wire::Contract::Builder out, Binder& binder, const PluginCall& call,
                 std::span<const CallPlugin::Input> inputs);

}  // namespace weft::plan
