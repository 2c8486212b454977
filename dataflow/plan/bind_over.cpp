#include "dataflow/plan/bind_over.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "codecs/calendar.hpp"
#include "codecs/errors.hpp"
#include "codecs/limits.hpp"
#include "codecs/names.hpp"
#include "dataflow/plan/bind_aggregate.hpp"
#include "dataflow/plan/expression_writer.hpp"

namespace weft::plan {
namespace {

using Bound = Windows::Bound;

struct Function {
  enum class Gives : uint8_t { count, share, neighbour, value_in_frame };

  std::string_view name;
  Gives gives;
  size_t least_arguments = 0;
  size_t most_arguments = 0;
};

using enum Function::Gives;

constexpr auto functions = std::to_array<Function>({
    {"row_number", count},
    {"rank", count},
    {"dense_rank", count},
    {"percent_rank", share},
    {"cume_dist", share},
    {"ntile", count, 1, 1},
    {"lag", neighbour, 1, 3},
    {"lead", neighbour, 1, 3},
    {"first_value", value_in_frame, 1, 1},
    {"last_value", value_in_frame, 1, 1},
    {"nth_value", value_in_frame, 2, 2},
});

const Function* find_function(std::string_view name) {
  const auto* found = std::ranges::find(functions, name, &Function::name);
  return found == functions.end() ? nullptr : found;
}

bool same_or_absent(const ExprPtr& left, const ExprPtr& right) {
  return left && right ? same(*left, *right) : left == right;
}

bool same_call(const Windows::Call& left, const Windows::Call& right) {
  const auto same_bound = [](const Bound& a, const Bound& b) {
    return a.kind == b.kind && same_or_absent(a.offset, b.offset);
  };
  return left.function == right.function && left.distinct == right.distinct &&
         left.ignores_nulls == right.ignores_nulls && left.unit == right.unit &&
         std::ranges::equal(left.arguments, right.arguments, same_or_absent) &&
         same_bound(left.start, right.start) && same_bound(left.end, right.end);
}

bool same_key(const Sort::Key& left, const Sort::Key& right) {
  return same(*left.value, *right.value) && left.descending == right.descending &&
         left.nulls_first == right.nulls_first;
}

/// Completes and converts the arguments, and gives the type of the result.
Type settle_arguments(const Function& function, Windows::Call& call) {
  Exprs& args = call.arguments;
  if (args.size() < function.least_arguments || args.size() > function.most_arguments) {
    throw mistake(call.at, "{} takes {}{}", call.function,
                  function.least_arguments == function.most_arguments ? "" : "from 1 to ",
                  counted(function.most_arguments, "argument"));
  }
  const auto make_count = [&](ExprPtr& value) {
    if (!value->type.is(Family::integer) && value->type != types::null && !value->literal)
      throw mistake(call.at, "{} needs a whole number, not {}", call.function, value->type.name());
    value = convert(value, types::int64, call.at);
  };
  if (function.gives == count && !args.empty()) make_count(args[0]);
  if (function.gives == count) return types::int64;
  if (function.gives == share) return types::float64;
  if (function.gives == neighbour) {
    if (args.size() < 2) args.push_back(constant(integer_constant(types::int64, 1)));
    if (args.size() < 3) args.push_back(constant(null_constant(args[0]->type)));
    const Type type = (args[0]->type == types::null ? args[2] : args[0])->type;
    for (const size_t i : {0, 2}) args[i] = convert(args[i], type, call.at);
  }
  if (args.size() > 1) make_count(args[1]);
  return args[0]->type;
}

/// `offset` in the type that `RangeBound` asks for.
ExprPtr range_offset(const ExprPtr& offset, Type key, const Location& at) {
  constexpr int kept_digits = 12;
  const bool adapts = offset->argument().is_text_literal() || offset->type == types::null;
  if (key == types::date && offset->type.is(Family::integer)) {
    const Int128 day = Interval{0, nanos_per_day}.pack();
    return call("*", {constant(integer_constant(types::interval, day)), offset}, at);
  }
  const bool is_timed = key.is_instant() || key.is(Family::time) || key == types::interval;
  if (is_timed && (adapts || offset->type == types::interval))
    return convert(offset, types::interval, at);
  if (!key.is_number() || (!adapts && !offset->type.is_number())) {
    throw mistake(at, "in a RANGE frame, a key of type {} cannot have an offset of type {}",
                  key.name(), offset->type.name());
  }
  if (key.is(Family::floating)) return convert(offset, types::float64, at);
  if (!adapts && !offset->type.is(Family::floating)) return offset;
  return convert(
      offset, types::decimal(types::max_decimal_digits, std::max<int>(kept_digits, key.scale)), at);
}

bool is_distance(const Vector& value) {
  if (value.is_null()) return false;
  if (value.type == types::float64)
    return std::isfinite(value.at<double>()) && value.at<double>() >= 0;
  return (value.type == types::interval ? Interval::span_of(value.integer()) : value.integer()) >=
         0;
}

}  // namespace

std::vector<std::string> window_function_names() {
  std::vector<std::string> names;
  for (const Function& function : functions) names.emplace_back(function.name);
  return names;
}

bool is_window_function(std::string_view name) { return find_function(name) != nullptr; }

OverBinder::OverBinder(Binder& binder, const ast::Select& select) : binder_(binder) {
  for (const auto& window : select.windows) {
    if (!named_.emplace(fold_case(window->name.text), resolve(*window)).second)
      throw mistake(window->name.at, "the window {} is defined twice", window->name.text);
  }
}

OverBinder::Definition OverBinder::resolve(const ast::Over& over) const {
  Definition own{over.partition_by, over.order_by, over.frame ? &*over.frame : nullptr};
  if (over.base.text.empty()) return own;
  const auto found = named_.find(fold_case(over.base.text));
  if (found == named_.end()) {
    std::vector<std::string> known;
    for (const auto& [name, definition] : named_) known.push_back(name);
    throw mistake(over.base.at, "unknown window {}", over.base.text)
        .with_remedy(suggest(over.base.text, known));
  }
  const Definition& base = found->second;
  if (over.is_bare) return base;
  if (base.frame) {
    throw mistake(over.base.at, "the window {} has a frame, so nothing can be added to it",
                  over.base.text)
        .with_remedy("write its name after OVER without brackets");
  }
  const auto inherit = [&](auto& clause, const auto& given, std::string_view name) {
    if (!clause.empty() && !given.empty())
      throw mistake(over.base.at, "the window {} has its own {} already", over.base.text, name);
    if (clause.empty()) clause = given;
  };
  inherit(own.partition_by, base.partition_by, "PARTITION BY");
  inherit(own.order_by, base.order_by, "ORDER BY");
  return own;
}

ExprPtr OverBinder::bind(const ast::Expr& over, const Place& place) {
  Place inside = place;
  inside.clause = "another window function";
  inside.window = nullptr;
  const Definition definition = resolve(*over.over);
  Windows::Call call = call_of(over.args[0], inside);
  Windows::Window& window = window_of(definition, inside);
  set_frame(call, definition.frame, window);
  if (const Function* function = find_function(call.function);
      function && function->gives != value_in_frame) {
    call.start = {Bound::Kind::FIRST};
    call.end = {Bound::Kind::LAST};
  }
  if (call.is_whole()) call.unit = Windows::Unit::ROWS;
  for (const Windows::Call& known : window.calls) {
    if (same_call(known, call)) return column_ref(known.result, over.at);
  }
  call.result = binder_.new_column(call.result.type, call.function + "(...) OVER");
  results_.insert(call.result.id);
  return column_ref(window.calls.emplace_back(std::move(call)).result, over.at);
}

bool OverBinder::is_read_by(const Expr& expr) const {
  ColumnSet read;
  if (!results_.empty()) collect_columns(expr, read);
  return std::ranges::any_of(read, [&](ColumnId id) { return results_.contains(id); });
}

ExprPtr OverBinder::without_windows(ExprPtr expr, std::string_view clause,
                                    const Location& at) const {
  if (is_read_by(*expr)) throw mistake(at, "a window function is not allowed in {}", clause);
  return expr;
}

ExprPtr OverBinder::input(const ast::Expr& expr, const Place& place) const {
  return without_windows(binder_.expression(expr, place), place.clause, expr.at);
}

Windows::Window& OverBinder::window_of(const Definition& definition, const Place& place) {
  Windows::Window window;
  for (const ast::Expr& written : definition.partition_by) {
    for (const ast::Expr& part :
         written.kind == ast::Expr::Kind::list ? std::span(written.args) : std::span(&written, 1)) {
      const ExprPtr key = input(part, place);
      const auto is_same = [&](const ExprPtr& known) { return same(*known, *key); };
      if (!key->is_constant() && std::ranges::none_of(window.keys, is_same))
        window.keys.push_back(key);
    }
  }
  for (const ast::OrderItem& item : definition.order_by)
    window.order.push_back({input(item.expr, place), item.descending, item.nulls_first});
  for (Windows::Window& known : windows_.windows) {
    if (std::ranges::is_permutation(known.keys, window.keys, same_or_absent) &&
        std::ranges::equal(known.order, window.order, same_key))
      return known;
  }
  if (windows_.windows.size() == limits::nesting)
    throw error(ErrorKind::usage, "a query passes the limit of {} windows", limits::nesting);
  return windows_.windows.emplace_back(std::move(window));
}

Windows::Call OverBinder::call_of(const ast::Expr& written, const Place& place) const {
  if (is_aggregate_call(written)) {
    const Aggregate::Call call = bind_aggregate(binder_, written, place);
    if (!call.order.empty())
      throw mistake(call.at, "ORDER BY inside {} is not supported with OVER", call.function);
    for (const ExprPtr& argument : call.arguments) without_windows(argument, place.clause, call.at);
    return {.function = call.function,
            .arguments = call.arguments,
            .distinct = call.distinct,
            .result = {.type = aggregator_of(call)->result_type()},
            .at = call.at};
  }
  const ast::Expr& unfiltered = without_filter(written);
  const bool ignores_nulls = unfiltered.text == "ignore nulls";
  const ast::Expr& bare = ignores_nulls ? unfiltered.args[0] : unfiltered;
  const bool is_end = ignores_nulls && (bare.text == "first" || bare.text == "last");
  const Function* function = find_function(is_end ? bare.text + "_value" : bare.text);
  if (ignores_nulls && (!function || function->gives == count || function->gives == share))
    throw mistake(bare.at, "{} does not take IGNORE NULLS", bare.text);
  if (!function) {
    std::vector<std::string> known = aggregate_names();
    for (const Function& other : functions) known.emplace_back(other.name);
    throw mistake(bare.at, "OVER needs a window function or an aggregate, and {} is neither",
                  bare.text)
        .with_remedy(suggest(bare.text, known));
  }
  if (bare.distinct || &unfiltered != &written) {
    throw mistake(bare.at, "{} needs an aggregate, and {} is not one",
                  bare.distinct ? "DISTINCT" : "FILTER", bare.text);
  }
  Windows::Call call{
      .function = std::string(function->name), .ignores_nulls = ignores_nulls, .at = bare.at};
  for (const ast::Expr& argument : bare.args) call.arguments.push_back(input(argument, place));
  call.result.type = settle_arguments(*function, call);
  return call;
}

void OverBinder::set_frame(Windows::Call& call, const ast::Over::Frame* frame,
                           const Windows::Window& window) const {
  // The kinds and units of the syntax are in the order of the plan's.
  call.unit = frame ? static_cast<Windows::Unit>(frame->unit) : Windows::Unit::RANGE;
  call.start = frame ? bound_of(frame->start, call.unit, window) : Bound{Bound::Kind::FIRST};
  call.end = frame ? bound_of(frame->end, call.unit, window) : Bound{Bound::Kind::CURRENT};
  if (!window.order.empty() || call.unit == Windows::Unit::ROWS) return;
  // With no order, all the rows of a partition tie.
  if (call.start.kind == Bound::Kind::CURRENT) call.start.kind = Bound::Kind::FIRST;
  if (call.end.kind == Bound::Kind::CURRENT) call.end.kind = Bound::Kind::LAST;
}

Bound OverBinder::bound_of(const ast::Over::Bound& written, Windows::Unit unit,
                           const Windows::Window& window) const {
  const auto kind = static_cast<Bound::Kind>(written.kind);
  if (kind != Bound::Kind::PRECEDING && kind != Bound::Kind::FOLLOWING) return {kind};
  const Location& at = written.offset.at;
  const Place place{"the offset of a frame", [&](const ast::Expr& name) -> ExprPtr {
                      if (binder_.names_a_constant(name, false)) return nullptr;
                      throw mistake(name.at,
                                    "a frame whose offset is not a constant is not supported");
                    }};
  ExprPtr offset = binder_.expression(written.offset, place);
  if (unit == Windows::Unit::RANGE && window.order.size() != 1)
    throw mistake(at, "a RANGE frame with an offset needs exactly one key in ORDER BY");
  const Vector value =
      unit == Windows::Unit::RANGE
          ? constant_value(range_offset(offset, window.order[0].value->type, at), place.clause, at)
          : binder_.setting(written.offset, types::int64, place.clause);
  if (!is_distance(value))
    throw mistake(at, "the offset of a frame cannot be negative, infinite or NULL");
  return {kind, constant(value)};
}

void OverBinder::rewrite_inputs(const std::function<ExprPtr(const ExprPtr&)>& replacement) {
  for (Windows::Window& window : windows_.windows) {
    for (ExprPtr& key : window.keys) key = replacement(key);
    for (Sort::Key& key : window.order) key.value = replacement(key.value);
    for (Windows::Call& call : window.calls) {
      for (ExprPtr& argument : call.arguments) argument = replacement(argument);
    }
  }
}

NodePtr OverBinder::added_to(NodePtr rows) const {
  if (results_.empty()) return rows;
  Columns columns = rows->columns;
  for (const Windows::Window& window : windows_.windows) {
    for (const Windows::Call& call : window.calls) columns.push_back(call.result);
  }
  return make_node(windows_, std::move(columns), {std::move(rows)});
}

}  // namespace weft::plan
