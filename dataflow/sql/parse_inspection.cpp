#include "dataflow/sql/parser.hpp"

namespace weft {
namespace {

using Kind = ast::Expr::Kind;

}  // namespace

ast::QueryPtr Parser::all_of(ast::From rows) const {
  const Location at = rows.source.at;
  ast::Select select{.at = at, .items = {{node(Kind::star, at, "*")}}, .from = std::move(rows)};
  return std::make_shared<ast::Query>(ast::Query{at, {}, {{at, std::move(select)}}});
}

ast::QueryPtr Parser::description() {
  const Location at = here();
  const Nested nested(*this);
  if (peek(1).kind != Token::Kind::end) accept("TABLE");
  ast::Expr subject{.kind = Kind::query, .at = at};
  if (at_query() || peek().is("(")) {
    subject.query = query();
  } else if (ast::From item = from_item(false); item.source.kind == Kind::name) {
    subject = std::move(item.source);
  } else {
    subject.query = all_of(std::move(item));
  }
  return all_of({node(Kind::call, at, "columns of", {std::move(subject)})});
}

ast::QueryPtr Parser::listing() {
  const Location at = here();
  const auto call = [&](const char* function, std::vector<ast::Expr> args = {}) {
    return all_of({node(Kind::call, at, function, std::move(args))});
  };
  if (accept("ALL")) {
    accept("TABLES");
    return call("all tables");
  }
  if (accept("TABLES")) {
    const ast::Name database = accept("FROM") ? name("a database") : ast::Name{"", at};
    return call("tables of", {node(Kind::name, database.at, database.text)});
  }
  if (accept("COLUMNS", "FROM") || peek(1).is(".")) return description();
  for (const char* table : {"databases", "views", "partitions", "functions", "imdcs", "streams",
                            "queries", "workers", "jobs"}) {
    if (accept(table))
      return all_of({node(Kind::name, at, table, {node(Kind::name, at, "system")})});
  }
  if (peek().kind == Token::Kind::end) fail("TABLES, DATABASES, FUNCTIONS or a table");
  return description();
}

}  // namespace weft
