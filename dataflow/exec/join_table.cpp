#include "dataflow/exec/join_table.hpp"

#include "dataflow/exec/selection.hpp"

namespace weft {

JoinTable::JoinTable(Batch all, std::vector<Vector> key_columns) : rows(std::move(all)) {
  Batch key_rows{std::move(key_columns), rows.rows};
  for (size_t k = 0; k < key_rows.columns.size(); ++k) {
    if (!key_rows.columns[k].valid) continue;
    const Selection present({types::boolean, false, rows.rows, key_rows.columns[k].flat().valid});
    rows = present.apply(rows);
    key_rows = present.apply(key_rows);
  }
  Buffer<int32_t> ids(rows.rows);
  keys.insert(key_rows.columns, rows.rows, ids.data());
  unique = keys.size() == rows.rows;
  if (!unique) buckets = Buckets(ids, keys.size());
}

}  // namespace weft
