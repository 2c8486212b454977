#pragma once

#include <cstdint>
#include <span>

#include "codecs/memory.hpp"

namespace weft {

/// Each appends numbers of 1 to 31 `bits` in Parquet's hybrid of runs and bit-packing.
void append_runs(Buffer<uint8_t>& out, std::span<const int32_t> numbers, int bits);
void append_runs(Buffer<uint8_t>& out, std::span<const uint8_t> numbers, int bits);
void append_run(Buffer<uint8_t>& out, uint32_t number, size_t count, int bits);

}  // namespace weft
