#include "codecs/errors.hpp"
#include "dataflow/sql/parser.hpp"

namespace weft {

std::optional<ast::Statement::Body> Parser::table_statement() {
  using Command = ast::TransactionCommand;
  if (accept("DELETE", "FROM")) return update(true);
  if (accept("UPDATE")) return update(false);
  if (accept("ALTER")) return alter_table();
  if (accept("TRUNCATE")) {
    if (peek(1).kind != Token::Kind::end) accept("TABLE");
    return ast::Update{table_name()};
  }
  refuse({"SAVEPOINT", "MERGE"});
  for (const auto& [word, command] : {std::pair{"BEGIN", Command::begin},
                                      {"START", Command::begin},
                                      {"COMMIT", Command::commit},
                                      {"END", Command::commit},
                                      {"ROLLBACK", Command::rollback},
                                      {"ABORT", Command::rollback}}) {
    if (!accept(word)) continue;
    if (!accept("TRANSACTION")) accept("WORK");
    refuse({"READ", "ISOLATION", "TO"}, fmt::format(" after {}", word));
    return command;
  }
  return std::nullopt;
}

ast::Statement::Body Parser::create_table(bool replaces) {
  ast::CreateTable table{.replaces = replaces};
  table.if_absent = !replaces && if_not_exists();
  table.name = table_name();
  std::vector<ast::Name> aliases;
  if (peek().is("(") && (peek(2).is(",") || peek(2).is(")"))) {
    aliases = name_list();
    if (peek().kind == Token::Kind::end)
      throw mistake(aliases[0].at, "the column {} needs a type", aliases[0].text);
  } else if (!peek().is("AS") && !peek().is("PARTITIONED") && !peek().is("SORTED") &&
             !peek().is("WITH")) {
    table.columns = column_definitions();
  }
  if (accept("PARTITIONED", "BY")) table.partitioned_by = name_list();
  if (accept("SORTED", "BY")) table.sorted_by = name_list();
  if (peek().is("WITH")) {
    table.options = option_list();
    if (table.options.empty()) fail("options in parentheses");
  }
  if (!table.columns.empty()) {
    refuse({"AS"}, " after columns with types");
    return table;
  }
  expect("AS");
  return ast::CreateTableAs{std::move(table), std::move(aliases), query()};
}

ast::CreateView Parser::create_view(bool replaces) {
  ast::CreateView view{.replaces = replaces};
  view.if_absent = !replaces && if_not_exists();
  view.name = table_name("a name");
  if (peek().is("(")) view.column_aliases = name_list();
  expect("AS");
  const std::string_view first = peek().text;
  view.query = query();
  view.text.assign(first.begin(), last_.text.end());
  return view;
}

ast::AddColumn Parser::alter_table() {
  refuse({"VIEW", "DATABASE"}, " after ALTER");
  expect("TABLE");
  ast::AddColumn result{table_name()};
  refuse({"DROP", "RENAME", "ALTER", "SET"}, " in ALTER TABLE");
  expect("ADD");
  refuse({"CONSTRAINT", "PRIMARY", "UNIQUE", "FOREIGN"}, " in ALTER TABLE");
  accept("COLUMN");
  result.if_absent = if_not_exists();
  result.column = {name("a column"), type()};
  if (accept("DEFAULT")) result.default_value = expression();
  refuse({"NOT", "PRIMARY", "UNIQUE", "CHECK", "REFERENCES"}, " (a column constraint)");
  return result;
}

ast::Update Parser::update(bool deletes) {
  ast::Update result{table_name()};
  if (accept("AS") || (at_bare_alias() && !peek().is("SET") && !peek().is("RETURNING")))
    result.alias = name("an alias").text;
  if (deletes) {
    refuse({"USING"}, " in DELETE");
  } else {
    expect("SET");
    result.values = separated([&] {
      result.columns.push_back(name("a column"));
      expect("=");
      refuse({"DEFAULT"}, " in UPDATE");
      return expression();
    });
    refuse({"FROM"}, " in UPDATE");
  }
  if (accept("WHERE")) result.where = expression();
  refuse({"RETURNING"});
  return result;
}

std::optional<ast::Expr> Parser::replace_where() {
  return accept("REPLACE", "WHERE") ? std::optional(expression()) : std::nullopt;
}

}  // namespace weft
