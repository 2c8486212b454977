#pragma once

#include <span>

#include "codecs/vector.hpp"

namespace weft {

/// The rows at which a run of alike keys starts: row 0, and each that is held differently from the
/// one before it. Equal keys may yet be held differently, as 0.0 and -0.0 are, and then start a run
/// too. Gives nothing if there would be more than `most` runs.
Buffer<int32_t> run_starts(std::span<const Vector> keys, size_t rows, size_t most);

/// Brings the rows of each group together, in their order, and gives the ends of the runs. `groups`
/// then has an entry for each run.
Buffer<int32_t> make_runs(Buffer<int32_t>& groups, size_t group_count, std::span<Vector> columns);

}  // namespace weft
