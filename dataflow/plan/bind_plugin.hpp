#pragma once

#include "dataflow/plan/binder.hpp"

namespace weft::plan {

/// A call of a plugin function, before it is negotiated.
struct PluginCall {
  struct Input {
    Relation rows;
    const ast::FunctionCall::Input* syntax = nullptr;  ///< Null in `mr`, where a group is one key.
    std::string name;
    bool is_imdc = false;   ///< The function has asked for it, as a dimension.
    bool is_state = false;  ///< Of `imr`, which is a dimension too.
  };

  PluginLibrary library;
  ast::Name function;
  std::vector<Input> inputs;
  /// Each a call, as in `TIMEOUT(60)`, or a named argument.
  std::span<const ast::Expr> clauses;
  /// The key of the enclosing `mr` group, for messages.
  Exprs group_key;
  /// How to make the call again, to refresh an IMDC that it fills.
  std::optional<ImdcRequest::Definition> definition;
};

NodePtr bind_plugin_call(Binder& binder, PluginCall call);

NodePtr bind_lambda_call(Binder& binder, const Lambda& lambda, std::vector<NodePtr> inputs);

}  // namespace weft::plan
