#pragma once

#include "dataflow/exec/sink.hpp"

namespace weft {

/// Encodes rows as chunks of files. Each of its pieces is one row of two BLOBs: the folder of a
/// file, which is empty unless there are keys, and the next chunk of that file.
std::unique_ptr<Sink> make_export_sink(const SinkBlueprint& blueprint);

}  // namespace weft
