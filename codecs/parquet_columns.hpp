#pragma once

#include <memory>

#include "codecs/vector.hpp"

namespace parquet {
class ColumnDescriptor;
class PageReader;
}  // namespace parquet

/// The Parquet columns that Arrow's reader would give slowly or wrongly. It copies and hashes a
/// dictionary of text for each batch, lets an INT96 overflow, and takes an interval for bytes.
namespace weft {

/// The values of one column in one row group.
class ColumnChunk {
 public:
  virtual ~ColumnChunk() = default;

  /// Just so many. An INT96 comes in microseconds where nanoseconds cannot hold it.
  virtual Vector read(size_t rows) = 0;
};

/// The type of a column that is not nested, if it is one of these. `arrow_type` is what Arrow's
/// reader would make of it.
std::optional<Type> chunk_type(const parquet::ColumnDescriptor& column,
                               std::optional<Type> arrow_type);

/// `type` is what `chunk_type` gave.
std::unique_ptr<ColumnChunk> open_chunk(const parquet::ColumnDescriptor& column,
                                        std::unique_ptr<parquet::PageReader> pages, Type type);

}  // namespace weft
