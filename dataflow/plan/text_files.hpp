#pragma once

#include "codecs/user_input.hpp"
#include "dataflow/plan/file_list.hpp"

namespace weft::plan {

/// Sets the format of a text file, if that is to be detected, and its dialect, columns and pieces.
/// `expected` is as for `list_files`. Several threads may call it at once.
void describe_text(InputFile& file, const UserInput& input, const TextOptions& options,
                   std::span<const std::string> expected, const Cancellation& cancellation);

}  // namespace weft::plan
