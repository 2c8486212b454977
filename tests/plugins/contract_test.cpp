#include <map>

#include <boost/test/unit_test.hpp>
#include <fmt/format.h>

#include "tests/model/database.hpp"
#include "tests/model/random.hpp"
#include "tests/plugins/built_plugins.hpp"

namespace weft::model {
namespace {

struct Probed : Database {
  Probed() {
    session().run(test::load_plugin("test_probes"));
    start("HASH(3)");
    session().run(
        "CREATE TABLE t (id LONG, k INT, v INT, note STRING) PARTITIONED BY k SORTED BY (k, id);"
        "INSERT INTO t VALUES (0, 1, 5, 'a'), (1, 2, 7, NULL), (2, 1, 1, 'c'), (3, 3, NULL, 'a'),"
        " (4, 2, 2, 'c'), (5, 1, 3, 'a')");
  }

  std::string answer(const std::string& sql) { return test::answer(session(), sql); }
  std::string failure(const std::string& sql) { return test::failure_of(session(), sql); }
  static std::string with(const std::string& clauses) {
    return "SELECT * FROM clauses(ON t PARTITION BY 1 " + clauses + ')';
  }
  size_t steps(const std::string& sql, std::string_view step) {
    const std::string plan = explain(sql);
    size_t count = 0;
    for (size_t at = 0; (at = plan.find(step, at)) != std::string::npos; ++at) ++count;
    return count;
  }
};

/// As `echo` names it, or empty if a plugin can only copy the type.
std::string layout_of(Type type) {
  if (type == types::boolean) return "bool";
  if (type == types::float64) return "f64";
  if (type.layout() == Layout::coded) return "text";
  if (type != types::int32 && type != types::int64 && !type.is_instant() && !type.is(Family::time))
    return "";
  return type.layout() == Layout::i32 ? "i32" : "i64";
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(contract_test, Probed)

BOOST_AUTO_TEST_CASE(values_of_every_type_pass_in_and_out_with_their_nulls) {
  for_seeds(1, [&](Random& random) {
    for (const Type type : column_types()) {
      // More rows than an emitter holds, for a type of each layout.
      const bool is_long = type == types::boolean || type == types::int32 || type == types::string;
      const Table table =
          Table(is_long ? 9'000 : 70).add("v", type, [&](size_t) { return random.value(type); });
      start();
      load("t", table);
      Rows values;
      for (const Row& row : table.rows) values.push_back({row[1]});
      check_in_order("SELECT v FROM numbered(ON t PARTITION BY 1 ORDER BY id DESC)", values);
      check_in_order("SELECT v FROM repeated(ON t TIMES(1))", values);
      const auto echo = [&](std::string_view layout, std::string_view as) {
        check_in_order(fmt::format("SELECT * FROM echo(ON t LAYOUT({}) TYPE('{}'))", layout, as),
                       values);
      };
      if (!layout_of(type).empty()) echo(layout_of(type), type.name());
      if (type.is_instant() || type.is(Family::time)) echo("i64", "TICKS");
      if (type.is(Family::integer)) echo("i64", "LONG");
      if (type.is(Family::floating)) echo("f64", "DOUBLE");
    }
  });
}

BOOST_AUTO_TEST_CASE(a_column_is_converted_to_the_type_asked_for_or_refused) {
  const auto echo = [](std::string_view value, std::string_view layout, std::string_view type) {
    return fmt::format("SELECT * FROM echo(ON (SELECT {} AS v) LAYOUT({}) TYPE('{}'))", value,
                       layout, type);
  };
  BOOST_TEST(answer(echo("1.25::DECIMAL(5, 2)", "f64", "DOUBLE")) == "1.25");
  BOOST_TEST(answer(echo("DATE '2026-01-02'", "text", "STRING")) == "2026-01-02");
  BOOST_TEST(answer(echo("NULL", "i32", "INT")) == "NULL");
  CHECK_CONTAINS(failure(echo("5000000000", "i32", "INT")), "5000000000");
  CHECK_CONTAINS(failure(echo("DATE '2026-01-02'", "f64", "DOUBLE")), "to be DOUBLE, but its type");
  CHECK_CONTAINS(failure(echo("1", "i64", "TICKS")), "to be a date or a time");
  CHECK_CONTAINS(failure("SELECT * FROM trace(ON (SELECT 1 AS ids))"), "has no column id");
  CHECK_CONTAINS(failure("SELECT * FROM trace(ON (SELECT id, k AS id FROM t))"), "two columns");
}

BOOST_AUTO_TEST_CASE(clauses_hold_lists_of_typed_values_and_may_be_absent) {
  BOOST_TEST(answer(with("")) == "");
  BOOST_TEST(answer(with("TEXTS('it''s', word, 1 + 2) numbers(-1.5, '2', INTERVAL '90 ms')")) ==
             "it's; word; 3; -1.500000; 2.000000; 0.090000");
  BOOST_TEST(answer(with("INTEGERS(-7, '8', 2.0) BOOLEANS(TRUE, 'False') COLOURS(Green, 'red')")) ==
             "-7; 8; 2; 1; 0; 1; 0");
  BOOST_TEST(answer(with("PARTS(count(* OF A) AS n, First(v OF B) AS f, 'x' AS y)")) ==
             "count star A as n; first v B as f;  x as y");
}

BOOST_AUTO_TEST_CASE(a_whole_number_in_a_clause_keeps_all_its_digits) {
  BOOST_TEST(answer(with("INTEGERS(9007199254740993, -9223372036854775807)")) ==
             "9007199254740993; -9223372036854775807");
  CHECK_CONTAINS(failure(with("INTEGERS(9223372036854775808)")), "needs a whole number");
}

BOOST_AUTO_TEST_CASE(a_missing_malformed_or_unused_clause_fails_while_planning) {
  const std::map<std::string, std::string> mistakes{
      {with("INTEGERS(1.5)"), "the clause integers needs a whole number, not 1.5"},
      {with("NUMBERS('many')"), "the clause numbers needs a number, not many"},
      {with("COLOURS('blue')"), "needs red or green, not blue"},
      {with("TEXTS(NULL)"), "needs a value, not NULL"},
      {with("TEXTS(1) texts(2)"), "twice"},
      {with("COLORS('red')"), "does not use the clause COLORS"},
      {"SELECT * FROM repeated(ON t)", "the clause times is missing"},
      {"SELECT * FROM repeated(ON t TIMES(1, 2))", "needs one value"},
      {"SELECT * FROM repeated(ON t TIMES(nothing + 1))", "nothing"}};
  for (const auto& [sql, cause] : mistakes) CHECK_CONTAINS(failure("EXPLAIN " + sql), cause);
}

BOOST_AUTO_TEST_CASE(inputs_that_do_not_suit_the_function_are_refused) {
  const std::map<std::string, std::string> mistakes{
      {"numbered(ON t)", "needs PARTITION BY"},
      {"numbered(ON t PARTITION BY k ON t AS u PARTITION BY k)", "takes one input"},
      {"trace(ON t DIMENSION)", "not a DIMENSION"},
      {"trace(ON t PARTITION BY k ON t AS u)", "each needs PARTITION BY or DIMENSION"},
      {"trace(ON t PARTITION BY k ON t AS u PARTITION BY k, v)", "the same number"},
      {"trace(ON t PARTITION BY k ON t AS u PARTITION BY note)", "no exact common type"}};
  for (const auto& [call, cause] : mistakes)
    CHECK_CONTAINS(failure("SELECT * FROM " + call), cause);
}

BOOST_AUTO_TEST_CASE(clauses_take_let_values_parameters_and_expressions) {
  session().set("given", "a') ON t");
  BOOST_TEST(answer("LET more = 40;" + with("TEXTS($given) INTEGERS(more + 2)")) == "a') ON t; 42");
  BOOST_TEST(
      answer("CREATE FUNCTION f(r TABLE, least INT) AS"
             " SELECT id, turn FROM repeated(ON r TIMES(iif(v >= least, v - more // 10, 0)));"
             "SELECT * FROM f(t, 6) ORDER BY id, turn") == "1|0; 1|1; 1|2");
  BOOST_TEST(answer("LET v = 9; SELECT count(*) FROM repeated(ON t TIMES(v))") == "18");
}

BOOST_AUTO_TEST_CASE(a_bound_text_literal_converts_to_the_type_that_is_read) {
  session().set("times", "2");
  BOOST_TEST(answer("SELECT count(*) FROM repeated(ON t TIMES($times))") == "12");
  CHECK_CONTAINS(failure("SELECT * FROM repeated(ON t TIMES('twice'))"), "twice");
  CHECK_CONTAINS(failure("SELECT * FROM repeated(ON t TIMES(note))"), "its type is STRING");
}

BOOST_AUTO_TEST_CASE(a_bound_expression_may_use_the_key_of_its_group) {
  BOOST_TEST(
      answer("CREATE FUNCTION f(r TABLE) AS SELECT count(*) FROM repeated(ON r TIMES(group_key()));"
             "SELECT * FROM mr(repartitionDS((SELECT * FROM t), 'k', VALUE), f)") == "3; 4; 3");
}

BOOST_AUTO_TEST_CASE(the_output_schema_follows_from_inputs_and_clauses) {
  BOOST_TEST(answer("SELECT t2.note, t2.place FROM numbered(ON t PARTITION BY k ORDER BY v"
                    " NAME('place')) AS t2 WHERE id = 0") == "a|2");
  BOOST_TEST(answer("SELECT ids_b, k, ids_t FROM trace(ON t PARTITION BY k ORDER BY id"
                    " ON t AS b PARTITION BY v) WHERE k = 2") == "4 |2|1 4 ");
}

BOOST_AUTO_TEST_CASE(only_the_columns_read_or_selected_are_scanned) {
  BOOST_TEST(steps("SELECT * FROM total(ON t PARTITION BY k)", "reads k, v;") == 1);
  const std::string sql = "SELECT id FROM repeated(ON t TIMES((v = 7)::INT))";
  BOOST_TEST(steps(sql, "reads id, v;") == 1);
  BOOST_TEST(answer(sql) == "1");
  BOOST_TEST(answer("SELECT count(*) FROM repeated(ON t TIMES(2))") == "12");
}

BOOST_AUTO_TEST_CASE(a_filter_or_a_limit_on_the_output_does_not_narrow_the_input) {
  const std::string rows =
      "SELECT id, n FROM numbered(ON t PARTITION BY k ORDER BY id KEEPS('order'))";
  BOOST_TEST(answer(rows + " WHERE id = 5") == "5|2");
  BOOST_TEST(answer("SELECT * FROM total(ON t PARTITION BY 1) LIMIT 1") == "18");
}

BOOST_AUTO_TEST_CASE(a_promise_saves_the_next_move_and_sort_and_nothing_else_does) {
  struct Case {
    std::string promise;
    size_t moves;
    size_t sorts;
  };
  for (const Case& each :
       {Case{"", 1, 1}, {"KEEPS('partitioning')", 0, 1}, {"KEEPS('order')", 0, 0}}) {
    const std::string sql = "SELECT * FROM trace(ON numbered(ON t PARTITION BY k ORDER BY id " +
                            each.promise + ") PARTITION BY k ORDER BY id)";
    BOOST_TEST_CONTEXT(explain(sql)) {
      BOOST_TEST(steps(sql, "receive from") == each.moves);
      BOOST_TEST(steps(sql, "sort by") == each.sorts);
      BOOST_TEST(answer(sql + " ORDER BY k") == "1|0 2 5 ; 2|1 4 ; 3|3 ");
    }
  }
  const std::string kept = "numbered(ON t PARTITION BY k ORDER BY id KEEPS('order'))";
  BOOST_TEST(answer("SELECT * FROM trace(ON " + kept +
                    " PARTITION BY k ORDER BY id DESC) ORDER BY k") == "1|5 2 0 ; 2|4 1 ; 3|3 ");
  BOOST_TEST(answer("SELECT * FROM trace(ON " + kept + " PARTITION BY n ORDER BY id) ORDER BY n") ==
             "0|0 1 3 ; 1|2 4 ; 2|5 ");
  BOOST_TEST(answer("SELECT note, sum(n) FROM " + kept + " GROUP BY note ORDER BY note") ==
             "a|2; c|2; NULL|0");
}

BOOST_AUTO_TEST_CASE(what_a_function_needs_applies_unless_the_call_says_otherwise) {
  const auto places = [&](const std::string& how) {
    return answer("SELECT n FROM numbered(ON t " + how +
                  " NEEDS_KEY(note) NEEDS_DESCENDING(id)) ORDER BY id");
  };
  BOOST_TEST(places("") == "2; 0; 1; 1; 0; 0");
  BOOST_TEST(places("PARTITION BY k") == "2; 1; 1; 0; 0; 0");
  BOOST_TEST(places("PARTITION BY 1") == "5; 4; 3; 2; 1; 0");
  BOOST_TEST(places("PARTITION BY k ORDER BY id") == "0; 0; 1; 0; 1; 2");
}

BOOST_AUTO_TEST_CASE(a_combiner_runs_before_the_rows_move_and_changes_no_result) {
  const std::string sql = "SELECT * FROM total(ON t PARTITION BY note COMBINED()) ORDER BY note";
  const std::string plan = explain(sql);
  BOOST_TEST(steps(sql, "call total") == 2);
  BOOST_TEST(plan.find("call total") < plan.find("receive from"), plan);
  BOOST_TEST(answer(sql) == "a|8; c|3; NULL|7");
  BOOST_TEST(answer("SELECT * FROM total(ON t PARTITION BY 1 COMBINED())") == "18");
  BOOST_TEST(answer("SELECT * FROM total(ON t NEEDS_KEY(note) COMBINED()) ORDER BY note") ==
             "a|8; c|3; NULL|7");
  BOOST_TEST(answer("SELECT * FROM total(ON t PARTITION BY t.note COMBINED()) ORDER BY note") ==
             "a|8; c|3; NULL|7");
}

BOOST_AUTO_TEST_CASE(plugin_functions_serve_as_map_reduce_and_final) {
  session().run(
      "LET ds = repartitionDS((SELECT * FROM t), 'k', VALUE, [3, 9, 2, 1]);"
      "LET both = multiTableRepartitionDS([(SELECT * FROM t WHERE v > 4),"
      " (SELECT * FROM t WHERE id > 4)], 'k', VALUE, [2, 9, 1])");
  BOOST_TEST(answer("SELECT * FROM mr(ds, total)") == "0; 0; 9; 9");
  BOOST_TEST(answer("SELECT * FROM mr(ds, total, total)") == "18");
  BOOST_TEST(answer("SELECT * FROM mr(ds, total(combined => true), unionAll, total)") == "18");
  BOOST_TEST(answer("SELECT * FROM mr(ds, tally)") == "1|1|1; 0|1|1; 2|1|1; 3|1|1");
  BOOST_TEST(answer("SELECT * FROM mr(ds, total(needs_key => ['note', 'k']))") ==
             "a|3|0; c|2|2; NULL|2|7; a|1|8; c|1|1");
  BOOST_TEST(answer("SELECT * FROM mr(ds, total(needs_key => 'note'), total(needs_key => 'note'),"
                    " numbered(name => 'place'))") == "NULL|7|2; c|3|1; a|8|0");
  BOOST_TEST(answer("SELECT * FROM mr(both, trace)") == "1 |; |; 0 |5 ");
  CHECK_CONTAINS(failure("SELECT * FROM mr(ds, numbered('place'))"), "named arguments");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace weft::model
