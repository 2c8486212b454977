#include <algorithm>

#include "codecs/calendar.hpp"
#include "codecs/cast.hpp"
#include "codecs/errors.hpp"
#include "codecs/gather.hpp"
#include "codecs/names.hpp"
#include "codecs/sorted_values.hpp"
#include "dataflow/function/scalar_function.hpp"
#include "dataflow/plan/bind_aggregate.hpp"
#include "dataflow/plan/bind_over.hpp"
#include "dataflow/plan/binder.hpp"
#include "dataflow/plan/expression_writer.hpp"
#include "dataflow/plan/time_spellings.hpp"

namespace weft::plan {
namespace {

using Kind = ast::Expr::Kind;

/// A longer list of constants after IN is searched, not compared one by one.
constexpr size_t longest_compared_list = 4;

ExprPtr in_list(const Exprs& args, const Location& at) {
  const auto items = std::span(args).subspan(1);
  if (items.size() > longest_compared_list && std::ranges::all_of(items, &Expr::is_constant)) {
    const Type type = located(at, [&] { return unify_for_comparison(arguments_of(args)); });
    std::vector<Vector> values;
    for (const ExprPtr& item : items)
      values.push_back(constant_value(convert(item, type, at), "", at));
    const Vector list = concatenate(values).flat();
    return raw_call("in list",
                    {convert(args[0], type, at), list_of(take(list, ascending_rows(list)))},
                    types::boolean, at);
  }
  Exprs tests;
  for (const ExprPtr& item : items) tests.push_back(call("=", {args[0], item}, at));
  return tests.size() == 1 ? tests[0] : call("or", std::move(tests), at);
}

/// What is only another way to write calls of other functions. Null for anything else.
ExprPtr spelt_out(const std::string& name, Exprs args, const Location& at) {
  const auto takes = [&](size_t count) {
    if (args.size() != count) throw mistake(at, "{} takes {}", name, counted(count, "argument"));
    return true;
  };
  if (name == "between")
    return call("and", {call(">=", {args[0], args[1]}, at), call("<=", {args[0], args[2]}, at)},
                at);
  if ((name == "iif" || name == "if") && takes(3)) return call("case", std::move(args), at);
  if (name == "ifnull" && takes(2)) return call("coalesce", std::move(args), at);
  if (name == "date_add" && takes(2)) return call("+", std::move(args), at);
  if (name == "mod") return call("%", std::move(args), at);
  if (name == "log" && args.size() == 2)
    return call("/", {call("log10", {args[1]}, at), call("log10", {args[0]}, at)}, at);
  if (name == "log") return call("log10", std::move(args), at);
  if (name == "len" || name == "character_length") return call("length", std::move(args), at);
  if (name == "date" && takes(1)) return convert(args[0], types::date, at);
  if (name == "datediff") return call("date_diff", std::move(args), at);
  if (name == "columns") throw mistake(at, "COLUMNS is not supported");
  if (name == "typeof" && takes(1)) return constant(text_constant(args[0]->type.name()), at);
  if (name == "isnull") return call("is null", std::move(args), at);
  if (name == "nullif" && takes(2))
    return call("case", {call("=", args, at), constant(null_constant(types::null)), args[0]}, at);
  if (name == "case of") {
    Exprs parts(args.begin() + 1, args.end());
    for (size_t i = 0; i + 1 < parts.size(); i += 2) parts[i] = call("=", {args[0], parts[i]}, at);
    return call("case", std::move(parts), at);
  }
  if (const auto unit = name.starts_with("to_") ? time_unit(name.substr(3)) : std::nullopt;
      unit && takes(1)) {
    return call("*", {constant(integer_constant(types::interval, unit->pack())), args[0]}, at);
  }
  refuse_if_volatile(name, at);
  return spelt_out_time(name, args, at);
}

}  // namespace

Place Place::over(const Scope& scope, std::string_view clause) {
  return {clause,
          [&scope](const ast::Expr& name) {
            const Scope::Entry* entry = scope.find(name);
            return entry ? column_ref(entry->column, name.at) : nullptr;
          },
          nullptr, [&scope] { return scope.names(); }};
}

ExprPtr Binder::expression(const ast::Expr& expr, const Place& place) {
  switch (expr.kind) {
    case Kind::null: return constant(null_constant(types::null), expr.at);
    case Kind::boolean:
      return constant(integer_constant(types::boolean, expr.text == "true"), expr.at);
    case Kind::number: {
      const std::optional<Vector> number = number_literal(expr.text);
      if (!number) throw mistake(expr.at, "this number is out of range");
      return constant(*number, expr.at, number->type.is(Family::integer));
    }
    case Kind::string: return constant(text_constant(expr.text), expr.at, true);
    case Kind::parameter: {
      const auto& parameters = context_.environment->parameters;
      const auto found = parameters.find(fold_case(expr.text));
      if (found != parameters.end())
        return constant(found->second, expr.at, found->second.type == types::string);
      forbid_in_view(expr.at, "a parameter");
      if (expr.text.starts_with('?')) {
        throw mistake(expr.at, "the parameter ? has no value")
            .with_remedy("only Session::execute gives it one; elsewhere, write $NAME");
      }
      throw mistake(expr.at, "the parameter ${} has no value", expr.text)
          .with_remedy(fmt::format("pass --set {}=VALUE", expr.text));
    }
    case Kind::name: return name(expr, place);
    case Kind::call: return function_call(expr, place);
    case Kind::cast: {
      const ExprPtr value = expression(expr.args[0], place);
      if (expr.text != "literal") return convert(value, expr.type, expr.at, expr.text);
      // TIMESTAMP '...' with nine decimals keeps them all.
      if (!expr.type.is(Family::timestamp) || !value->type.is(Family::text) ||
          value->value.is_null())
        return convert(value, expr.type, expr.at);
      return constant(located(expr.at, [&] { return text_literal(value->value, expr.type); }),
                      expr.at);
    }
    case Kind::star:
      throw mistake(expr.at, "* is not a value").with_remedy("to count rows, write count(*)");
    case Kind::named:
      throw mistake(expr.at, "this function takes no named argument such as {}", expr.text);
    case Kind::list:
      throw mistake(expr.at, "a list is not supported as a value")
          .with_remedy("use its items one by one");
    case Kind::aliased:
    case Kind::over_symbols:
      throw mistake(expr.at,
                    "syntax error: AS and OF belong only in the clauses of a plugin function");
    case Kind::query: break;
  }
  return subquery(expr, place);
}

ExprPtr Binder::scalar(const ast::Expr& expr, std::string_view what) {
  ExprPtr bound = expression(expr, {what});
  return bound->is_constant() ? bound : constant(constant_value(bound, what, expr.at), expr.at);
}

ExprPtr Binder::scalar_argument(const ast::Expr& expr, const Field& parameter) {
  const ExprPtr given = scalar(expr, "an argument");
  try {
    return constant(cast(given->value, parameter.type, CastMode::storing), expr.at);
  } catch (const Error& failure) {
    throw mistake(expr.at, "the argument {}: {}", parameter.name, failure.cause())
        .with_remedy(failure.remedy());
  }
}

ExprPtr Binder::condition(const ast::Expr& expr, const Place& place) {
  const ExprPtr bound = expression(expr, place);
  if (bound->type != types::boolean && bound->type != types::null && !bound->type.is_number() &&
      !bound->literal) {
    throw mistake(expr.at, "{} needs a BOOL condition, not {}", place.clause, bound->type.name());
  }
  return convert(bound, types::boolean, expr.at);
}

ExprPtr Binder::strict_condition(const ast::Expr& expr, const Place& place) {
  ExprPtr bound = expression(expr, place);
  if (bound->type == types::boolean) return bound;
  throw mistake(expr.at, "{} needs a BOOL (boolean) condition, not {}", place.clause,
                bound->type.name());
}

Vector Binder::setting(const ast::Expr& expr, Type type, std::string_view what) {
  const ExprPtr given = scalar(expr, what);
  const bool suits = given->type.family() == type.family() || given->argument().is_text_literal() ||
                     (type.is_number() && given->type.is_number());
  Vector value = suits ? try_cast(given->value, type, CastMode::storing) : null_constant(type);
  if (value.is_null()) {
    throw mistake(expr.at, "{} must be {}, not {}", what,
                  type == types::boolean  ? "true or false"
                  : type == types::string ? "text"
                                          : "a whole number",
                  describe(*given));
  }
  return value;
}

bool Binder::names_a_constant(const ast::Expr& name, bool is_column) const {
  const std::string folded = fold_case(name.text);
  return name.args.empty() && (context_.scalars.contains(folded) ||
                               (!is_column && context_.environment->variables.contains(folded)));
}

ExprPtr Binder::name(const ast::Expr& name, const Place& place) {
  const std::string folded = fold_case(name.text);
  const auto& variables = context_.environment->variables;
  if (const auto found = context_.scalars.find(folded);
      name.args.empty() && found != context_.scalars.end())
    return found->second;
  if (ExprPtr outer = outer_value(name, place)) return outer;
  if (ExprPtr column = place.column ? place.column(name) : nullptr) return column;
  if (const auto found = variables.find(folded); name.args.empty() && found != variables.end()) {
    if (!found->second->value) throw mistake(name.at, "{} is not a single value", name.text);
    return found->second->value;
  }
  if (folded == "group_key") return group_key_call({.at = name.at});
  if (folded.starts_with("current_")) refuse_if_volatile(folded, name.at);
  std::vector<std::string> known =
      place.known_names ? place.known_names() : std::vector<std::string>{};
  for (const auto& [parameter, value] : context_.scalars) known.push_back(parameter);
  for (const auto& [key, variable] : variables) {
    if (variable->value) known.push_back(variable->name);
  }
  throw mistake(name.at, "unknown {} {}", place.column ? "column" : "name", name.text)
      .with_remedy(known.empty() ? "text goes in single quotes" : suggest(name.text, known));
}

ExprPtr Binder::function_call(const ast::Expr& expr, const Place& place) {
  if (expr.over) {
    if (!place.window)
      throw mistake(expr.at, "a window function is not allowed in {}", place.clause);
    return place.window(expr);
  }
  if (expr.text == "ignore nulls") throw mistake(expr.at, "IGNORE NULLS needs OVER");
  if (is_window_function(expr.text))
    throw mistake(expr.at, "the window function {} needs OVER", expr.text);
  const ast::Expr& bare = without_filter(expr);
  if (expr.text == "any of" || expr.text == "some row") return subquery(expr, place);
  if (is_aggregate_call(expr) || expr.text == "grouping") {
    if (ExprPtr outer = outer_value(expr, place)) return outer;
    if (!place.aggregate)
      throw mistake(bare.at, "the aggregate {} is not allowed in {}", bare.text, place.clause);
    return place.aggregate(expr);
  }
  if (&bare != &expr)
    throw mistake(bare.at, "FILTER needs an aggregate, and {} is not one", bare.text);
  if (expr.text == "order by") throw mistake(expr.at, "ORDER BY inside a call needs an aggregate");
  if (expr.distinct)
    throw mistake(expr.at, "DISTINCT needs an aggregate, and {} is not one", expr.text);
  if (expr.text == "group_key") return group_key_call(expr);
  if (session_.functions.contains(expr.text) && !find_scalar_function(expr.text)) {
    throw mistake(expr.at, "{} gives a table", expr.text)
        .with_remedy("call it in FROM, or pass it to mr");
  }
  Exprs args;
  args.reserve(expr.args.size());
  const bool is_in = expr.text == "in" || expr.text == "in name";
  bool has_list = expr.text == "in";
  for (const ast::Expr& arg : expr.args) {
    const bool is_named_list =
        is_in && !args.empty() && arg.kind == Kind::name && is_definition(arg);
    has_list = has_list || is_named_list;
    for (ExprPtr& value : is_named_list ? constants(arg) : Exprs{expression(arg, place)})
      args.push_back(std::move(value));
  }
  if (has_list)
    return args.size() == 1 ? constant(integer_constant(types::boolean, 0))
                            : in_list(args, expr.at);
  if (is_in && !args[1]->type.is(Family::text))
    throw mistake(expr.at, "IN takes values in parentheses, a LET list, or text to search");
  if (is_in) return call("contains", {args[1], args[0]}, expr.at);
  if (ExprPtr other = spelt_out(expr.text, args, expr.at)) return other;
  return call(expr.text, std::move(args), expr.at);
}

ExprPtr Binder::group_key_call(const ast::Expr& expr) {
  if (!context_.mapped)
    throw mistake(expr.at, "group_key has a value only in the map function of mr");
  const ast::Expr* given = match_arguments(expr, "group_key", {"level"}, 0)[0];
  const size_t levels = context_.mapped->scheme.size();
  const Int128 level = given ? setting(*given, types::int64, "the level").integer() : 1;
  if (given && (level < 1 || level > static_cast<Int128>(levels))) {
    throw mistake(given->at, "group_key has no such level: the key has {}, counted from 1",
                  counted(levels, "level"));
  }
  return visible_key(*context_.mapped, static_cast<uint32_t>(level - 1));
}

ExprPtr visible_key(const Alignment& alignment, uint32_t level) {
  if (alignment.scheme.empty()) return constant(null_constant(types::null));
  const Level& rule = alignment.scheme[level];
  if (rule.kind == Level::Kind::value) return group_key(level, alignment.key_types[level]);
  ExprPtr bucket = group_key(level, types::int32);
  if (rule.kind == Level::Kind::hash) return bucket;
  return raw_call("element", {bucket, list_of(rule.bucket_names())}, rule.values.type, {});
}

std::vector<const ast::Expr*> match_arguments(const ast::Expr& call, std::string_view function,
                                              const std::vector<std::string>& parameters,
                                              size_t required) {
  std::vector<const ast::Expr*> given(parameters.size());
  bool any_named = false;
  for (size_t i = 0; i < call.args.size(); ++i) {
    const ast::Expr& arg = call.args[i];
    const bool named = arg.kind == Kind::named;
    if (any_named && !named)
      throw mistake(arg.at, "an argument without a name cannot follow a named one");
    any_named = named;
    const size_t at = !named ? i : std::ranges::find_if(parameters, [&](const std::string& name) {
                                     return same_name(name, arg.text);
                                   }) - parameters.begin();
    if (at >= parameters.size()) {
      if (!named)
        throw mistake(arg.at, "{} takes at most {}", function,
                      counted(parameters.size(), "argument"));
      throw mistake(arg.at, "{} has no parameter {}", function, arg.text)
          .with_remedy(suggest(arg.text, parameters));
    }
    if (given[at]) throw mistake(arg.at, "the argument {} is given twice", parameters[at]);
    given[at] = named ? arg.args.data() : &arg;
  }
  for (size_t i = 0; i < required; ++i) {
    if (!given[i]) throw mistake(call.at, "{} needs the argument {}", function, parameters[i]);
  }
  return given;
}

}  // namespace weft::plan
