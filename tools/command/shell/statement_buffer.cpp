#include "statement_buffer.hpp"

#include <weft/script_text.hpp>

namespace weft::command {

StatementBuffer::StatementBuffer(const std::string& input_name)
    : origin_{std::make_shared<std::string>(input_name), 1, 1} {}

Statement StatementBuffer::next_piece(std::string_view text) {
  Statement piece{std::string(text), origin_};
  for (const char c : text) {
    origin_.line += c == '\n';
    origin_.column = c == '\n' ? 1 : origin_.column + ((c & 0xc0) != 0x80);
  }
  return piece;
}

std::vector<Statement> StatementBuffer::add(std::string_view line) {
  text_ += line;
  // A long string or comment is not read again for each line that cannot close it.
  if (in_unclosed_ && line.find(text_[divided_] == '/' ? std::string_view("*/")
                                                       : std::string_view(&text_[divided_], 1)) ==
                          std::string_view::npos)
    return {};
  std::vector<Statement> ended;
  const std::string_view all = text_;
  const std::string_view fresh = all.substr(divided_);
  size_t start = 0;
  divided_ = all.size();
  in_unclosed_ = false;
  for_each_lexeme(fresh, [&](const Lexeme& lexeme) {
    const size_t at = lexeme.text.data() - all.data();
    if (lexeme.kind == Lexeme::Kind::unclosed) {
      in_unclosed_ = true;
      divided_ = at;
    } else if (has_begun_ = lexeme.text != ";"; !has_begun_) {
      ended.push_back(next_piece(all.substr(start, at + 1 - start)));
      start = at + 1;
    }
  });
  text_.erase(0, start);
  divided_ -= start;
  if (!has_begun()) take();
  return ended;
}

Statement StatementBuffer::take(std::string_view more) {
  Statement rest = next_piece(text_ += more);
  text_.clear();
  divided_ = 0;
  has_begun_ = in_unclosed_ = false;
  return rest;
}

}  // namespace weft::command
