#pragma once

#include <optional>
#include <string>

#include "codecs/vector.hpp"

/// Rows that ascend in a key can be joined or grouped a band of that key's values at a time. Tables
/// then stay in the processor's own cache, however large the group is.
namespace weft {

/// About how many rows or keys a band should hold.
inline constexpr size_t band_rows = 8'192;

/// How many of the first rows of an ascending column lie below a canonical key.
size_t rows_below(const Vector& column, const std::string& bound);

/// Removes the first rows of a batch, and returns them.
Batch split_off(Batch& batch, size_t count);

/// Removes and returns the rows before those of the batch's last key, which may go on in the next
/// batch. Gives nothing if all its rows have one key.
std::optional<Batch> split_before_last_key(Batch& batch, uint32_t key_column);

}  // namespace weft
