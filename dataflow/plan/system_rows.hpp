#pragma once

#include "dataflow/exec/operator.hpp"
#include "dataflow/plan/system_tables.hpp"

namespace weft::plan {

/// Makes a `SystemTable`, a row at a time.
class SystemRows {
 public:
  explicit SystemRows(Schema schema) : schema_(std::move(schema)) {}

  template <class... Cells>
  void add(const Cells&... cells) {
    rows_.add({{cell(cells)...}, 1});
  }

  SystemTable finish() {
    std::vector<Type> column_types;
    for (const Field& field : schema_) column_types.push_back(field.type);
    return {schema_, rows_.take(column_types)};
  }

 private:
  static Vector cell(std::string_view text) { return text_constant(text); }
  static Vector cell(size_t count) { return integer_constant(types::int64, count); }
  static Vector cell(Vector value) { return value; }

  Schema schema_;
  Collector rows_;
};

}  // namespace weft::plan
