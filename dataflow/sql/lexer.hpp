#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <weft/error.hpp>

namespace weft {

struct Token {
  enum class Kind : uint8_t { end, word, quoted_name, number, string, parameter, symbol };

  Kind kind = Kind::end;
  std::string_view text;  ///< As written, quotes included.
  uint32_t line = 0;
  uint32_t column = 0;

  /// Whether this is the given symbol, or the given word in any case.
  bool is(std::string_view wanted) const;
  /// A name or a string without its quotes.
  std::string value() const;
};

/// Splits text into tokens, and skips white space and comments.
class Lexer {
 public:
  /// `origin` is where `text` starts in its script.
  Lexer(std::string_view text, Location origin);

  /// Throws `ErrorKind::usage` at something that starts no token, or never ends.
  Token next();

  std::string_view rest() const { return rest_; }
  const Location& location() const { return at_; }

 private:
  void advance(size_t bytes);
  void skip_blanks();
  size_t quoted_length() const;
  size_t number_length() const;
  size_t word_length(size_t from) const;

  std::string_view rest_;
  Location at_;
};

struct StatementText {
  std::string_view text;
  Location origin;
};

/// The next statement of a script, without its semicolon; nothing at the end.
std::optional<StatementText> next_statement(Lexer& script);

}  // namespace weft
