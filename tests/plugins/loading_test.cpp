#include <map>

#include <boost/test/unit_test.hpp>
#include <fmt/format.h>

#include "tests/model/database.hpp"
#include "tests/model/random.hpp"
#include "tests/plugins/built_plugins.hpp"

namespace weft::test {
namespace {

struct Loader : model::Database {
  explicit Loader(const Options& options = {.threads = 2}) : Database(options) {
    session().run("CREATE TABLE t (id LONG, k STRING); INSERT INTO t VALUES (2, 'a'), (3, 'b')");
  }

  std::string answer(const std::string& sql) { return test::answer(session(), sql); }
  std::string failure(const std::string& sql) { return failure_of(session(), sql); }
  /// Puts a build at the one path `mine.so`, and gives the statement that loads it.
  std::string install(const std::string& target) const {
    return "LOAD '" + folder.write("mine.so", contents_of(built_plugin(target))) + "';";
  }

  TemporaryFolder folder;
};

std::string misbehaving(const std::string& how) {
  return "SELECT * FROM misbehave(ON t PARTITION BY k HOW('" + how + "'))";
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(loading_test, Loader)

BOOST_AUTO_TEST_CASE(a_second_load_replaces_the_build_and_nothing_else_does) {
  for (const Options& options : {Options{.threads = 2}, {.workers = 2}}) {
    Loader db(options);
    const std::string call = "SELECT * FROM build_number(ON t)";
    BOOST_TEST(db.answer(db.install("test_first_build") + call) == "1|2");
    const std::string load = db.install("test_second_build");
    BOOST_TEST(db.answer(call) == "1|2");
    BOOST_TEST(db.answer(load + call) == "2|2");
    BOOST_TEST(db.answer("SELECT * FROM only_in_second(ON t)") == "2|2");
    CHECK_CONTAINS(db.failure("SELECT * FROM only_in_first(ON t)"), "unknown function");
    CHECK_CONTAINS(db.failure(db.install("test_other_abi")), "ABI version");
    BOOST_TEST(db.answer(call) == "2|2");
    BOOST_TEST(db.answer(db.install("test_first_build") + call) == "1|2");
  }
}

BOOST_AUTO_TEST_CASE(system_functions_lists_a_plugin_for_the_session_that_loaded_it) {
  const std::string listed = "SELECT name, usage FROM system.functions WHERE plugin = '" +
                             built_plugin("test_first_build") + "' ORDER BY name";
  BOOST_TEST(answer(load_plugin("test_first_build") + listed) ==
             "build_number|build_number(ON t); only_in_first|");
  BOOST_TEST(Loader().answer(listed) == "");
}

BOOST_AUTO_TEST_CASE(what_is_no_plugin_is_refused_by_name) {
  const std::string whole = contents_of(built_plugin("test_first_build"));
  const std::map<std::string, std::string> causes{
      {folder.path() / "absent.so", "no such file"},
      {folder.path(), "it is a folder"},
      {folder.write("empty.so", ""), "too short"},
      {folder.write("text.so", std::string(999, 'x')), "ELF"},
      {folder.write("half.so", whole.substr(0, 1'000)), "cut short"},
      {built_plugin("test_no_entry"), "not a Weft plugin"},
      {built_plugin("test_other_abi"), "ABI version 99"},
      {built_plugin("test_name_twice"), "duplicate function name BUILD_NUMBER"},
      {built_plugin("test_bundled_name"), "sessionize is a duplicate"}};
  for (const auto& [path, cause] : causes) {
    const std::string message = failure("LOAD '" + path + "'");
    CHECK_CONTAINS(message, "cannot load the plugin " + path);
    CHECK_CONTAINS(message, cause);
  }
  CHECK_CONTAINS(failure("SELECT * FROM build_number(ON t)"), "unknown function");
}

BOOST_AUTO_TEST_CASE(a_name_that_another_plugin_has_is_refused_with_both_paths) {
  const std::string message =
      failure(load_plugin("test_first_build") + load_plugin("test_second_build"));
  CHECK_CONTAINS(message, built_plugin("test_first_build"));
  CHECK_CONTAINS(message, built_plugin("test_second_build"));
  BOOST_TEST(answer("SELECT * FROM build_number(ON t)") == "1|2");
}

BOOST_AUTO_TEST_CASE(each_fault_of_a_function_names_its_plugin_and_the_session_goes_on) {
  const std::map<std::string, std::string> causes{
      {"refuse", "not today"},
      {"never complete", "did not complete its contract"},
      {"no output", "has no output column"},
      {"wrong layout", "a DATE is not laid out as"},
      {"unknown combiner", "nobody"},
      {"throw", "at the key 'b', failed: three is too many"},
      {"throw a number", "not a std::exception"},
      {"throw in drain", "in group 0, failed: nothing left"},
      {"too few values", "a row has 2 values"},
      {"unfinished row", "a row has 5 values"},
      {"text for a number", "text does not fit the declared schema, at column id"},
      {"wide integer", "does not fit the declared schema, at column id"},
      {"broken text", "do not fit its declared schema"},
      {"time past midnight", "do not fit its declared schema"},
      {"break promise", "it promised"}};
  for (const Options& options : {Options{.threads = 2}, {.workers = 2}}) {
    Loader db(options);
    db.session().run(load_plugin("test_faults"));
    for (const auto& [how, cause] : causes) {
      const std::string message = db.failure(misbehaving(how));
      CHECK_CONTAINS(message, "of the plugin " + built_plugin("test_faults"));
      CHECK_CONTAINS(message, cause);
      BOOST_TEST(db.answer(misbehaving("well")) == "2||00:00:00|2; 3||00:00:00|3");
    }
    CHECK_CONTAINS(db.failure(misbehaving("throw")), "function misbehave");
  }
}

BOOST_AUTO_TEST_CASE(an_instance_must_agree_to_the_contract_that_was_planned) {
  CHECK_CONTAINS(failure(load_plugin("test_faults") + misbehaving("waver")),
                 "libtest_faults.so changed its contract");
}

BOOST_AUTO_TEST_CASE(the_host_checks_the_rows_of_a_plugin_that_has_no_sdk) {
  session().run(load_plugin("test_first_build"));
  const std::map<std::string, std::string> causes{
      {"no_column", "the column build is missing"},      {"extra_column", "too many columns"},
      {"short_column", "does not have 1 value"},         {"stray_row", "that it was not given"},
      {"no_cursor", "a cursor or the keys are missing"}, {"silent", "gave no reason"}};
  for (const auto& [clause, cause] : causes) {
    const std::string message = failure("SELECT * FROM build_number(ON t " + clause + "())");
    CHECK_CONTAINS(message, built_plugin("test_first_build"));
    CHECK_CONTAINS(message, cause);
  }
}

BOOST_AUTO_TEST_CASE(the_row_count_example_agrees_with_group_by) {
  session().run(load_plugin("row_count"));
  model::for_seeds(2, [&](model::Random& random) {
    start("HASH(2)");
    load("t",
         model::Table(6'000)
             .add("a", types::float64, [&](size_t) { return random.value(types::float64); })
             .add("b", types::string, [&](size_t) { return random.value(types::string); }),
         "PARTITIONED BY id");
    check_in_any_order("SELECT * FROM row_count(ON t PARTITION BY a, b)",
                       query("SELECT a, b, count(*) FROM t GROUP BY a, b"));
  });
}

BOOST_AUTO_TEST_CASE(the_cancel_ratio_example_agrees_with_sql) {
  session().run(load_plugin("cancel_ratio_plugin"));
  model::for_seeds(4, [&](model::Random& random) {
    const auto among = [&](int least, int greatest) {
      return [=, &random](size_t) {
        return random.or_null(model::integer(random.between(least, greatest)));
      };
    };
    // Times crowd around the open and the close, in steps that often meet the 500 ms exactly.
    const auto events = [&] {
      return model::Table(1'500)
          .add("TradeDate", types::date, among(20'000, 20'001))
          .add("SecurityID", types::symbol,
               [&](size_t) { return model::text(random.pick({"A", "B", "C"})); })
          .add("TradeTime", types::time(3), [&](size_t) {
            return random.or_null(model::integer(random.pick({34'200'000, 53'820'000}) +
                                                 125 * random.between(-8, 8)));
          });
    };
    start("VALUE");
    load("orders",
         events()
             .add("OrderNO", types::int64, among(1, 9))
             .add("OrderQty", types::int32, among(1, 99)),
         "PARTITIONED BY TradeDate SORTED BY (SecurityID, TradeTime)", random.pick({1, 2}));
    load("trades",
         events()
             .add("OfferApplSeqNum", types::int64, among(1, 9))
             .add("TradePrice", types::float64,
                  [&](size_t) { return random.or_null(model::real(random.pick({0.0, 9.5}))); }),
         "PARTITIONED BY TradeDate");
    const model::Rows expected = query(R"(
        WITH marked AS (
            SELECT o.id, o.TradeDate, o.SecurityID, o.OrderQty,
                   max(iif(t.TradePrice = 0 AND t.TradeTime BETWEEN o.TradeTime AND '14:57:00'
                           AND t.TradeTime - o.TradeTime < INTERVAL '500 ms', 1, 0)) AS cancelled
            FROM orders o LEFT JOIN trades t
              ON coalesce(o.TradeDate, '2000-01-01') = coalesce(t.TradeDate, '2000-01-01')
             AND o.SecurityID = t.SecurityID AND o.OrderNO = t.OfferApplSeqNum
            WHERE o.TradeTime BETWEEN '09:30:00' AND '14:57:00' AND o.OrderQty IS NOT NULL
            GROUP BY o.id, o.TradeDate, o.SecurityID, o.OrderQty)
        SELECT TradeDate, SecurityID, sum(cancelled * OrderQty) / sum(OrderQty)
        FROM marked GROUP BY TradeDate, SecurityID)");
    BOOST_TEST(expected.size() == 9);
    check_in_any_order("SELECT * FROM cancel_ratio(ON orders ON trades)", expected);
    check_in_any_order(
        "SELECT * FROM mr(multiTableRepartitionDS([(SELECT * FROM orders), (SELECT * FROM "
        "trades)]),"
        " cancel_ratio(within_ms => 500))",
        expected);
  });
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace weft::test
