#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "codecs/file_outline.hpp"
#include "codecs/file_reader.hpp"
#include "codecs/user_input.hpp"

/// Arrow IPC. In the file format each record batch is a row group, and a stream is just one.
namespace weft {

/// `start` is the first eight bytes of a file.
bool starts_as_arrow(std::string_view start);

FileOutline outline_arrow(const UserInput& input);

/// It holds a record batch at a time.
std::unique_ptr<FileReader> read_arrow(const UserInput& input, const std::vector<uint32_t>& columns,
                                       uint32_t first_row_group, uint32_t row_group_count);

}  // namespace weft
