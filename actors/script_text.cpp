#include <algorithm>

#include <weft/script_text.hpp>

#include "actors/typed_calls.hpp"
#include "codecs/parse_value.hpp"
#include "dataflow/sql/parser.hpp"

namespace weft {
namespace {

using Kind = Lexeme::Kind;

/// Empty at the end.
Lexeme next_lexeme(Lexer& lexer) {
  try {
    const Token token = lexer.next();
    const bool is_name = token.kind == Token::Kind::word || token.kind == Token::Kind::quoted_name;
    return {is_name                             ? Kind::name
            : token.kind == Token::Kind::string ? Kind::string
                                                : Kind::other,
            token.text};
  } catch (const Error&) {
    const std::string_view rest = lexer.rest();
    const bool is_open = rest.starts_with('\'') || rest.starts_with('"') || rest.starts_with("/*");
    size_t bytes = is_open ? rest.size() : 1;
    while (bytes < rest.size() && (rest[bytes] & 0xc0) == 0x80) ++bytes;
    lexer = Lexer(rest.substr(bytes), {});
    return {is_open ? Kind::unclosed : Kind::other, rest.substr(0, bytes)};
  }
}

}  // namespace

void for_each_lexeme(std::string_view script, const std::function<void(const Lexeme&)>& use) {
  // The lexer refuses a string that is not UTF-8, which would then seem never to be closed.
  std::string ascii;
  if (!is_utf8(script)) {
    ascii = script;
    std::ranges::replace_if(ascii, [](char c) { return (c & 0x80) != 0; }, '_');
  }
  const std::string_view read = ascii.empty() ? script : ascii;
  Lexer lexer(read, {});
  for (Lexeme next = next_lexeme(lexer); !next.text.empty(); next = next_lexeme(lexer))
    use({next.kind, script.substr(next.text.data() - read.data(), next.text.size())});
}

std::string spelt_in_sql(std::string_view name) {
  try {
    // As a column, and as an alias with no AS.
    const std::string probe = "SELECT " + std::string(name) + ' ' + std::string(name);
    const ast::QueryPtr query = Parser({probe, {}}).lone_query();
    const ast::SelectItem& item = std::get<ast::Select>(query->terms[0].body).items[0];
    if (item.aliased && item.name == name && item.expr.kind == ast::Expr::Kind::name)
      return item.name;
  } catch (const Error&) {
    return quoted_name(name);
  }
  return quoted_name(name);
}

}  // namespace weft
