#include "dataflow/plan/node.hpp"

#include <algorithm>

#include "codecs/errors.hpp"
#include "codecs/limits.hpp"
#include "dataflow/plan/nested_use.hpp"

namespace weft::plan {

const CallPlugin::Input& CallPlugin::main() const {
  return *std::ranges::find_if(inputs,
                               [](const Input& input) { return input.kind != WEFT_DIMENSION; });
}

namespace {

// These serve constant and mutable nodes alike.
void visit_keys(auto& keys, const auto& visit) {
  for (auto& key : keys) visit(key.value);
}

void visit_window(auto& window, const auto& visit) {
  std::ranges::for_each(window.keys, visit);
  visit_keys(window.order, visit);
  for (auto& call : window.calls) {
    std::ranges::for_each(call.arguments, visit);
    for (auto* bound : {&call.start, &call.end}) {
      if (bound->offset) visit(bound->offset);
    }
  }
}

void visit_expressions(auto& node, const auto& visit) {
  const auto all = [&](auto& exprs) { std::ranges::for_each(exprs, visit); };
  if (auto* filter = node.template as<Filter>()) all(filter->conditions);
  if (auto* project = node.template as<Project>()) all(project->values);
  if (auto* join = node.template as<Join>()) all(join->conditions);
  if (auto* join = node.template as<AsofJoin>()) all(join->conditions);
  if (auto* sort = node.template as<Sort>()) visit_keys(sort->keys, visit);
  if (auto* aggregate = node.template as<Aggregate>()) {
    all(aggregate->keys);
    for (auto& call : aggregate->calls) all(call.arguments);
  }
  if (auto* join = node.template as<WindowJoin>()) {
    all(join->conditions);
    for (auto& call : join->calls) all(call.arguments);
  }
  if (auto* over = node.template as<Windows>()) {
    for (auto& window : over->windows) visit_window(window, visit);
  }
  if (auto* call = node.template as<CallPlugin>()) {
    for (auto& input : call->inputs) {
      all(input.keys);
      all(input.reads);
      visit_keys(input.order, visit);
    }
    for (auto& output : call->outputs) {
      if (output.source) visit(output.source);
    }
  }
}

}  // namespace

Exprs Windows::Window::expressions() const {
  Exprs all;
  visit_window(*this, [&](const ExprPtr& expr) { all.push_back(expr); });
  return all;
}

Exprs Node::expressions() const {
  Exprs all;
  visit_expressions(*this, [&](const ExprPtr& expr) { all.push_back(expr); });
  return all;
}

void Node::for_each_expression(const std::function<void(ExprPtr&)>& visit) {
  visit_expressions(*this, visit);
}

void Node::derive() {
  depth = 1;
  reads_group =
      std::ranges::any_of(expressions(), [](const ExprPtr& expr) { return expr->reads_group; });
  for (const NodePtr& child : children) {
    depth = std::max(depth, child->depth + 1);
    reads_group = reads_group || child->reads_group;
  }
  if (const auto* read = as<ReadNamed>()) {
    const NamedRows& rows = *read->rows;
    depth += rows.plan ? rows.plan->depth : 0;
    reads_group = rows.kind != NamedRows::Kind::query || rows.plan->reads_group;
  }
  // Each window runs as a sort, its arguments and itself.
  if (const auto* over = as<Windows>()) depth += 3 * over->windows.size();
  if (as<Map>() || as<Fold>()) reads_group = false;
}

NodePtr make_node(Node::Operation operation, Columns columns, std::vector<NodePtr> children) {
  auto node =
      std::make_shared<Node>(Node{std::move(operation), std::move(columns), std::move(children)});
  node->derive();
  check_nested_use(*node);
  // A query that only selects and filters is three nodes deep, with the one that reads it.
  if (node->depth > 3 * limits::nesting + 8) {
    throw error(ErrorKind::usage, "the plan passes the limit of {} levels of nesting",
                limits::nesting);
  }
  if (node->as<Project>() && node->columns.size() > limits::columns) {
    throw error(ErrorKind::usage, "a query passes the limit of {} columns", limits::columns);
  }
  return node;
}

NodePtr filtered(NodePtr child, Exprs conditions) {
  if (conditions.empty()) return child;
  auto node = std::make_shared<Node>(
      Node{Filter{std::move(conditions)}, child->columns, {std::move(child)}});
  node->derive();
  return node;
}

Exprs column_refs(const Columns& columns) {
  Exprs refs;
  for (const Column& column : columns) refs.push_back(column_ref(column));
  return refs;
}

Schema schema_of(const Columns& columns) {
  Schema schema;
  for (const Column& column : columns) schema.push_back({column.name, column.type});
  return schema;
}

}  // namespace weft::plan
