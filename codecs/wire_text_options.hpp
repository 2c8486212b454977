#pragma once

#include "codecs/schemas/files.capnp.h"
#include "codecs/text_options.hpp"

namespace weft {

void write_text_options(wire::TextOptions::Builder out, const TextOptions& options);
TextOptions read_text_options(wire::TextOptions::Reader in);

}  // namespace weft
