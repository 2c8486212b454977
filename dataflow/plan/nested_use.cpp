#include "dataflow/plan/nested_use.hpp"

#include <algorithm>
#include <array>

#include "codecs/errors.hpp"
#include "dataflow/plan/node.hpp"

namespace weft::plan {
namespace {

constexpr auto passing_functions =
    std::to_array<std::string_view>({"is null", "case", "coalesce", "cast", "try_cast", "store"});
/// These only count or choose among the values of their first argument.
constexpr auto passing_aggregates = std::to_array<std::string_view>(
    {"count", "first", "last", "any_value", "arg_min", "argmin", "min_by", "arg_max", "argmax",
     "max_by", "arg_min_null", "arg_max_null", "first_value", "last_value", "nth_value"});

void refuse(const ExprPtr& value, std::string_view use, const Location& at = {}) {
  if (!value || !value->type.is(Family::nested)) return;
  throw mistake(at.line != 0 ? at : value->at, "{} is {}, and a nested value cannot be {}",
                describe(*value), value->type.name(), use)
      .with_remedy("CAST it to STRING first");
}

void refuse(const Exprs& keys, const std::vector<Sort::Key>& order) {
  for (const ExprPtr& key : keys) refuse(key, "a key of a group, a partition or DISTINCT");
  for (const Sort::Key& key : order) refuse(key.value, "a sort key");
}

template <class Call>
void check_calls(const std::vector<Call>& calls) {
  for (const Call& call : calls) {
    const std::string function =
        call.function.substr(0, call.function.find(' '));  // Without its order.
    if (function == "lag" || function == "lead") continue;
    const bool passes = !call.distinct && std::ranges::count(passing_aggregates, function) != 0;
    for (size_t i = passes ? 1 : 0; i < call.arguments.size(); ++i) {
      refuse(call.arguments[i], fmt::format("compared or used by {}", function), call.at);
    }
  }
}

}  // namespace

void check_nested_use(std::string_view function, const Exprs& args, const Location& at) {
  for (const ExprPtr& arg : args) {
    if (arg->type.is(Family::nested) && std::ranges::count(passing_functions, function) == 0)
      refuse(arg, fmt::format("an argument of {}", function), at);
  }
}

void check_nested_use(const Node& node) {
  if (const auto* sort = node.as<Sort>()) refuse({}, sort->keys);
  if (const auto* join = node.as<WindowJoin>()) check_calls(join->calls);
  if (const auto* aggregate = node.as<Aggregate>()) {
    refuse(aggregate->keys, {});
    check_calls(aggregate->calls);
  }
  if (const auto* windows = node.as<Windows>()) {
    for (const Windows::Window& window : windows->windows) {
      refuse(window.keys, window.order);
      check_calls(window.calls);
    }
  }
  if (const auto* map = node.as<Map>()) {
    for (const Alignment::Input& input : map->alignment->inputs) refuse(Exprs{input.key}, {});
  }
  if (const auto* call = node.as<CallPlugin>()) {
    for (const CallPlugin::Input& input : call->inputs) {
      refuse(input.keys, input.order);
      for (const ExprPtr& read : input.reads) refuse(read, "read by a plugin", call->at);
    }
  }
}

}  // namespace weft::plan
