#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace weft {

/// A token of a script, for a program that edits one.
struct Lexeme {
  enum class Kind : uint8_t {
    name,  ///< A keyword or a name, perhaps in double quotes.
    string,
    unclosed,  ///< A quote or a comment that is never closed, and all that follows it.
    other,     ///< A symbol, a number, a parameter, or a character that starts no token.
  };

  Kind kind = Kind::other;
  std::string_view text;  ///< As written. It is part of the script.
};

/// Divides a script as `Session::run` does, without its white space and comments. The script may be
/// unfinished or wrong. A statement ends at a lexeme whose text is ";".
void for_each_lexeme(std::string_view script, const std::function<void(const Lexeme&)>& use);

/// `name` as a statement must spell it: in double quotes, if it needs them.
std::string spelt_in_sql(std::string_view name);

}  // namespace weft
