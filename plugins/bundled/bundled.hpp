#pragma once

#include <weft/plugin_abi.h>

/// The functions that need no LOAD. They use the public SDK alone, and reach Weft through the same
/// ABI as any plugin, but are linked in.
namespace weft::bundled {

const WeftPlugin& plugin();

// Each is defined in the file of its name.
WeftFunction attribution();
WeftFunction imdc_adapter();
WeftFunction kmeans_step();
WeftFunction npath();
WeftFunction pivot();
WeftFunction sessionize();
WeftFunction tokenize();
WeftFunction unpack();

}  // namespace weft::bundled
