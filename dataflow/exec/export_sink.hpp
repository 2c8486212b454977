#pragma once

#include "dataflow/exec/sink.hpp"

namespace weft {

/// Encodes rows as chunks of files. Each of its pieces is one row of two BLOBs: the folder of a
/// file, which is empty unless there are keys, and the next chunk of that file. Both are NULL if a
/// key is too long for a `hive_folder`; the task then gives no more.
std::unique_ptr<Sink> make_export_sink(const SinkBlueprint& blueprint);

}  // namespace weft
