#include "dataflow/plan/scope.hpp"

#include <algorithm>

#include "codecs/errors.hpp"
#include "codecs/names.hpp"

namespace weft::plan {
namespace {

/// Whether the part of `path` before its last dot reaches `entry`.
bool reaches(const ast::Expr& path, const Scope::Entry& entry) {
  if (path.args.empty()) return !entry.merged;
  const ast::Expr& table = path.args[0];
  return same_name(table.text, entry.table) &&
         (table.args.empty() ||
          (table.args[0].args.empty() && same_name(table.args[0].text, entry.database)));
}

Error unknown_table(const ast::Expr& path, const Scope& scope) {
  std::vector<std::string> tables;
  for (const Scope::Entry& entry : scope.entries) {
    if (!entry.table.empty() && std::ranges::find(tables, entry.table) == tables.end())
      tables.push_back(entry.table);
  }
  return mistake(path.at, "unknown table {} in this FROM clause", path.args[0].text)
      .with_remedy(suggest(path.args[0].text, tables));
}

}  // namespace

Scope Scope::of(const Columns& columns, const std::string& table, const std::string& database) {
  Scope scope;
  for (const Column& column : columns) scope.entries.push_back({database, table, column});
  return scope;
}

const Scope::Entry* Scope::find(const ast::Expr& name) const {
  const Entry* found = nullptr;
  for (const Entry& entry : entries) {
    if (!same_name(entry.column.name, name.text) || !reaches(name, entry)) continue;
    if (found) {
      const bool can_qualify =
          !found->table.empty() && !entry.table.empty() && found->table != entry.table;
      throw mistake(name.at, "the column name {} is ambiguous", name.text)
          .with_remedy(can_qualify ? fmt::format("write {0}.{2} or {1}.{2}", found->table,
                                                 entry.table, name.text)
                                   : "give the tables or the columns distinct aliases");
    }
    found = &entry;
  }
  if (found || name.args.empty()) return found;
  throw mistake(name.at, "unknown column {}.{}", name.args[0].text, name.text)
      .with_remedy(suggest(name.text, field_names(schema_of(expand(name)))));
}

Columns Scope::expand(const ast::Expr& star) const {
  Columns columns;
  for (const Entry& entry : entries) {
    if (reaches(star, entry)) columns.push_back(entry.column);
  }
  if (!columns.empty()) return columns;
  throw star.args.empty() ? mistake(star.at, "* needs a FROM clause") : unknown_table(star, *this);
}

std::vector<std::string> Scope::names() const {
  std::vector<std::string> all;
  for (const Entry& entry : entries) {
    if (!entry.merged) all.push_back(entry.column.name);
  }
  return all;
}

}  // namespace weft::plan
