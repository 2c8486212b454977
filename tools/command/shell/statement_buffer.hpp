#pragma once

#include <string>
#include <vector>

#include <weft/error.hpp>

namespace weft::command {

struct Statement {
  std::string text;
  Location origin;
};

/// Gathers lines, and divides them into statements.
class StatementBuffer {
 public:
  explicit StatementBuffer(const std::string& input_name);

  /// The statements that `line` ends.
  std::vector<Statement> add(std::string_view line);
  /// What follows the last of those.
  const std::string& text() const { return text_; }
  /// Whether that is more than white space and whole comments.
  bool has_begun() const { return has_begun_ || in_unclosed_; }
  /// Gives it up, with `more` after it.
  Statement take(std::string_view more = "");

 private:
  Statement next_piece(std::string_view text);

  std::string text_;
  Location origin_;
  size_t divided_ = 0;  ///< Up to here, further lines cannot change the lexemes.
  bool has_begun_ = false;
  bool in_unclosed_ = false;
};

}  // namespace weft::command
