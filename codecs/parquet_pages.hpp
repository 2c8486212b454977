#pragma once

#include <parquet/column_writer.h>
#include <parquet/metadata.h>

#include "codecs/vector.hpp"

/// Encodes the usual columns of Parquet from whole vectors, which takes half the time of the
/// library's value-by-value writers. The library still frames and compresses the pages.
namespace weft {

/// Whether `write_pages` takes it. The file must store small decimals as integers.
bool has_own_pages(Type type);

/// Writes one or more rows as all the pages of an optional column, and closes `pages`.
void write_pages(const Vector& column, parquet::PageWriter& pages,
                 parquet::ColumnChunkMetaDataBuilder& metadata);

}  // namespace weft
