#pragma once

#include <optional>
#include <string>
#include <vector>

#include "codecs/type.hpp"

namespace weft {

/// What a Parquet or Arrow file says of itself.
struct FileOutline {
  struct Column {
    std::string name;
    std::optional<Type> type;  ///< Nothing if Weft cannot hold it.
  };

  std::vector<Column> columns;
  /// Of each stretch that can be read by itself. They are exact only in Parquet.
  std::vector<size_t> row_group_rows;
};

}  // namespace weft
