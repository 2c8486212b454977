#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

namespace weft {

/// The least memory limit of this process's control groups and those above them, of version 1 or 2.
uint64_t control_group_bytes(const std::filesystem::path& root = "/");
/// The share of each of `processes` in `wanted` or, if that is 0, in most of the memory of the
/// machine or the control group.
uint64_t memory_for_each(uint64_t wanted, unsigned processes);
/// `wanted`, or if that is 0 the share of each of `processes` in the cores that may be used.
unsigned threads_for_each(unsigned wanted, unsigned processes);

}  // namespace weft
