#pragma once

#include "dataflow/storage/table.hpp"

namespace weft::plan {

/// What one level of the keys of a stage's groups means to a user.
struct KeyLabel {
  std::string column;  ///< Or an expression.
  Level level;
  Type type;
};

using KeyLabels = std::vector<KeyLabel>;

/// Those of a table's partitions.
KeyLabels labels_of(const Table& table);

/// Such as "day = '2024-01-02', 10 <= price < 20". Empty if the labels are not for such a key.
std::string key_text(const KeyLabels& labels, const GroupKey& key);

}  // namespace weft::plan
