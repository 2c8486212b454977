#pragma once

#include <memory>
#include <vector>

#include <arrow/io/type_fwd.h>
#include <arrow/util/type_fwd.h>

#include "codecs/schemas/export.capnp.h"
#include "codecs/vector.hpp"

namespace weft {

/// Writes files in two steps, so that the work can be spread: any process encodes some rows as a
/// chunk, and one joins the chunks, which costs little more than copying them.
class ChunkFormat {
 public:
  /// One file in the making.
  class Joiner {
   public:
    virtual ~Joiner() = default;

    virtual void append(std::span<const uint8_t> chunk) = 0;
    /// Writes the end of the file, and leaves its stream open.
    virtual void finish() {}
  };

  /// Throws `ErrorKind::data` if the format cannot hold the columns.
  static std::unique_ptr<ChunkFormat> make(wire::Export::Reader settings);
  virtual ~ChunkFormat() = default;

  /// One or more batches, none of them empty.
  virtual Bytes encode(std::vector<Batch> rows) = 0;
  /// The format and the stream must outlive the result.
  virtual std::unique_ptr<Joiner> begin_file(arrow::io::OutputStream& out) = 0;
};

// Each is defined in the file of its name.
std::unique_ptr<ChunkFormat> text_chunks(wire::Export::Reader settings);
std::unique_ptr<ChunkFormat> parquet_chunks(wire::Export::Reader settings);
std::unique_ptr<ChunkFormat> arrow_chunks(wire::Export::Reader settings);

}  // namespace weft
