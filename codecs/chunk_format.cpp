#include "codecs/chunk_format.hpp"

namespace weft {

std::unique_ptr<ChunkFormat> ChunkFormat::make(wire::Export::Reader settings) {
  switch (settings.getFormat()) {
    case wire::Export::Format::CSV:
    case wire::Export::Format::JSON: return text_chunks(settings);
    case wire::Export::Format::PARQUET: return parquet_chunks(settings);
    default: return arrow_chunks(settings);
  }
}

}  // namespace weft
