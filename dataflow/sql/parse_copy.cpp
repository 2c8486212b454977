#include "codecs/errors.hpp"
#include "dataflow/sql/parser.hpp"

namespace weft {

using Kind = ast::Expr::Kind;

ast::Statement::Body Parser::copy() {
  if (accept("(")) {
    ast::QueryPtr rows = query();
    expect(")");
    expect("TO");
    return copy_to(std::move(rows));
  }
  ast::Copy result{table_name()};
  if (peek().is("(")) result.columns = name_list();
  if (accept("TO")) {
    const auto& [database, table] = result.table;
    ast::Select select{table.at};
    ast::Expr& source = select.from.emplace().source = node(Kind::name, table.at, table.text);
    if (!database.text.empty()) source.args.push_back(node(Kind::name, database.at, database.text));
    for (const ast::Name& column : result.columns)
      select.items.push_back({node(Kind::name, column.at, column.text), column.text});
    if (select.items.empty()) select.items.push_back({node(Kind::star, table.at, "*")});
    return copy_to(std::make_shared<ast::Query>(
        ast::Query{.at = table.at, .terms = {{table.at, std::move(select)}}}));
  }
  expect("FROM");
  result.path = file_path();
  result.options = option_list();
  result.replace_where = replace_where();
  return result;
}

ast::CopyTo Parser::copy_to(ast::QueryPtr rows) {
  if (peek().is("STDOUT")) {
    throw mistake(here(), "COPY TO writes only files").with_remedy("run the query with --format");
  }
  return {std::move(rows), file_path(), option_list()};
}

ast::Expr Parser::file_path() {
  if (peek().kind != Token::Kind::word) return expression();
  const ast::Name variable = name("a path");  // Options may follow, so this is never a call.
  return node(Kind::name, variable.at, variable.text);
}

std::vector<ast::Expr> Parser::option_list() {
  accept("WITH");
  if (!accept("(")) return {};
  auto options = separated([&] {
    const ast::Name option = name("an option");
    const bool bare = !accept("=") && (peek().is(",") || peek().is(")"));
    return node(Kind::named, option.at, option.text,
                {bare ? node(Kind::boolean, option.at, "true") : prefixed()});
  });
  expect(")");
  return options;
}

}  // namespace weft
