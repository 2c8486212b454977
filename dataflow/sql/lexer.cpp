#include "dataflow/sql/lexer.hpp"

#include <algorithm>
#include <array>

#include "codecs/errors.hpp"
#include "codecs/limits.hpp"
#include "codecs/names.hpp"
#include "codecs/parse_value.hpp"

namespace weft {
namespace {

constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
constexpr std::string_view no_break_space = "\xC2\xA0";
constexpr auto curly_quotes = std::to_array<std::string_view>({"‘", "’", "“", "”"});
constexpr auto long_symbols = std::to_array<std::string_view>(
    {"<=", ">=", "<>", "!=", "==", "=>", ":=", "::", "//", "||", "<<", ">>", "**", "!~"});
constexpr std::string_view short_symbols = "()[]{}:,;.+-*/%<>=#&|~^";

bool is_digit(char c) { return c >= '0' && c <= '9'; }

bool starts_word(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || (c & 0x80) != 0;
}

bool is_ascii(std::string_view text) {
  return std::ranges::none_of(text, [](char c) { return (c & 0x80) != 0; });
}

template <size_t count>
bool starts_with_any(std::string_view text, const std::array<std::string_view, count>& starts) {
  return std::ranges::any_of(starts,
                             [&](std::string_view start) { return text.starts_with(start); });
}

}  // namespace

bool Token::is(std::string_view wanted) const {
  return (kind == Kind::word || kind == Kind::symbol) && same_name(text, wanted);
}

std::string Token::value() const {
  if (kind == Kind::parameter)
    return text == "?" ? fmt::format("?{}:{}", line, column) : std::string(text.substr(1));
  if (kind != Kind::string && kind != Kind::quoted_name) return std::string(text);
  std::string unquoted;
  for (size_t at = 1; at + 1 < text.size(); ++at) {
    unquoted += text[at];
    at += text[at] == text.front();
  }
  return unquoted;
}

Lexer::Lexer(std::string_view text, Location origin) : rest_(text), at_(std::move(origin)) {
  if (rest_.starts_with(byte_order_mark)) rest_.remove_prefix(byte_order_mark.size());
}

void Lexer::advance(size_t bytes) {
  for (size_t i = 0; i < bytes; ++i) {
    const char c = rest_[i];
    if (c == '\n' || (c == '\r' && !rest_.substr(i).starts_with("\r\n"))) {
      ++at_.line;
      at_.column = 1;
    } else if ((c & 0xc0) != 0x80) {
      ++at_.column;
    }
  }
  rest_.remove_prefix(bytes);
}

void Lexer::skip_blanks() {
  while (!rest_.empty()) {
    if (rest_.front() == ' ' || (rest_.front() >= '\t' && rest_.front() <= '\r')) {
      advance(1);
    } else if (rest_.starts_with(no_break_space)) {
      advance(no_break_space.size());
    } else if (rest_.starts_with("--")) {
      advance(std::min(rest_.find_first_of("\r\n"), rest_.size()));
    } else if (rest_.starts_with("/*")) {
      size_t at = 2;
      for (int depth = 1; depth > 0;) {
        if (at + 2 > rest_.size()) throw mistake(at_, "this comment is never closed");
        const std::string_view pair = rest_.substr(at, 2);
        const int change = (pair == "/*") - (pair == "*/");
        depth += change;
        at += change != 0 ? 2 : 1;
      }
      advance(at);
    } else {
      return;
    }
  }
}

size_t Lexer::quoted_length() const {
  const char quote = rest_.front();
  for (size_t at = 1; (at = rest_.find(quote, at)) != std::string_view::npos; at += 2) {
    if (at + 1 == rest_.size() || rest_[at + 1] != quote) return at + 1;
  }
  throw mistake(at_, "this quote is never closed");
}

size_t Lexer::number_length() const {
  const auto at = [&](size_t i) { return i < rest_.size() ? rest_[i] : '\0'; };
  const auto after_digits = [&](size_t i) {
    while (is_digit(at(i)) || (at(i) == '_' && i > 0 && is_digit(at(i - 1)) && is_digit(at(i + 1))))
      ++i;
    return i;
  };
  size_t end = after_digits(0);
  if (at(end) == '.') end = after_digits(end + 1);
  if (at(end) == 'e' || at(end) == 'E') {
    const size_t exponent = end + 1 + (at(end + 1) == '+' || at(end + 1) == '-');
    if (is_digit(at(exponent))) end = after_digits(exponent);
  }
  if (at(end) == '.' || word_length(end) != end) {
    throw mistake(at_, "this number is malformed")
        .with_remedy("a date or a time goes in single quotes, as in '2026-01-31'");
  }
  return end;
}

size_t Lexer::word_length(size_t from) const {
  while (from < rest_.size() && (starts_word(rest_[from]) || is_digit(rest_[from])) &&
         !rest_.substr(from).starts_with(no_break_space)) {
    ++from;
  }
  return from;
}

Token Lexer::next() {
  using Kind = Token::Kind;
  skip_blanks();
  const auto take = [&](Kind kind, size_t bytes) {
    const Token token{kind, rest_.substr(0, bytes), at_.line, at_.column};
    if (!is_ascii(token.text) && !is_utf8(token.text)) {
      throw mistake(at_, "the script is not UTF-8").with_remedy("save it as UTF-8");
    }
    advance(bytes);
    return token;
  };
  if (rest_.empty()) return take(Kind::end, 0);
  const char first = rest_.front();
  const char second = rest_.size() > 1 ? rest_[1] : '\0';
  if (first == '\'') return take(Kind::string, quoted_length());
  if (first == '"') return take(Kind::quoted_name, quoted_length());
  if (is_digit(first) || (first == '.' && is_digit(second)))
    return take(Kind::number, number_length());
  if (first == '$' && word_length(1) > 1) return take(Kind::parameter, word_length(1));
  if (first == '?') return take(Kind::parameter, 1);
  if (starts_word(first)) {
    if (!starts_with_any(rest_, curly_quotes)) return take(Kind::word, word_length(0));
    throw mistake(at_, "this quote is curly").with_remedy("use ' around text and \" around names");
  }
  if (starts_with_any(rest_, long_symbols)) return take(Kind::symbol, 2);
  if (short_symbols.find(first) != std::string_view::npos) return take(Kind::symbol, 1);
  throw mistake(at_, "unexpected character {:?}", first);
}

std::optional<StatementText> next_statement(Lexer& script) {
  Token first = script.next();
  while (first.is(";")) first = script.next();
  if (first.kind == Token::Kind::end) return std::nullopt;
  StatementText statement{first.text, {script.location().file, first.line, first.column}};
  for (Token token = first; token.kind != Token::Kind::end && !token.is(";");
       token = script.next()) {
    statement.text = {first.text.begin(), token.text.end()};
    if (statement.text.size() > limits::statement_bytes) {
      throw mistake(statement.origin, "the statement passes the limit of {} MiB",
                    limits::statement_bytes >> 20);
    }
  }
  return statement;
}

}  // namespace weft
