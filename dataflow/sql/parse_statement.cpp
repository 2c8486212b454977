#include "codecs/errors.hpp"
#include "dataflow/sql/parser.hpp"

namespace weft {

ast::Statement Parser::statement() {
  ast::Statement result;
  const Location at = here();
  result.explain = accept("EXPLAIN");
  result.analyze = result.explain && (accept("ANALYZE") || accept("ANALYSE"));
  result.body = statement_body();
  if (peek().kind != Token::Kind::end) fail("the end of the statement");
  const bool has_plan = std::holds_alternative<ast::QueryPtr>(result.body) ||
                        std::holds_alternative<ast::Insert>(result.body) ||
                        std::holds_alternative<ast::CreateImdc>(result.body) ||
                        std::holds_alternative<ast::Copy>(result.body) ||
                        std::holds_alternative<ast::CopyTo>(result.body);
  // The plans of these are made as they run.
  const bool runs_jobs = std::holds_alternative<ast::CreateTableAs>(result.body) ||
                         std::holds_alternative<ast::Update>(result.body);
  if (result.explain && !has_plan && !(result.analyze && runs_jobs)) {
    throw mistake(at, "EXPLAIN takes a query, an INSERT, a COPY or a CREATE IMDC")
        .with_remedy("with ANALYZE it also takes CREATE TABLE AS, UPDATE and DELETE");
  }
  return result;
}

ast::TableName Parser::lone_table_name() {
  ast::TableName table = table_name();
  if (peek().kind != Token::Kind::end) fail("the end of the name");
  return table;
}

ast::QueryPtr Parser::lone_query() {
  ast::QueryPtr result = query();
  if (peek().kind != Token::Kind::end) fail("the end of the query");
  return result;
}

Type Parser::lone_type() {
  const Type result = type();
  if (peek().kind != Token::Kind::end) fail("the end of the type");
  return result;
}

ast::Statement::Body Parser::statement_body() {
  if (accept("CREATE")) return create();
  if (accept("DROP")) return drop();
  if (accept("INSERT", "INTO")) return insert();
  if (accept("COPY")) return copy();
  if (accept("USE")) return ast::Use{name("a database")};
  if (accept("LOAD")) return ast::Load{expression()};
  if (accept("LET")) {
    ast::Let let{name("a name")};
    expect("=");
    let.value = expression();
    return let;
  }
  if (auto about_tables = table_statement()) return std::move(*about_tables);
  if (auto about_streams = stream_statement()) return std::move(*about_streams);
  refuse({"PIVOT", "UNPIVOT", "SUMMARIZE", "SET", "PRAGMA", "PREPARE", "ATTACH"});
  if (accept("DESCRIBE") || accept("DESC")) return description();
  if (accept("SHOW")) return listing();
  tried_.insert(tried_.end(), {"SELECT", "WITH"});
  if (!at_query() && !peek().is("(")) fail("a statement");
  return query();
}

ast::Statement::Body Parser::create() {
  const bool replaces = accept("OR", "REPLACE");
  if (accept("FUNCTION")) return create_function(replaces);
  if (const bool persistent = accept("PERSISTENT", "IMDC"); persistent || accept("IMDC")) {
    ast::CreateImdc imdc{name("a name"), persistent};
    if (accept("MEMORY")) imdc.memory = expression();
    expect("AS");
    imdc.query = query();
    return imdc;
  }
  refuse({"INDEX", "MACRO", "MATERIALIZED", "RECURSIVE", "TEMP", "TEMPORARY"}, " after CREATE");
  if (peek().is("STREAM"))
    throw mistake(here(), "CREATE STREAM is not supported").with_remedy("write DEFINE STREAM");
  if (accept("TABLE")) return create_table(replaces);
  if (accept("VIEW")) return create_view(replaces);
  if (replaces) fail("TABLE, VIEW, FUNCTION or IMDC");
  if (!accept("DATABASE")) fail("DATABASE, TABLE, VIEW, FUNCTION or IMDC");
  ast::CreateDatabase database;
  database.if_absent = if_not_exists();
  database.name = name("a name");
  if (accept("PARTITIONED", "BY")) database.levels = separated([&] { return primary(); });
  return database;
}

bool Parser::if_not_exists() {
  if (!peek(1).is("NOT") || !accept("IF", "NOT")) return false;
  expect("EXISTS");
  return true;
}

bool Parser::if_exists() { return peek(1).is("EXISTS") && accept("IF", "EXISTS"); }

std::vector<ast::CreateTable::Column> Parser::column_definitions() {
  expect("(");
  auto columns = separated([&] {
    ast::CreateTable::Column column{name("a column"), type()};
    refuse({"NOT", "PRIMARY", "UNIQUE", "DEFAULT", "CHECK", "REFERENCES"},
           " (a column constraint)");
    return column;
  });
  expect(")");
  return columns;
}

ast::CreateFunction Parser::create_function(bool replaces) {
  ast::CreateFunction function{name("a name"), replaces};
  expect("(");
  if (!peek().is(")")) {
    function.parameters = separated([&] {
      ast::CreateFunction::Parameter parameter{name("a parameter")};
      if (accept("TABLE")) return parameter;
      parameter.type = type();
      if (accept("DEFAULT")) parameter.default_value = expression();
      return parameter;
    });
  }
  expect(")");
  expect("AS");
  accept("TABLE");
  function.body = query();
  return function;
}

ast::Statement::Body Parser::drop() {
  using Command = ast::StreamCommand::Kind;
  for (const auto& [word, kind] : {std::pair{"STREAM", Command::drop_stream},
                                   {"PARTITION", Command::drop_partition},
                                   {"QUERY", Command::drop_query}}) {
    if (!accept(word)) continue;
    const bool if_present = if_exists();
    return ast::StreamCommand{kind, name("a name"), if_present};
  }
  using Kind = ast::Drop::Kind;
  ast::Drop result;
  if (accept("DATABASE")) {
    result.kind = Kind::database;
  } else if (accept("FUNCTION")) {
    result.kind = Kind::function;
  } else if (accept("IMDC")) {
    result.kind = Kind::imdc;
  } else if (accept("VIEW")) {
    result.kind = Kind::view;
  } else if (!accept("TABLE")) {
    fail("DATABASE, TABLE, VIEW, FUNCTION, IMDC, STREAM, PARTITION or QUERY");
  }
  result.if_present = if_exists();
  const bool is_stored = result.kind == Kind::table || result.kind == Kind::view;
  result.name = is_stored ? table_name() : ast::TableName{{}, name("a name")};
  result.cascade = accept("CASCADE");
  return result;
}

ast::Insert Parser::insert() {
  ast::Insert result{table_name()};
  result.by_name = accept("BY", "NAME");
  if (!result.by_name && peek().is("(") && !at_query(1) && !peek(1).is("("))
    result.columns = name_list();
  result.replace_where = replace_where();
  result.rows = query();
  if (!result.replace_where) result.replace_where = replace_where();
  refuse({"RETURNING"});
  return result;
}

ast::TableName Parser::table_name(std::string_view what) {
  ast::Name first = name(what);
  if (!accept(".")) return {{}, std::move(first)};
  return {std::move(first), name("a table")};
}

}  // namespace weft
