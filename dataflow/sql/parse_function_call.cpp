#include "codecs/errors.hpp"
#include "codecs/limits.hpp"
#include "dataflow/sql/parser.hpp"

namespace weft {

std::shared_ptr<const ast::FunctionCall> Parser::function_call() {
  const Nested nested(*this);
  auto result = std::make_shared<ast::FunctionCall>(ast::FunctionCall{name("a function")});
  expect("(");
  while (accept("ON")) {
    if (result->inputs.size() == limits::inputs)
      throw mistake(here(), "the call passes the limit of {} inputs", limits::inputs);
    result->inputs.push_back(function_input());
  }
  while (!accept(")")) {
    if (result->clauses.empty() && (peek(1).is("PARTITION") || peek(1).is("DIMENSION")))
      throw mistake(here(), "syntax error: the alias of a function's input needs AS before it");
    if (!peek(1).is("(")) fail("a clause, such as TIMEOUT(60), or )");
    result->clauses.push_back(call());
  }
  return result;
}

ast::FunctionCall::Input Parser::function_input() {
  using Kind = ast::FunctionCall::Input::Kind;
  ast::FunctionCall::Input input{here(), from_item(false)};
  if (accept("DIMENSION")) {
    input.kind = Kind::dimension;
  } else if (accept("PARTITION", "BY") && !accept("ANY")) {
    input.kind = Kind::keyed;
    for (ast::Expr& key : separated([&] { return expression(); })) {
      if (key.kind != ast::Expr::Kind::list) input.keys.push_back(key);
      if (key.kind == ast::Expr::Kind::list)
        input.keys.insert(input.keys.end(), key.args.begin(), key.args.end());
    }
  }
  if (accept("ORDER", "BY")) input.order_by = separated([&] { return order_item(); });
  return input;
}

ast::Expr Parser::with_alias(ast::Expr value) {
  const Location at = here();
  if (!accept("AS")) return value;
  std::string alias = peek().kind == Token::Kind::string ? take().value() : name("an alias").text;
  return node(ast::Expr::Kind::aliased, at, std::move(alias), {std::move(value)});
}

ast::Expr Parser::over_symbols(const Location& at, std::string function, ast::Expr value) {
  std::vector<ast::Expr> args{std::move(value)};
  const bool several = peek(1).is("(") && accept("ANY");
  for (ast::Name& symbol : several ? name_list() : std::vector{name("a symbol")}) {
    args.push_back(node(ast::Expr::Kind::name, symbol.at, std::move(symbol.text)));
  }
  expect(")");
  return node(ast::Expr::Kind::over_symbols, at, std::move(function), std::move(args));
}

}  // namespace weft
