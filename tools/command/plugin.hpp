#pragma once

#include <filesystem>

/// `weft plugin`. Each returns the exit status, or throws.
namespace weft::command {

int new_plugin(const std::filesystem::path& folder);
int build_plugin(const std::filesystem::path& folder);
int inspect_plugin(const std::filesystem::path& library);

}  // namespace weft::command
