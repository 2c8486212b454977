#pragma once

#include <string_view>

namespace weft::command {

/// An entry of the lists that `weft_embed_files` writes.
struct EmbeddedFile {
  std::string_view name;
  std::string_view contents;
};

}  // namespace weft::command
