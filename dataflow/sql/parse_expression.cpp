#include <algorithm>

#include "codecs/calendar.hpp"
#include "codecs/errors.hpp"
#include "codecs/names.hpp"
#include "dataflow/sql/parser.hpp"

namespace weft {
namespace {

using ast::Expr;
using Kind = Expr::Kind;

/// How tightly operators bind, as in DuckDB.
namespace binds {
enum : uint8_t {
  nothing,
  or_,
  and_,
  not_,
  is,
  comparison,
  membership,
  concatenation,
  sum,
  product,
  exponent,
  zone,
  sign,
  cast
};
}  // namespace binds

struct Infix {
  std::string_view spelling;
  int binding;
  std::string_view function;
};

constexpr auto infixes = std::to_array<Infix>({
    {"OR", binds::or_, "or"},
    {"AND", binds::and_, "and"},
    {"IS", binds::is},
    {"ISNULL", binds::is},
    {"NOTNULL", binds::is},
    {"=", binds::comparison, "="},
    {"==", binds::comparison, "="},
    {"<>", binds::comparison, "<>"},
    {"!=", binds::comparison, "<>"},
    {"<", binds::comparison, "<"},
    {"<=", binds::comparison, "<="},
    {">", binds::comparison, ">"},
    {">=", binds::comparison, ">="},
    {"NOT", binds::membership},
    {"BETWEEN", binds::membership},
    {"IN", binds::membership},
    {"LIKE", binds::membership},
    {"ILIKE", binds::membership},
    {"SIMILAR", binds::membership},
    {"||", binds::concatenation, "||"},
    {"&", binds::concatenation, "&"},
    {"|", binds::concatenation, "|"},
    {"<<", binds::concatenation, "<<"},
    {">>", binds::concatenation, ">>"},
    {"~", binds::concatenation, "regexp_full_match"},
    {"!~", binds::concatenation, "regexp_full_match"},
    {"+", binds::sum, "+"},
    {"-", binds::sum, "-"},
    {"*", binds::product, "*"},
    {"/", binds::product, "/"},
    {"//", binds::product, "//"},
    {"%", binds::product, "%"},
    {"^", binds::exponent, "pow"},
    {"**", binds::exponent, "pow"},
    {"AT", binds::zone},
    {"::", binds::cast},
});

Infix infix_of(const Token& token, const Token& next) {
  if ((token.is("AT") && !next.is("TIME")) || (token.is("SIMILAR") && !next.is("TO")))
    return {"", binds::nothing};
  const auto* found =
      std::ranges::find_if(infixes, [&](const Infix& op) { return token.is(op.spelling); });
  return found == infixes.end() ? Infix{"", binds::nothing} : *found;
}

}  // namespace

Expr Parser::node(Kind kind, const Location& at, std::string text, std::vector<Expr> args) const {
  Expr expr{.kind = kind, .at = at, .text = std::move(text), .args = std::move(args)};
  for (const Expr& arg : expr.args) expr.depth = std::max<uint16_t>(expr.depth, arg.depth + 1);
  check_depth(expr.depth);
  deepest_expression_ = std::max<size_t>(deepest_expression_, expr.depth);
  return expr;
}

template <class... Args>
Expr Parser::apply(const Location& at, std::string function, Args... args) const {
  std::vector<Expr> list;
  (list.push_back(std::move(args)), ...);
  return node(Kind::call, at, std::move(function), std::move(list));
}

Expr Parser::expression(int least_binding) {
  const Nested nested(*this);
  Expr left = prefixed();
  for (int binding = 0; (binding = infix_of(peek(), peek(1)).binding) > least_binding;) {
    left = operation(std::move(left), binding);
  }
  if (peek(1).kind == Token::Kind::string) refuse({"GLOB"});
  if (peek(1).is("NOCASE") || peek(1).is("NOACCENT") || peek(1).kind == Token::Kind::quoted_name)
    refuse({"COLLATE"});
  return left;
}

Expr Parser::operation(Expr left, int binding) {
  const Location at = here();
  if (binding == binds::is || binding == binds::membership) return predicate(std::move(left));
  const Infix op = infix_of(peek(), peek(1));
  take();
  if (binding == binds::zone && accept("TIME", "ZONE"))
    return apply(at, "timezone", expression(binding), std::move(left));
  if (op.spelling == "!~")
    return apply(at, "not",
                 apply(at, std::string(op.function), std::move(left), expression(binding)));
  if (binding == binds::cast) {
    Expr converted = apply(at, "cast", std::move(left));
    converted.kind = Kind::cast;
    converted.type = type();
    return converted;
  }
  if (binding == binds::comparison && peek(1).is("(") &&
      (peek().is("ANY") || peek().is("SOME") || peek().is("ALL")))
    return quantified(at, std::move(left), op.function);
  std::vector<Expr> operands;
  operands.push_back(std::move(left));
  // A chain of AND or of OR is one level, however long it is.
  do operands.push_back(expression(binding));
  while (binding <= binds::and_ && accept(op.spelling));
  return node(Kind::call, at, std::string(op.function), std::move(operands));
}

Expr Parser::predicate(Expr left) {
  const Location at = here();
  const bool is_one_word = peek().is("ISNULL") || peek().is("NOTNULL");
  const bool is = accept("IS");
  bool negated = is_one_word ? take().is("NOTNULL") : accept("NOT");
  Expr test;
  if (is_one_word || (is && (accept("NULL") || accept("UNKNOWN")))) {
    test = apply(at, "is null", std::move(left));
  } else if (is && accept("DISTINCT", "FROM")) {
    test = apply(at, "is not distinct from", std::move(left), expression(binds::is));
    negated = !negated;
  } else if (is) {
    if (!peek().is("TRUE") && !peek().is("FALSE")) fail("NULL, TRUE, FALSE or DISTINCT FROM");
    test = apply(at, "is not distinct from", std::move(left), primary());
  } else if (accept("BETWEEN")) {
    Expr low = expression(binds::membership);
    expect("AND");
    test = apply(at, "between", std::move(left), std::move(low), expression(binds::membership));
  } else if (accept("IN")) {
    if (at_name()) {
      test = apply(at, "in name", std::move(left), primary());
      return negated ? apply(at, "not", std::move(test)) : test;
    }
    const bool bracketed = accept("[");
    if (!bracketed) expect("(");
    std::vector<Expr> operands = bracketed ? separated([&] { return expression(); }) : enclosed(at);
    expect(bracketed ? "]" : ")");
    if (!bracketed && operands.size() == 1 && operands[0].kind == Kind::query) {
      test = any_of(at, std::move(left), "=", std::move(operands[0]));
    } else {
      operands.insert(operands.begin(), std::move(left));
      test = node(Kind::call, at, "in", std::move(operands));
    }
  } else if (accept("SIMILAR", "TO")) {
    test = apply(at, "regexp_full_match", std::move(left), expression(binds::membership));
  } else {
    refuse({"GLOB"});
    if (!peek().is("LIKE") && !peek().is("ILIKE")) fail("BETWEEN, IN or LIKE");
    std::string function = fold_case(take().text);
    test = apply(at, std::move(function), std::move(left), expression(binds::membership));
    if (accept("ESCAPE")) {
      test.args.push_back(expression(binds::membership));
      test = node(Kind::call, at, test.text, std::move(test.args));
    }
  }
  return negated ? apply(at, "not", std::move(test)) : test;
}

Expr Parser::prefixed() {
  const Location at = here();
  if (accept("NOT")) return apply(at, "not", expression(binds::not_));
  if (accept("~")) return apply(at, "bit not", expression(binds::concatenation));
  if (accept("+")) return expression(binds::sign);
  if (!accept("-")) return primary();
  Expr operand = expression(binds::sign);
  if (operand.kind != Kind::number || operand.text.starts_with('-')) {
    return apply(at, "negate", std::move(operand));
  }
  return node(Kind::number, at, '-' + operand.text);
}

Expr Parser::primary() {
  const Location at = here();
  switch (peek().kind) {
    case Token::Kind::number: {
      std::string digits = take().value();
      std::erase(digits, '_');
      return node(Kind::number, at, std::move(digits));
    }
    case Token::Kind::string: return node(Kind::string, at, take().value());
    case Token::Kind::parameter: return node(Kind::parameter, at, take().value());
    case Token::Kind::word:
    case Token::Kind::quoted_name: return after_word();
    default: break;
  }
  if (peek().is("(")) return parenthesised();
  if (accept("*")) return node(Kind::star, at, "*");
  if (accept("{")) {
    auto entries = separated([&] {
      const Location key_at = here();
      std::string key = peek().kind == Token::Kind::string ? take().value() : name("a name").text;
      expect(":");
      return node(Kind::named, key_at, std::move(key), {expression()});
    });
    expect("}");
    return node(Kind::list, at, "", std::move(entries));
  }
  if (!accept("[")) fail("an expression");
  auto items =
      peek().is("]") ? std::vector<Expr>{} : separated([&] { return with_alias(expression()); });
  expect("]");
  return node(Kind::list, at, "", std::move(items));
}

std::vector<Expr> Parser::enclosed(const Location& at) {
  if (at_query()) return {subquery(at)};
  auto items = separated([&] { return expression(); });
  if (items.size() == 1 && items[0].kind == Kind::query && !peek().is(")"))
    items[0] = subquery(at, items[0].query);
  return items;
}

Expr Parser::parenthesised() {
  const Location at = here();
  expect("(");
  auto items = enclosed(at);
  expect(")");
  return items.size() == 1 ? std::move(items.front()) : node(Kind::list, at, "", std::move(items));
}

Expr Parser::after_word() {
  const Location at = here();
  const Token::Kind following = peek(1).kind;
  if (accept("NULL")) return node(Kind::null, at, "");
  if (peek().is("TRUE") || peek().is("FALSE"))
    return node(Kind::boolean, at, fold_case(take().text));
  if (peek().is("CASE")) return case_expression();
  if (!at_name()) fail("an expression");
  const bool valued = following == Token::Kind::string || following == Token::Kind::parameter;
  if (peek().is("INTERVAL") && (valued || following == Token::Kind::number || peek(1).is("(") ||
                                (peek(1).is("-") && peek(2).kind == Token::Kind::number))) {
    return interval();
  }
  if (peek().kind == Token::Kind::word && valued) {
    const Type written = type();
    Expr literal = apply(at, "literal", primary());
    literal.kind = Kind::cast;
    literal.type = written;
    return literal;
  }
  if (peek(1).is("(")) {
    if (accept("EXISTS")) return apply(at, "some row", enclosed_subquery());
    return peek().is("CAST") || peek().is("TRY_CAST") ? cast_expression() : call();
  }
  Expr path = node(Kind::name, at, name("a name").text);
  while (path.kind == Kind::name && accept(".")) {
    const bool star = accept("*");
    path = apply(at, star ? "*" : name("a column").text, std::move(path));
    path.kind = star ? Kind::star : Kind::name;
  }
  return path;
}

Expr Parser::call() {
  const Location at = here();
  std::string function = fold_case(name("a function").text);
  // The operators are calls too, and the binder trusts the parser for the shape of these.
  if (function == "in" || function == "between" || function == "case" ||
      function.find(' ') != std::string::npos) {
    throw mistake(at, "syntax error: {} is not a function", function);
  }
  expect("(");
  if (function == "extract") {
    Expr unit = node(Kind::string, here(), peek().value());
    take();
    expect("FROM");
    Expr part = apply(at, "date_part", std::move(unit), expression());
    expect(")");
    return part;
  }
  if (function == "trim" || function == "substring" || function == "position")
    return text_call(at, std::move(function));
  const bool distinct = accept("DISTINCT");
  if (!distinct && (peek(1).kind == Token::Kind::word || peek(1).kind == Token::Kind::quoted_name))
    accept("ALL");
  auto args = peek().is(")") ? std::vector<Expr>{} : separated([&] { return argument(); });
  if (args.size() == 1 && !distinct && accept("OF"))
    return over_symbols(at, std::move(function), std::move(args[0]));
  const auto add_order = [&] {
    for (ast::OrderItem& item : separated([&] { return order_item(); })) {
      const Location key_at = item.expr.at;
      args.push_back(apply(key_at, "order by", std::move(item.expr),
                           node(Kind::boolean, key_at, item.descending ? "true" : "false"),
                           node(Kind::boolean, key_at, item.nulls_first ? "true" : "false")));
    }
  };
  if (accept("ORDER", "BY")) add_order();
  bool skips_nulls = ignores_nulls();
  expect(")");
  if (peek(2).is("OVER")) skips_nulls = ignores_nulls() || skips_nulls;
  if (peek(1).is("GROUP") && peek(2).is("(") && accept("WITHIN", "GROUP")) {
    for (const std::string_view word : {"(", "ORDER", "BY"}) expect(word);
    add_order();
    expect(")");
  }
  std::optional<Expr> filter;
  if (peek(1).is("(") && accept("FILTER", "(")) {
    accept("WHERE");
    filter = expression();
    expect(")");
  }
  Expr result = node(Kind::call, at, std::move(function), std::move(args));
  result.distinct = distinct;
  if (skips_nulls) result = apply(at, "ignore nulls", std::move(result));
  if (filter) result = apply(at, "filter where", std::move(result), std::move(*filter));
  return accept("OVER") ? over(std::move(result)) : result;
}

Expr Parser::text_call(const Location& at, std::string function) {
  std::vector<Expr> args;
  const auto add = [&](int binding = binds::nothing) { args.push_back(expression(binding)); };
  if (function == "position") {
    add(binds::membership);
    expect("IN");
    add();
    std::swap(args[0], args[1]);
  } else if (function == "substring") {
    add();
    if (peek().is("FOR")) args.push_back(node(Kind::number, at, "1"));
    if (accept("FROM")) add();
    if (accept("FOR")) add();
  } else {
    if (!peek(1).is(")") && !peek(1).is(",") && !accept("BOTH"))
      function = accept("LEADING") ? "ltrim" : accept("TRAILING") ? "rtrim" : "trim";
    if (!peek().is("FROM")) add();
    if (accept("FROM")) add();
    std::ranges::reverse(args);
  }
  while (accept(",")) add();
  expect(")");
  return node(Kind::call, at, std::move(function), std::move(args));
}

Expr Parser::argument() {
  const Location at = here();
  if (at_query()) return subquery(at);
  if (!peek(1).is("=>") && !peek(1).is(":=")) return with_alias(expression());
  std::string label = name("a parameter").text;
  take();
  Expr named = apply(at, std::move(label), with_alias(expression()));
  named.kind = Kind::named;
  return named;
}

Expr Parser::case_expression() {
  const Location at = here();
  expect("CASE");
  std::vector<Expr> parts;
  const bool has_subject = !peek().is("WHEN");
  if (has_subject) parts.push_back(expression());
  expect("WHEN");
  do {
    parts.push_back(expression());
    expect("THEN");
    parts.push_back(expression());
  } while (accept("WHEN"));
  parts.push_back(accept("ELSE") ? expression() : node(Kind::null, at, ""));
  expect("END");
  return node(Kind::call, at, has_subject ? "case of" : "case", std::move(parts));
}

Expr Parser::cast_expression() {
  const Location at = here();
  std::string function = fold_case(take().text);
  expect("(");
  Expr converted = apply(at, std::move(function), expression());
  converted.kind = Kind::cast;
  expect("AS");
  converted.type = type();
  expect(")");
  return converted;
}

/// INTERVAL '1 day', or a count and a unit: INTERVAL 500 MILLISECOND, INTERVAL (n) DAY.
Expr Parser::interval() {
  const Location at = here();
  take();
  Expr count = peek().is("-") ? prefixed() : primary();
  const bool textual = count.kind == Kind::string || count.kind == Kind::parameter;
  // After INTERVAL '1 day', a short word such as d or ms is an alias.
  const bool has_unit = peek().kind == Token::Kind::word && time_unit(peek().text) &&
                        (!textual || peek().text.size() >= 3);
  if (has_unit) {
    // The standard's DAY (3) only says how many digits the count may have. SECOND (3) would round.
    const bool has_precision =
        peek().is("DAY") && peek(1).is("(") && peek(2).kind == Token::Kind::number;
    Expr length = in_units(at, std::move(count));
    if (has_precision) parenthesised();
    return length;
  }
  if (!textual) fail("a unit such as SECOND or DAY");
  return interval_literal(at, std::move(count));
}

Expr Parser::interval_literal(const Location& at, Expr text) const {
  Expr converted = apply(at, "literal", std::move(text));
  converted.kind = Kind::cast;
  converted.type = types::interval;
  return converted;
}

Expr Parser::in_units(const Location& at, Expr count) {
  if (peek().kind != Token::Kind::word || !time_unit(peek().text))
    fail("a unit such as sec, min or hour");
  return apply(at, "*", interval_literal(at, node(Kind::string, at, "1 " + take().value())),
               std::move(count));
}

}  // namespace weft
