#pragma once

#include "codecs/input_file.hpp"
#include "codecs/message.hpp"
#include "codecs/schemas/files.capnp.h"

namespace weft::plan {

/// A stretch of a file that one mapper reads.
struct FilePart {
  size_t rows;  ///< A guess, unless it is Parquet. It is never 0.
  Message<wire::FileSlice> slice;
};

/// Cuts these row groups of a file, or all of a text file, into parts, which tell a reader where
/// `columns` are. Throws `ErrorKind::data` if one of those is of a type that does not convert.
std::vector<FilePart> slices_of(const InputFile& file, const Schema& columns,
                                std::span<const uint32_t> row_groups);
/// The same for the whole file.
std::vector<FilePart> slices_of(const InputFile& file, const Schema& columns);

}  // namespace weft::plan
