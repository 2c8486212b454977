#pragma once

#include <string>
#include <vector>

#include "dataflow/plan/node.hpp"
#include "dataflow/sql/syntax.hpp"

namespace weft::plan {

/// The columns that the expressions of one SELECT can name.
struct Scope {
  struct Entry {
    std::string database;
    std::string table;
    Column column;
    /// USING has merged it with another, so only its table's name reaches it.
    bool merged = false;
  };

  static Scope of(const Columns& columns, const std::string& table,
                  const std::string& database = {});

  /// Null if a bare name is not here. Throws if a name is ambiguous, or its table lacks it.
  const Entry* find(const ast::Expr& name) const;
  /// What `*` or `t.*` stands for.
  Columns expand(const ast::Expr& star) const;
  std::vector<std::string> names() const;

  std::vector<Entry> entries;
};

/// Rows, and the names for their columns.
struct Relation {
  NodePtr node;
  Scope scope;
};

}  // namespace weft::plan
