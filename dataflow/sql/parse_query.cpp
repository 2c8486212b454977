#include "codecs/errors.hpp"
#include "codecs/names.hpp"
#include "dataflow/sql/parser.hpp"

namespace weft {
namespace {

ast::From joined(ast::Join join) { return {.join = std::make_shared<ast::Join>(std::move(join))}; }

}  // namespace

bool Parser::at_query(size_t ahead) const {
  const Token& token = peek(ahead);
  return token.is("SELECT") || token.is("WITH") || token.is("FROM") ||
         (token.is("VALUES") && peek(ahead + 1).is("("));
}

ast::QueryPtr Parser::query(ast::QueryPtr first) {
  const Nested nested(*this);
  const auto result = std::make_shared<ast::Query>();
  result->at = first ? first->at : here();
  if (!first && accept("WITH")) {
    if (!peek(1).is("AS")) refuse({"RECURSIVE"});
    result->with = separated([&] {
      ast::With with{name("a name")};
      if (peek().is("(")) with.column_aliases = name_list();
      expect("AS");
      if (!accept("NOT", "MATERIALIZED")) accept("MATERIALIZED");
      expect("(");
      with.query = query();
      expect(")");
      return with;
    });
  }
  result->terms.push_back(first ? ast::Query::Term{result->at, std::move(first)} : term());
  using Operator = ast::Query::Term::Operator;
  for (;;) {
    Operator follows = accept("INTERSECT") ? Operator::intersect
                       : accept("EXCEPT")  ? Operator::except
                                           : Operator::union_;
    if (follows == Operator::union_ && !accept("UNION")) break;
    const bool all = accept("ALL");
    if (!all) accept("DISTINCT");
    if (follows == Operator::union_ && accept("BY", "NAME")) follows = Operator::union_by_name;
    ast::Query::Term& next = result->terms.emplace_back(term());
    next.follows = follows;
    next.drops_duplicates = !all;
  }
  if (accept("ORDER", "BY")) result->order_by = separated([&] { return order_item(); });
  limit_clauses(*result);
  return result;
}

void Parser::limit_clauses(ast::Query& query) {
  const auto rows = [&] { return accept("ROWS") || accept("ROW"); };
  const auto limit = [&] {
    if (accept("LIMIT")) {
      if (!accept("ALL")) query.limit = expression();
    } else if (accept("FETCH")) {
      if (!accept("NEXT")) expect("FIRST");
      const bool has_count = !peek().is("ROW") && !peek().is("ROWS");
      query.limit = has_count ? expression() : node(ast::Expr::Kind::number, here(), "1");
      refuse({"PERCENT"}, " after FETCH");
      if (!rows()) fail("ROWS");
      refuse({"WITH"}, " TIES");
      expect("ONLY");
    }
  };
  limit();
  if (accept("OFFSET")) {
    query.offset = expression();
    rows();
  }
  if (!query.limit) limit();
}

ast::Query::Term Parser::term() {
  const Location at = here();
  refuse({"INSERT", "UPDATE", "DELETE"}, " after WITH, or inside a query,");
  refuse({"PIVOT", "UNPIVOT"});
  if (accept("VALUES")) return {at, values()};
  if (!accept("(")) return {at, select()};
  ast::QueryPtr inner = query();
  expect(")");
  return {at, std::move(inner)};
}

ast::Select Parser::select() {
  ast::Select result{here()};
  if (accept("FROM")) result.from = from_list();
  if (result.from && !peek().is("SELECT")) {
    result.items.push_back({node(ast::Expr::Kind::star, here(), "*")});
  } else {
    expect("SELECT");
    result.distinct = accept("DISTINCT");
    if (!result.distinct) accept("ALL");
    if (result.distinct && accept("ON", "(")) {
      result.distinct = false;
      result.distinct_on = separated([&] { return expression(); });
      expect(")");
    }
    result.items = separated([&] { return select_item(); });
  }
  if (!result.from && accept("FROM")) result.from = from_list();
  if (accept("WHERE")) result.where = expression();
  if (accept("GROUP", "BY")) {
    result.group_by_all = accept("ALL") || accept("*");
    if (!result.group_by_all) result.group_by = separated([&] { return grouping_item(); });
  }
  if (accept("HAVING")) result.having = expression();
  if (accept("WINDOW")) result.windows = separated([&] { return named_window(); });
  if (accept("QUALIFY")) result.qualify = expression();
  if (peek().is("USING") && peek(1).is("SAMPLE")) refuse({"USING"}, " SAMPLE");
  return result;
}

ast::Expr Parser::grouping_item() {
  const Location at = here();
  if (peek(1).is(")") && accept("(", ")")) return node(ast::Expr::Kind::list, at, "");
  if (!peek(1).is("SETS") || !accept("GROUPING", "SETS")) return expression();
  const Nested nested(*this);
  expect("(");
  auto sets = separated([&] { return grouping_item(); });
  expect(")");
  return node(ast::Expr::Kind::call, at, "grouping sets", std::move(sets));
}

ast::SelectItem Parser::select_item(bool takes_bare_alias) {
  const char* start = peek().text.data();
  ast::SelectItem item{expression()};
  if (item.expr.kind == ast::Expr::Kind::star) {
    star_modifiers(item);
    return item;
  }
  item.name.assign(start, last_.text.end());
  item.aliased = accept("AS") || (takes_bare_alias && at_bare_alias());
  if (item.aliased)
    item.name = peek().kind == Token::Kind::string ? take().value() : name("an alias").text;
  return item;
}

void Parser::star_modifiers(ast::SelectItem& star) {
  const auto one_or_several = [&](const auto& item) {
    if (!accept("(")) return std::vector{item()};
    auto items = separated(item);
    expect(")");
    return items;
  };
  if (accept("EXCLUDE")) {
    star.excluded = one_or_several([&] {
      const Location at = here();
      ast::Expr column = primary();
      if (column.kind != ast::Expr::Kind::name) throw mistake(at, "EXCLUDE takes names of columns");
      return column;
    });
  }
  if (accept("REPLACE")) {
    star.replaced = one_or_several([&] {
      ast::SelectItem item{expression()};
      expect("AS");
      item.name = name("a column").text;
      return item;
    });
  }
  if (peek(1).is("(")) refuse({"RENAME"}, " after *");
}

ast::Values Parser::values() {
  ast::Values result;
  do {
    const Location at = here();
    expect("(");
    result.rows.push_back(separated([&] { return expression(); }));
    expect(")");
    if (result.rows.back().size() != result.rows.front().size()) {
      throw mistake(at, "this row has {}, but the first has {}",
                    counted(result.rows.back().size(), "value"), result.rows.front().size());
    }
  } while (accept(",") && peek().kind != Token::Kind::end);
  return result;
}

ast::OrderItem Parser::order_item() {
  ast::OrderItem item{accept("ALL") ? node(ast::Expr::Kind::star, here(), "*") : expression()};
  item.descending = !accept("ASC") && accept("DESC");
  if (accept("NULLS")) {
    item.nulls_first = accept("FIRST");
    if (!item.nulls_first) expect("LAST");
  }
  return item;
}

ast::From Parser::from_list() {
  size_t count = 0;
  ast::From left = joins(count);
  for (Location at = here(); accept(","); at = here()) {
    check_depth(depth_ + ++count);
    left = joined({ast::Join::Kind::inner, at, std::move(left), joins(count)});
  }
  return left;
}

ast::From Parser::joins(size_t& count) {
  using Kind = ast::Join::Kind;
  ast::From left = from_item();
  for (;;) {
    ast::Join join{.at = here()};
    refuse({"POSITIONAL"}, " JOIN");
    const bool window = peek().is("WINDOW") && peek(1).is("JOIN");
    const bool cross = accept("CROSS");
    join.natural = !cross && accept("NATURAL");
    join.asof = !cross && !join.natural && accept("ASOF");
    if (join.asof) refuse({"RIGHT", "FULL", "SEMI", "ANTI"}, " JOIN after ASOF");
    join.kind = cross                        ? Kind::inner
                : window && accept("WINDOW") ? Kind::window
                : accept("LEFT")             ? Kind::left
                : accept("RIGHT")            ? Kind::right
                : accept("FULL")             ? Kind::full
                : accept("SEMI")             ? Kind::semi
                : accept("ANTI")             ? Kind::anti
                                             : Kind::inner;
    if (join.kind == Kind::left || join.kind == Kind::right || join.kind == Kind::full) {
      accept("OUTER");
      refuse({"SEMI", "ANTI"}, " JOIN after LEFT, RIGHT or FULL");
    }
    if ((!cross && join.kind == Kind::inner && accept("INNER")) || cross || join.natural ||
        join.asof || join.kind != Kind::inner) {
      expect("JOIN");
    } else if (!accept("JOIN")) {
      return left;
    }
    check_depth(depth_ + ++count);
    join.left = std::move(left);
    join.right = from_item();
    if (!cross && !join.natural) {
      if (!window && accept("USING")) {
        join.using_columns = name_list();
      } else {
        if (!accept("ON")) fail(window ? "ON" : "ON or USING");
        join.on = expression();
      }
    }
    if (window) {
      expect("AGGREGATE");
      expect("(");
      join.aggregates = separated([&] { return select_item(); });
      expect(")");
    }
    left = joined(std::move(join));
  }
}

ast::From Parser::from_item(bool takes_bare_alias) {
  using Kind = ast::Expr::Kind;
  ast::From item;
  refuse({"LATERAL"});
  item.source.at = here();
  if (peek().is("(") && at_query(1)) {
    take();
    item.source.kind = Kind::query;
    item.source.query = query();
    expect(")");
  } else if (peek(1).is("DESCRIBE") && !peek(2).is(")") && accept("(", "DESCRIBE")) {
    item.source.kind = Kind::query;
    item.source.query = description();
    expect(")");
  } else if (accept("(")) {
    const Nested nested(*this);
    item = from_list();
    if (item.source.kind == Kind::query && item.alias.empty() && !peek().is(")")) {
      item.source.query = query(item.source.query);
    }
    expect(")");
  } else if (peek().kind == Token::Kind::string || peek().kind == Token::Kind::parameter) {
    item.source = primary();
  } else if (peek().is("VALUES") && peek(1).is("(")) {
    throw mistake(here(), "VALUES in FROM needs parentheses around it");
  } else if (!at_name()) {
    fail("a table");
  } else if (peek(1).is("(") && peek(2).is("ON")) {
    item.function = function_call();
  } else if (peek(1).is("(")) {
    item.source = call();
  } else {
    ast::TableName table = table_name();
    item.source = node(Kind::name, table.table.at, std::move(table.table.text));
    if (!table.database.text.empty()) {
      item.source.args.push_back(
          node(Kind::name, table.database.at, std::move(table.database.text)));
    }
  }
  const auto refuse_suffixes = [&] {
    if (!takes_bare_alias) return;  // A plugin's clause, of any name, may follow.
    refuse({"TABLESAMPLE"});
    if (peek(1).is("(")) refuse({"PIVOT", "UNPIVOT"});
  };
  refuse_suffixes();
  if (accept("AS") || (takes_bare_alias && at_bare_alias())) {
    item.alias = name("an alias").text;
    if (peek().is("(")) item.column_aliases = name_list();
  }
  refuse_suffixes();
  return item;
}

}  // namespace weft
