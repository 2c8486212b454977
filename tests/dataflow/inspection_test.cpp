#include <set>

#include <boost/test/unit_test.hpp>

#include "dataflow/function/aggregates.hpp"
#include "dataflow/function/function_help.hpp"
#include "dataflow/function/scalar_function.hpp"
#include "dataflow/plan/bind_over.hpp"
#include "tests/support/process.hpp"

namespace weft::test {
namespace {

struct Market {
  Market() {
    session.run(R"(
      CREATE DATABASE market PARTITIONED BY VALUE, HASH(2);
      CREATE TABLE market.orders (Day DATE, Id SYMBOL, Price DECIMAL(9, 2)) PARTITIONED BY (Day, Id) SORTED BY (Id);
      CREATE VIEW market.cheap (p) AS SELECT Price FROM orders;
      CREATE TABLE notes (n INT);
      define stream ticks (price double))");
  }

  std::string answer(const std::string& script) { return test::answer(session, script); }

  Session session = Session::open();
};

bool is_word(std::string_view text) {
  return !text.empty() &&
         text.find_first_not_of("abcdefghijklmnopqrstuvwxyz_0123456789") == text.npos;
}

BOOST_FIXTURE_TEST_SUITE(inspection_test, Market)

BOOST_AUTO_TEST_CASE(describe_takes_a_table_a_view_a_stream_a_file_or_a_query) {
  const std::string orders =
      "Day|DATE|partition 1; Id|SYMBOL|partition 2, sort 1; Price|DECIMAL(9, 2)|";
  for (const char* form : {"DESCRIBE", "DESC TABLE", "SHOW", "SHOW COLUMNS FROM"})
    BOOST_TEST(answer(std::string(form) + " market.orders") == orders);
  BOOST_TEST(answer("DESCRIBE market.cheap") == "p|DECIMAL(9, 2)|");
  BOOST_TEST(answer("DESCRIBE ticks") == "price|DOUBLE|");
  const TemporaryFolder folder;
  const std::string file = folder.write("a.csv", "a,b\n1,x\n");
  BOOST_TEST(answer("DESCRIBE '" + file + "'") == "a|LONG|; b|STRING|");
  BOOST_TEST(answer("DESCRIBE SELECT n / 2 AS half, (SELECT max(n) FROM notes) AS m FROM notes") ==
             "half|DOUBLE|; m|INT|");
  BOOST_TEST(answer("SELECT column_name FROM (DESCRIBE market.orders) WHERE key = ''") == "Price");
  CHECK_CONTAINS(failure_of(session, "DESCRIBE note"),
                 "1:10: unknown table note\n  did you mean notes?");
  CHECK_CONTAINS(failure_of(session, "DESCRIBE"), "expected a table");
}

BOOST_AUTO_TEST_CASE(describe_runs_nothing) {
  BOOST_TEST(answer("DESCRIBE FROM imdc_adapter(ON notes IMDC('kept'))") == "n|INT|");
  BOOST_TEST(
      answer("CREATE IMDC m AS FROM notes; DESCRIBE m; SELECT name, hits FROM system.imdcs") ==
      "m|0");
}

BOOST_AUTO_TEST_CASE(show_lists_what_the_session_sees) {
  BOOST_TEST(answer("SHOW TABLES") == "notes");
  BOOST_TEST(answer("SHOW TABLES FROM MARKET") == "cheap; orders");
  BOOST_TEST(answer("SHOW ALL TABLES") ==
             "main|notes|table; market|cheap|view; market|orders|table");
  BOOST_TEST(answer("SHOW DATABASES") == "main|; market|VALUE, HASH(2)");
  BOOST_TEST(answer("SHOW VIEWS") == "market|cheap|SELECT Price FROM orders");
  BOOST_TEST(answer("FROM system.columns WHERE name = 'Id'") ==
             "market|orders|2|Id|SYMBOL|partition 2, sort 1");
  BOOST_TEST(answer("USE market; BEGIN; DROP TABLE orders; SHOW TABLES") == "cheap");
  CHECK_CONTAINS(failure_of(session, "SHOW TABLES FROM markt"), "unknown database markt");
}

BOOST_AUTO_TEST_CASE(every_function_has_a_usage_and_a_description) {
  BOOST_TEST(answer("SELECT name FROM system.functions WHERE NOT starts_with(usage, name) "
                    "OR NOT ends_with(description, '.')") == "");
  BOOST_TEST(answer("SELECT lower(name) FROM system.functions GROUP BY ALL HAVING count(*) > 1") ==
             "");
  const Rows listed = rows_of(session, "SELECT lower(name) FROM system.functions");
  std::set<std::string> known(listed.begin(), listed.end());
  known.insert({"and", "or", "not", "case", "like", "ilike", "negate"});  // These are operators.
  for (const auto& names : {scalar_function_names(), aggregate_names(),
                            plan::window_function_names(), plan::Binder::table_function_names()}) {
    for (const std::string& name : names)
      BOOST_TEST((!is_word(name) || known.contains(name)), name << " has no help");
  }
  // The binder spells some functions out and has no list of them, but the manual does.
  const std::string manual = contents_of("docs/sql.md");
  BOOST_REQUIRE(!manual.empty());
  for (size_t at = 0; (at = manual.find('`', at)) != std::string::npos;) {
    ++at;
    const std::string word = manual.substr(at, manual.find_first_of("`(", at) - at);
    if (!is_word(word) || !known.insert(word).second) continue;
    const std::string failure = failure_of(session, "SELECT " + word + "(NULL)");
    BOOST_TEST(std::ranges::any_of(
                   std::array{"unknown function", "not supported", "syntax error", "malformed"},
                   [&](const char* refusal) { return failure.find(refusal) != failure.npos; }),
               word << " has no help");
  }
}

BOOST_AUTO_TEST_CASE(help_names_only_functions_that_exist) {
  for (const FunctionHelp& help : built_in_function_help()) {
    if (help.name == "distinctCount") continue;  // Only streams have it.
    const bool gives_rows = help.kind == "table" || help.kind == "source";
    const auto is_known = [&](const char* arguments) {
      const std::string call = (gives_rows ? "FROM " : "SELECT ") + help.name + arguments;
      return failure_of(session, call).find("unknown function") == std::string::npos;
    };
    BOOST_TEST(is_known("(1)"), help.name << " is unknown");
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace weft::test
