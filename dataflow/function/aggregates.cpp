#include <algorithm>
#include <array>

#include "codecs/errors.hpp"
#include "dataflow/function/aggregate_families.hpp"

namespace weft {
namespace {

std::array<std::span<const AggregateFunction>, 5> families() {
  return {sum_aggregates(), extreme_aggregates(), moment_aggregates(), pick_aggregates(),
          holistic_aggregates()};
}

const AggregateFunction* find_aggregate(std::string_view name) {
  for (const auto family : families()) {
    const auto found = std::ranges::find(family, name, &AggregateFunction::name);
    if (found != family.end()) return &*found;
  }
  return nullptr;
}

}  // namespace

std::vector<std::string> aggregate_names() {
  std::vector<std::string> names;
  for (const auto family : families()) {
    for (const AggregateFunction& function : family) {
      if (function.name.find(' ') == std::string_view::npos) names.emplace_back(function.name);
    }
  }
  return names;
}

bool is_aggregate(std::string_view name) { return find_aggregate(name) != nullptr; }

std::unique_ptr<Aggregator> make_aggregator(std::string_view name,
                                            std::span<const Type> arguments) {
  const AggregateFunction* function = find_aggregate(name);
  return function ? function->make(arguments) : nullptr;
}

Error wrong_arguments(std::string_view name, std::span<const Type> arguments) {
  const auto takes = [&](size_t count) {
    return make_aggregator(name, std::vector(count, types::null)) != nullptr;
  };
  if (!takes(arguments.size()))
    return error(ErrorKind::usage, "{} takes {}", name,
                 takes(1) ? "one argument" : "two arguments");
  if (arguments.size() == 1)
    return error(ErrorKind::usage, "{} does not take the type {}", name, arguments[0].name());
  return error(ErrorKind::usage, "{} does not take the types ({}, {})", name, arguments[0].name(),
               arguments[1].name());
}

}  // namespace weft
