#pragma once

#include <array>
#include <initializer_list>

#include "dataflow/sql/lexer.hpp"
#include "dataflow/sql/syntax.hpp"

namespace weft {

/// Parses one statement, by recursive descent. Throws `ErrorKind::usage` with the place of the
/// first token that does not fit.
class Parser {
 public:
  explicit Parser(const StatementText& statement);

  ast::Statement statement();
  /// The whole text as the name of a table.
  ast::TableName lone_table_name();
  /// The whole text as a query.
  ast::QueryPtr lone_query();
  /// The whole text as a type.
  Type lone_type();

 private:
  /// Counts one level of recursion while it lives.
  class Nested {
   public:
    explicit Nested(Parser& parser);
    Nested(const Nested&) = delete;
    Nested& operator=(const Nested&) = delete;
    ~Nested() { --parser_.depth_; }

   private:
    Parser& parser_;
  };

  // parser.cpp: tokens and names.
  const Token& peek(size_t ahead = 0) const { return ahead_[ahead]; }
  Location here() const { return {lexer_.location().file, peek().line, peek().column}; }
  Token take();
  bool accept(std::string_view word);
  bool accept(std::string_view first, std::string_view second);
  void expect(std::string_view word);
  [[noreturn]] void fail(std::string_view expected) const;
  /// Fails, by name, at any of these words: SQL that Weft does not have.
  void refuse(std::initializer_list<std::string_view> words, std::string_view suffix = "") const;
  void check_depth(size_t depth) const;
  bool at_name() const;
  bool at_bare_alias() const;
  ast::Name name(std::string_view what);
  std::vector<ast::Name> name_list();
  Type type();

  template <class Item>
  auto separated(const Item& item) {
    std::vector<decltype(item())> items;
    do items.push_back(item());
    while (accept(",") && !peek().is(")") && !peek().is("]") && !peek().is("FROM"));
    return items;
  }

  // parse_expression.cpp
  ast::Expr expression(int least_binding = 0);
  ast::Expr operation(ast::Expr left, int binding);
  ast::Expr predicate(ast::Expr left);
  ast::Expr prefixed();
  ast::Expr primary();
  /// What stands in parentheses: a query, or expressions.
  std::vector<ast::Expr> enclosed(const Location& at);
  ast::Expr parenthesised();
  ast::Expr after_word();
  ast::Expr call();
  /// The rest of a call of trim, substring or position, whose arguments words may separate.
  ast::Expr text_call(const Location& at, std::string function);
  ast::Expr argument();
  ast::Expr case_expression();
  ast::Expr cast_expression();
  ast::Expr interval();
  ast::Expr interval_literal(const Location& at, ast::Expr text) const;
  /// `count` times the unit of time that comes next.
  ast::Expr in_units(const Location& at, ast::Expr count);
  ast::Expr node(ast::Expr::Kind kind, const Location& at, std::string text,
                 std::vector<ast::Expr> args = {}) const;
  template <class... Args>
  ast::Expr apply(const Location& at, std::string function, Args... args) const;

  // parse_query.cpp
  bool at_query(size_t ahead = 0) const;
  /// `first` is its first term, if that was in parentheses and is parsed already.
  ast::QueryPtr query(ast::QueryPtr first = nullptr);
  ast::Query::Term term();
  void limit_clauses(ast::Query& query);
  void star_modifiers(ast::SelectItem& star);
  ast::Select select();
  ast::Expr grouping_item();
  ast::SelectItem select_item(bool takes_bare_alias = true);
  ast::Values values();
  ast::OrderItem order_item();
  ast::From from_list();
  ast::From joins(size_t& count);
  ast::From from_item(bool takes_bare_alias = true);

  // parse_over.cpp
  /// Takes IGNORE NULLS or RESPECT NULLS, if one comes next.
  bool ignores_nulls();
  /// What follows OVER.
  ast::Expr over(ast::Expr called);
  std::shared_ptr<const ast::Over> named_window();
  ast::Over window_definition();
  ast::Over::Frame frame();
  ast::Over::Bound frame_bound();

  // parse_subquery.cpp
  /// A query as an expression, which is as deep as the deepest inside it. `first` is as for
  /// `query`.
  ast::Expr subquery(const Location& at, ast::QueryPtr first = nullptr);
  ast::Expr enclosed_subquery();
  ast::Expr any_of(const Location& at, ast::Expr value, std::string_view comparison,
                   ast::Expr rows) const;
  /// The rest of a comparison, from ANY, SOME or ALL.
  ast::Expr quantified(const Location& at, ast::Expr value, std::string_view comparison);

  // parse_function_call.cpp
  std::shared_ptr<const ast::FunctionCall> function_call();
  ast::FunctionCall::Input function_input();
  ast::Expr with_alias(ast::Expr value);
  /// The rest of `function(value OF symbols)`, after OF.
  ast::Expr over_symbols(const Location& at, std::string function, ast::Expr value);

  // parse_statement.cpp
  ast::Statement::Body statement_body();
  ast::Statement::Body create();
  ast::CreateFunction create_function(bool replaces);
  std::vector<ast::CreateTable::Column> column_definitions();
  ast::Statement::Body drop();
  ast::Insert insert();
  ast::TableName table_name(std::string_view what = "a table");
  bool if_not_exists();
  bool if_exists();

  // parse_inspection.cpp
  /// What follows DESCRIBE, and what follows SHOW, each as a query.
  ast::QueryPtr description();
  ast::QueryPtr listing();
  ast::QueryPtr all_of(ast::From rows) const;

  // parse_copy.cpp
  ast::Statement::Body copy();
  ast::CopyTo copy_to(ast::QueryPtr rows);
  ast::Expr file_path();
  /// A list in parentheses, if one comes next.
  std::vector<ast::Expr> option_list();

  // parse_table_statement.cpp
  /// Nothing, if it is none of DELETE, UPDATE, TRUNCATE, ALTER, BEGIN, COMMIT and ROLLBACK.
  std::optional<ast::Statement::Body> table_statement();
  ast::Statement::Body create_table(bool replaces);
  ast::CreateView create_view(bool replaces);
  ast::AddColumn alter_table();
  ast::Update update(bool deletes);
  std::optional<ast::Expr> replace_where();

  // parse_stream.cpp
  /// Nothing, if the statement does not start as those about streams do.
  std::optional<ast::Statement::Body> stream_statement();
  ast::DefinePartition define_partition();
  ast::DefinePartition::Item partition_item();
  ast::StreamQuery stream_query(ast::Name query_name);
  ast::StreamQuery::Side stream_side();
  ast::StreamQuery::Window window();
  ast::Select stream_select();
  void stream_output(ast::StreamQuery& query);
  void event_kinds(ast::StreamQuery& query);
  /// An expression, or the likes of `1 min 30 sec` as an INTERVAL.
  ast::Expr duration();
  ast::Replay replay();

  StatementText source_;
  Lexer lexer_;
  std::array<Token, 3> ahead_;
  Token last_;
  /// The words that would have fitted since the last token was taken, for suggestions.
  std::vector<std::string_view> tried_;
  std::vector<std::string_view> tried_before_;
  size_t depth_ = 0;
  mutable size_t deepest_expression_ = 0;
};

}  // namespace weft
