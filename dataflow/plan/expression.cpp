#include "dataflow/plan/expression.hpp"

#include <algorithm>

#include <fmt/ranges.h>

#include "codecs/canonical_key.hpp"
#include "codecs/cast.hpp"
#include "codecs/errors.hpp"
#include "codecs/format_value.hpp"
#include "codecs/hash.hpp"
#include "codecs/limits.hpp"
#include "codecs/names.hpp"
#include "dataflow/function/aggregates.hpp"
#include "dataflow/function/scalar_function.hpp"
#include "dataflow/plan/nested_use.hpp"

namespace weft::plan {
namespace {

using Kind = Expr::Kind;

/// Tells apart even values that are equal as keys, such as 0.0 and -0.0.
std::string_view bytes_of_constant(const Vector& value) {
  if (value.is_null()) return "null";
  return value.dictionary ? value.text()
                          : std::string_view(value.data<char>(), value.type.width_bytes());
}

ExprPtr finished(Expr expr) {
  expr.hash = hash_word(static_cast<uint64_t>(expr.kind) << 32 | expr.index);
  if (expr.is_constant()) expr.hash += hash_text(bytes_of_constant(expr.value));
  if (expr.kind == Kind::call) expr.hash += hash_text(expr.name);
  for (const ExprPtr& arg : expr.args) {
    expr.hash = hash_word(expr.hash + arg->hash);
    expr.size += arg->size;
    expr.depth = std::max(expr.depth, arg->depth + 1);
    expr.reads_group = expr.reads_group || arg->reads_group;
  }
  if (expr.size > limits::plan_size) {
    throw mistake(expr.at, "the expression passes the limit of {} terms", limits::plan_size);
  }
  // One level as written may take a few here, with its conversions.
  if (expr.depth > 3 * limits::nesting) {
    throw mistake(expr.at, "the expression passes the limit of {} levels of nesting",
                  limits::nesting);
  }
  return std::make_shared<Expr>(std::move(expr));
}

Error unknown_function(std::string_view name, const Location& at) {
  std::vector<std::string> known = aggregate_names();
  for (std::string& scalar : scalar_function_names()) known.push_back(std::move(scalar));
  known.insert(known.end(), {"iif", "nullif", "ifnull", "date_add", "group_key"});
  const std::string remedy = suggest(name, known);
  return mistake(at, "unknown function {}", name).with_remedy(remedy.ends_with('?') ? remedy : "");
}

}  // namespace

ExprPtr column_ref(const Column& column, Location at) {
  return finished({.kind = Kind::column,
                   .type = column.type,
                   .index = column.id,
                   .name = column.name,
                   .at = std::move(at)});
}

ExprPtr constant(Vector value, Location at, bool literal) {
  value = value.repeat(0, 1);
  return finished(
      {.type = value.type, .value = std::move(value), .at = std::move(at), .literal = literal});
}

ExprPtr list_of(Vector values) {
  return finished({.kind = Kind::list, .type = values.type, .value = std::move(values)});
}

ExprPtr group_key(uint32_t level, Type type) {
  return finished({.kind = Kind::group_key, .type = type, .index = level, .reads_group = true});
}

ExprPtr group_index() {
  return finished({.kind = Kind::group_index, .type = types::int32, .reads_group = true});
}

ExprPtr placeholder(std::string_view name, uint32_t number, Exprs args, Type type,
                    const Location& at) {
  return finished({.kind = Kind::call,
                   .type = type,
                   .index = number,
                   .name = std::string(name),
                   .args = std::move(args),
                   .at = at,
                   .is_placeholder = true});
}

ExprPtr raw_call(std::string_view function, Exprs args, Type result, const Location& at) {
  check_nested_use(function, args, at);
  if (std::ranges::all_of(
          args, [](const ExprPtr& arg) { return arg->is_constant() || arg->kind == Kind::list; })) {
    std::vector<Vector> values;
    for (const ExprPtr& arg : args) values.push_back(arg->value);
    try {
      return constant(apply(*find_scalar_function(function), values, result, 1), at);
    } catch (const Error& failure) {
      if (failure.kind() != ErrorKind::data) throw failure.at(at);
    }
  }
  return finished({.kind = Kind::call,
                   .type = result,
                   .name = std::string(function),
                   .args = std::move(args),
                   .at = at});
}

ExprPtr call(std::string_view function, Exprs args, const Location& at) {
  const ScalarFunction* found = find_scalar_function(function);
  if (!found || !found->bind) throw unknown_function(function, at);
  const auto signature = located(at, [&] { return found->bind(function, arguments_of(args)); });
  if (!signature) {
    std::vector<std::string> given;
    for (const ExprPtr& arg : args) given.push_back(arg->type.name());
    throw mistake(at, "{} does not take the types ({})", function, fmt::join(given, ", "));
  }
  for (size_t i = 0; i < args.size(); ++i) args[i] = convert(args[i], signature->parameters[i], at);
  return raw_call(function, std::move(args), signature->result, at);
}

ExprPtr convert(const ExprPtr& value, Type to, const Location& at, std::string_view function) {
  if (value->type == to) return value->literal ? constant(value->value, value->at) : value;
  if (!can_cast(value->type, to))
    throw mistake(at, "cannot convert {} to {}", value->type.name(), to.name());
  if (value->argument().is_text_literal() && function == "cast") {
    return constant(located(value->at, [&] { return cast(value->value, to, CastMode::rounding); }),
                    at);
  }
  return raw_call(function, {value}, to, at);
}

ExprPtr store(const ExprPtr& value, const Field& column, const Location& at) {
  if (value->type == column.type) return value;
  if (!can_cast(value->type, column.type)) {
    throw mistake(at, "cannot store {} in column {}, which is {}", value->type.name(), column.name,
                  column.type.name());
  }
  if (value->is_constant()) {
    const Vector stored = try_cast(value->value, column.type, CastMode::storing);
    if (stored.is_null() == value->value.is_null()) return constant(stored, at);
  }
  return raw_call("store", {value, constant(text_constant(column.name))}, column.type, at);
}

std::vector<Argument> arguments_of(const Exprs& exprs) {
  std::vector<Argument> arguments;
  arguments.reserve(exprs.size());
  for (const ExprPtr& expr : exprs) arguments.push_back(expr->argument());
  return arguments;
}

bool same(const Expr& left, const Expr& right) {
  if (&left == &right) return true;
  if (left.hash != right.hash || left.kind != right.kind || left.type != right.type ||
      left.index != right.index)
    return false;
  if (left.is_constant()) {
    return left.value.is_null() == right.value.is_null() &&
           bytes_of_constant(left.value) == bytes_of_constant(right.value);
  }
  if (left.kind == Kind::list) {
    if (left.value.size != right.value.size) return false;
    for (size_t row = 0; row < left.value.size; ++row) {
      if (encode_key(left.value, row) != encode_key(right.value, row)) return false;
    }
  }
  return left.kind != Kind::call ||
         (left.name == right.name &&
          std::ranges::equal(left.args, right.args,
                             [](const ExprPtr& a, const ExprPtr& b) { return same(*a, *b); }));
}

void collect_columns(const Expr& expr, ColumnSet& columns) {
  if (expr.is_column()) columns.insert(expr.index);
  for (const ExprPtr& arg : expr.args) collect_columns(*arg, columns);
}

ExprPtr rewrite(const ExprPtr& expr, const std::function<ExprPtr(const ExprPtr&)>& replacement) {
  if (ExprPtr replaced = replacement(expr)) return replaced;
  Exprs args;
  for (const ExprPtr& arg : expr->args) args.push_back(rewrite(arg, replacement));
  if (args == expr->args) return expr;
  return expr->is_placeholder
             ? placeholder(expr->name, expr->index, std::move(args), expr->type, expr->at)
             : raw_call(expr->name, std::move(args), expr->type, expr->at);
}

Exprs conjuncts(const ExprPtr& condition) {
  if (!condition->is_call("and")) return {condition};
  Exprs parts;
  for (const ExprPtr& arg : condition->args) {
    for (ExprPtr& part : conjuncts(arg)) parts.push_back(std::move(part));
  }
  return parts;
}

ExprPtr conjunction(Exprs conditions) {
  const ExprPtr first = conditions.front();
  return conditions.size() == 1 ? first
                                : raw_call("and", std::move(conditions), types::boolean, first->at);
}

const Expr& without_widening(const Expr& expr) {
  const Expr* source = &expr;
  while (source->is_call("cast")) {
    const Type from = source->args[0]->type;
    const bool widens = from.family() == source->type.family() &&
                        (from.is(Family::text) || common_type(from, source->type) == source->type);
    if (!widens) break;
    source = source->args[0].get();
  }
  return *source;
}

std::string describe(const Expr& expr) {
  switch (expr.kind) {
    case Kind::column: return expr.name;
    case Kind::constant: return value_literal(expr.value);
    case Kind::list: return fmt::format("[{}]", counted(expr.value.size, "value"));
    case Kind::group_key: return fmt::format("group_key({})", expr.index + 1);
    case Kind::group_index: return "the group's number";
    case Kind::call: break;
  }
  if (expr.is_placeholder) return expr.name;
  if (expr.name == "element") return describe(*expr.args[0]);
  if (expr.name == "cast" || expr.name == "store")
    return fmt::format("{}::{}", describe(*expr.args[0]), expr.type.name());
  const bool infix =
      expr.name.front() < 'a' || expr.name == "||" || expr.name == "and" || expr.name == "or";
  if (!infix) return fmt::format("{}({})", expr.name, describe(expr.args));
  std::vector<std::string> operands;
  for (const ExprPtr& arg : expr.args) operands.push_back(describe(*arg));
  return fmt::format("({})", fmt::join(operands, ' ' + expr.name + ' '));
}

std::string describe(const Exprs& exprs) {
  std::string text;
  for (const ExprPtr& expr : exprs) text += (text.empty() ? "" : ", ") + describe(*expr);
  return text;
}

}  // namespace weft::plan
