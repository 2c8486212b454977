#include "dataflow/plan/stored_alignment.hpp"

#include <algorithm>

#include "codecs/errors.hpp"
#include "dataflow/plan/file_set.hpp"

namespace weft::plan {
namespace {

void collect_tables(const Node& node, std::vector<const Table*>& tables,
                    std::unordered_set<const Node*>& seen) {
  if (!seen.insert(&node).second) return;
  if (const auto* scan = node.as<Scan>()) tables.push_back(scan->table.get());
  if (const auto* read = node.as<ReadFiles>()) tables.push_back(read->files->layout.get());
  if (const auto* cached = node.as<Cached>(); cached && cached->layout)
    tables.push_back(cached->layout.get());
  if (const auto* read = node.as<ReadNamed>(); read && read->rows->plan)
    collect_tables(*read->rows->plan, tables, seen);
  for (const NodePtr& child : node.children) collect_tables(*child, tables, seen);
}

/// The level of a stored table that a column is the key of, if it comes unchanged from there.
const Level* stored_level(const Node& node, ColumnId id) {
  const size_t index = std::ranges::find(node.columns, id, &Column::id) - node.columns.begin();
  if (index == node.columns.size() || node.as<Map>() || node.as<Fold>() || node.as<CallPlugin>() ||
      node.as<Cached>())
    return nullptr;
  if (const auto* scan = node.as<Scan>()) {
    const auto& keys = scan->table->partitioned_by;
    const size_t level = std::ranges::find(keys, scan->positions[index]) - keys.begin();
    return level < keys.size() ? &scan->table->scheme[level] : nullptr;
  }
  if (const auto* read = node.as<ReadFiles>()) {
    const Table& layout = *read->files->layout;
    const auto is_it = [&](uint32_t key) {
      return layout.columns[key].name == node.columns[index].name;
    };
    return std::ranges::any_of(layout.partitioned_by, is_it) ? layout.scheme.data() : nullptr;
  }
  if (const auto* read = node.as<ReadNamed>())
    return stored_level(*read->rows->plan, read->rows->columns[index].id);
  if (node.as<Project>() || node.as<Aggregate>()) {
    const Exprs values =
        node.as<Project>() ? node.as<Project>()->values : node.as<Aggregate>()->keys;
    return index < values.size() && values[index]->is_column()
               ? stored_level(*node.children[0], values[index]->index)
               : nullptr;
  }
  if (const auto* all = node.as<UnionAll>()) {
    const Level* first = stored_level(*node.children[0], all->inputs[0][index].id);
    for (size_t i = 1; first && i < node.children.size(); ++i) {
      const Level* other = stored_level(*node.children[i], all->inputs[i][index].id);
      if (!other || !other->same_as(*first)) return nullptr;
    }
    return first;
  }
  // A side that an outer join pads has NULL keys that its scheme may have no place for.
  const auto* join = node.as<Join>();
  if (join && join->kind == Join::Kind::full) return nullptr;
  const auto* asof = node.as<AsofJoin>();
  const bool pads = join ? join->kind != Join::Kind::inner : asof && asof->keeps_unmatched;
  for (const NodePtr& child : std::span(node.children).first(pads ? 1 : node.children.size())) {
    if (const Level* level = stored_level(*child, id)) return level;
  }
  return nullptr;
}

std::string described(const Table& table) {
  return fmt::format(
      "{} is {}", table.database.empty() ? table.name : table.full_name(),
      table.scheme.empty() ? "one piece" : "partitioned by " + describe(table.scheme));
}

}  // namespace

std::vector<const Table*> tables_of(const Node& query) {
  std::vector<const Table*> tables;
  std::unordered_set<const Node*> seen;
  collect_tables(query, tables, seen);
  std::ranges::stable_partition(tables, [](const Table* table) { return !table->scheme.empty(); });
  return tables;
}

void follow_storage(Alignment& alignment) {
  const Table* first = nullptr;
  for (const Alignment::Input& input : alignment.inputs) {
    const std::vector<const Table*> tables = tables_of(*input.rows->plan);
    if (tables.empty()) {
      throw mistake(alignment.at, "{} reads no stored table, so it has no partitions", input.name)
          .with_remedy("give a column to repartition by");
    }
    if (!first) {
      first = tables.front();
      alignment.scheme = first->scheme;
      alignment.key_types.resize(first->scheme.size());
    }
    for (const Table* table : tables) {
      bool shares = same_scheme(table->scheme, first->scheme);
      std::vector<Type> key_types = alignment.key_types;
      for (size_t level = 0; shares && level < key_types.size(); ++level) {
        const Type type = table->columns[table->partitioned_by[level]].type;
        shares = key_types[level] == types::null || key_types[level].family() == type.family();
        key_types[level] = common_type(key_types[level], type).value_or(type);
      }
      if (shares) alignment.key_types = key_types;
      if (shares || table != tables.front()) continue;
      throw mistake(alignment.at, "the tables do not share a partition scheme: {}, and {}{}",
                    described(*first), described(*table),
                    describe(table->scheme) == describe(first->scheme) ? " on other keys" : "")
          .with_remedy("give a column to repartition them by");
    }
  }
  alignment.follows_storage = true;
}

void keep_stored_level(Alignment& alignment) {
  const Level* common = nullptr;
  for (const Alignment::Input& input : alignment.inputs) {
    const Expr& key = without_widening(*input.key);
    const Level* level = key.is_column() ? stored_level(*input.rows->plan, key.index) : nullptr;
    if (!level || (common && !common->same_as(*level))) {
      alignment.scheme = {Level{}};
      return;
    }
    common = level;
  }
  alignment.scheme = {common ? *common : Level{}};
  alignment.follows_storage = true;
}

}  // namespace weft::plan
