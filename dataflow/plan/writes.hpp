#pragma once

#include "dataflow/plan/binder.hpp"

namespace weft::plan {

/// New rows for a table, in its columns and their types.
struct Write {
  Table table;
  NodePtr rows;
  Location at;
};

Write bind_write(const ast::Insert& insert, Binder& binder);
Write bind_write(const ast::Copy& copy, Binder& binder);
/// Rows that a program hands over. Their columns are matched by name.
Write bind_write(const ast::TableName& table, const Schema& schema, Batch rows, Binder& binder);

}  // namespace weft::plan
