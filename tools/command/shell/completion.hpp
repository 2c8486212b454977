#pragma once

#include <string>
#include <vector>

#include <weft/session.hpp>

namespace weft::command {

struct Completion {
  size_t from = 0;  ///< Where the word at the cursor starts.
  /// What all the choices start with, if that adds to the word. Otherwise empty.
  std::string replacement;
  std::vector<std::string> choices;
};

/// The keywords, tables, columns and functions that could stand at the cursor of an unfinished
/// statement. It runs queries in the session. With `local_paths`, a string is completed as a path.
Completion complete_statement(Session& session, std::string_view text, size_t cursor,
                              bool local_paths);

/// Those of `words` that start as `typed` does, in any case. `from` is where that stands.
Completion complete_word(std::string_view typed, size_t from,
                         const std::vector<std::string>& words);

/// The files and folders that `typed` could become.
Completion complete_path(std::string_view typed, size_t from);

}  // namespace weft::command
