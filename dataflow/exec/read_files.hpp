#pragma once

#include "codecs/converting_reader.hpp"
#include "codecs/schemas/files.capnp.h"

namespace weft {

/// Opens a part of a user's file, whose wanted columns become `columns`.
ConvertingReader open_slice(wire::FileSlice::Reader slice, const Schema& columns);

}  // namespace weft
