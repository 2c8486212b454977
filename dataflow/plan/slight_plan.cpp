#include "dataflow/plan/slight_plan.hpp"

#include <algorithm>
#include <set>

namespace weft::plan {
namespace {

constexpr double most_rows = 30'000;
constexpr size_t fewest_segments = 16;

/// These would have to sort what the partitions give in order.
bool needs_order(const Node& node) {
  return node.as<AsofJoin>() || node.as<WindowJoin>() || node.as<Windows>();
}

}  // namespace

bool is_slight(const Node& root) {
  bool is_scattered = false;
  std::set<const Node*> seen{&root};
  for (std::vector<const Node*> waiting{&root}; !waiting.empty();) {
    const Node& node = *waiting.back();
    waiting.pop_back();
    // Nothing is estimated above `mr`, a plugin or an IMDC, for which the groups have a meaning.
    if (!node.rows || *node.rows > most_rows || needs_order(node) || node.as<ReadFiles>())
      return false;
    if (const auto* scan = node.as<Scan>())
      is_scattered = is_scattered || scan->picked.size() >= fewest_segments;
    for (const NodePtr& child : node.children) waiting.push_back(child.get());
    if (const auto* read = node.as<ReadNamed>(); read && seen.insert(read->rows->plan.get()).second)
      waiting.push_back(read->rows->plan.get());
  }
  return is_scattered;
}

}  // namespace weft::plan
