#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace weft {

/// How a file writes numbers and dates, where that is not as SQL does.
struct Notation {
  char decimal_separator = 0;  ///< If 0, a point, unless the file's first rows show a comma.
  char thousands = 0;
  std::string date_format;
  std::string timestamp_format;

  bool operator==(const Notation&) const = default;
};

/// What a statement says about a text file. JSON has only a notation and an encoding.
struct TextOptions {
  char delimiter = 0;  ///< If 0, whichever of comma, semicolon, tab and bar the file uses.
  bool header = true;
  uint32_t skipped_lines = 0;
  std::vector<std::string> null_texts;  ///< An empty cell without quotes is NULL too.
  bool guesses_header = true;           ///< The statement does not say whether there is one.
  char quote = '"';                     ///< If 0, there is none.
  char escape = 0;                      ///< A doubled quote stands for one in any case.
  bool keeps_empty_rows = false;
  Notation notation;
  std::string encoding;  ///< As iconv names it. Empty for UTF-8.

  bool operator==(const TextOptions&) const = default;

  /// Whether any is given that JSON has no use for.
  bool are_for_csv() const {
    return *this != TextOptions{.guesses_header = guesses_header,
                                .notation = notation,
                                .encoding = encoding};
  }
};

}  // namespace weft
