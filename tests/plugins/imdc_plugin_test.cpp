#include <algorithm>
#include <array>

#include <boost/test/unit_test.hpp>

#include "tests/plugins/built_plugins.hpp"

namespace weft::test {
namespace {

const std::array<Options, 2> layouts{Options{.threads = 1}, Options{.threads = 1, .workers = 2}};

struct Keepers {
  explicit Keepers(const Options& options) : session(Session::open(options)) {
    session.set("log", folder.write("log", ""));
    session.run(load_plugin("test_keepers") + R"(
        CREATE DATABASE d PARTITIONED BY VALUE; USE d;
        CREATE TABLE a (day INT, v LONG) PARTITIONED BY day;
        INSERT INTO a VALUES (1, 1), (2, 2), (3, 4))");
  }

  std::string operator()(const std::string& script) { return answer(session, script); }
  std::string failure(const std::string& script) { return failure_of(session, script); }

  /// The sum of what `logged` gives, and then the letters of the methods that ran.
  std::string logged(const std::string& clauses, const std::string& inputs = "a") {
    const std::string log = folder.write("log", "");
    const std::string sum =
        answer(session, "SELECT sum(v) FROM logged(ON " + inputs + " LOG($log) " + clauses + ')');
    std::string letters = contents_of(log);
    std::ranges::sort(letters);
    return sum + letters;
  }

  TemporaryFolder folder;
  Session session;
};

}  // namespace

BOOST_AUTO_TEST_SUITE(imdc_plugin_test)

BOOST_AUTO_TEST_CASE(a_hit_calls_no_method_that_produces_data) {
  for (const Options& options : layouts) {
    Keepers db(options);
    BOOST_TEST(db.logged("SESSION(1)") == "7dddrrr");
    BOOST_TEST(db.logged("SESSION(1)") == "7");
    const std::string keyed = "a PARTITION BY day";
    BOOST_TEST(db.logged("SESSION(1)", keyed) == "7dddppp");
    BOOST_TEST(db.logged("SESSION(1)", keyed) == "7");
    const std::string two = "a AS x PARTITION BY day ON a AS y PARTITION BY day";
    BOOST_TEST(db.logged("SESSION(1)", two) == "7dddmmm");
    BOOST_TEST(db.logged("SESSION(1)", two) == "7");
    BOOST_TEST(db("SELECT scope, hits FROM system.imdcs") == "session|3");
  }
}

BOOST_AUTO_TEST_CASE(the_refresh_rule_decides_what_a_write_makes_run) {
  for (const Options& options : layouts) {
    Keepers db(options);
    BOOST_TEST(db.logged("SESSION(1) REFRESH('stale')") == "7dddrrr");
    db("INSERT INTO a VALUES (4, 8)");
    BOOST_TEST(db.logged("SESSION(1) REFRESH('never')") == "7");
    BOOST_TEST(db.logged("SESSION(1) REFRESH('stale')") == "15dr");
    for (int turn = 0; turn < 2; ++turn)
      BOOST_TEST(db.logged("SESSION(1) REFRESH('always')") == "15ddddrrrr");
  }
}

BOOST_AUTO_TEST_CASE(an_imdc_ends_with_its_statement_unless_the_contract_asks_for_more) {
  for (const Options& options : layouts) {
    Keepers db(options);
    for (int turn = 0; turn < 2; ++turn) BOOST_TEST(db.logged("REFRESH('never')") == "7dddrrr");
    BOOST_TEST(db("SELECT name FROM system.imdcs") == "");
    const std::string log = db.folder.write("log", "");
    BOOST_TEST(db("SELECT sum(x.v * y.v) FROM logged(ON a LOG($log)) x "
                  "CROSS JOIN logged(ON a LOG($log)) y") == "49");
    BOOST_TEST(contents_of(log).size() == 6);
  }
}

BOOST_AUTO_TEST_CASE(a_volatile_function_runs_at_each_use_and_so_does_what_is_built_on_it) {
  for (const Options& options : layouts) {
    Keepers db(options);
    for (int turn = 0; turn < 2; ++turn)
      BOOST_TEST(db.logged("SESSION(1) VOLATILE(1)") == "7dddrrr");
    BOOST_TEST(db("CREATE IMDC above AS SELECT -v AS v FROM c; SELECT * FROM above") ==
               "-1; -2; -4");
    BOOST_TEST(db("SELECT groups_computed FROM system.imdcs ORDER BY name") == "6; 12");
  }
}

BOOST_AUTO_TEST_CASE(another_build_of_a_plugin_is_computed_again_and_the_same_one_is_not) {
  for (const Options& options : layouts) {
    Keepers db(options);
    const auto install = [&](const std::string& target) {
      std::filesystem::remove(db.folder.path() / "libp.so");
      db("LOAD '" + db.folder.write("libp.so", contents_of(built_plugin(target))) + '\'');
    };
    install("test_first_build");
    db("CREATE IMDC c AS SELECT * FROM build_number(ON (SELECT 1 AS v))");
    install("test_first_build");
    BOOST_TEST(db("SELECT * FROM c") == "1|1");
    BOOST_TEST(db("SELECT groups_computed FROM system.imdcs") == "1");
    install("test_second_build");
    BOOST_TEST(db("SELECT * FROM c") == "2|1");
  }
}

BOOST_AUTO_TEST_CASE(a_contract_sees_the_columns_of_an_imdc_or_that_it_is_absent) {
  for (const Options& options : layouts) {
    Keepers db(options);
    const std::string call = "SELECT * FROM columns_of_c(ON (SELECT 1 AS v))";
    BOOST_TEST(db(call) == "absent");
    BOOST_TEST(db("CREATE IMDC above AS " + call + "; SELECT * FROM above") == "absent");
    BOOST_TEST(db("CREATE IMDC c AS SELECT * FROM a;" + call) == "day:INT v:LONG ");
    BOOST_TEST(db("SELECT * FROM above") == "day:INT v:LONG ");
    BOOST_TEST(db("DROP IMDC c;" + call) == "absent");
  }
}

BOOST_AUTO_TEST_CASE(an_imdc_input_is_seen_whole_and_fresh) {
  for (const Options& options : layouts) {
    Keepers db(options);
    const std::string call = "SELECT * FROM plus_c(ON a)";
    CHECK_CONTAINS(db.failure(call), "reads the unknown IMDC c");
    BOOST_TEST(db("CREATE IMDC c AS SELECT v FROM a;" + call) == "8; 9; 11");
    db("CREATE IMDC above AS " + call);
    BOOST_TEST(db("INSERT INTO a VALUES (4, 8); SELECT * FROM above") == "16; 17; 19; 23");
  }
}

BOOST_AUTO_TEST_CASE(a_method_creates_fills_reads_and_removes_a_collection) {
  for (const Options& options : layouts) {
    Keepers db(options);
    for (const std::string how : {"for the statement", "remove"}) {
      BOOST_TEST(db("SELECT * FROM squares(ON a HOW('" + how + "'))") == "1; 4; 16");
      BOOST_TEST(db("SELECT name FROM system.imdcs") == "");
    }
    const std::string keep = "SELECT * FROM squares(ON a HOW('keep'));";
    BOOST_TEST(db(keep + "CREATE IMDC above AS SELECT sum(v) AS v FROM c; SELECT * FROM c") ==
               "1; 4; 16");
    BOOST_TEST(db("INSERT INTO a VALUES (2, 3); SELECT * FROM above") == "21");
    BOOST_TEST(db(keep + "SELECT * FROM c") == "1; 4; 9; 16");
    BOOST_TEST(db("SELECT * FROM above") == "30");
    BOOST_TEST(db("SELECT * FROM squares(ON a HOW('only remove'));"
                  "SELECT name FROM system.imdcs") == "above");
  }
}

BOOST_AUTO_TEST_CASE(misuse_of_a_collection_fails_the_statement_and_keeps_the_old_one) {
  for (const Options& options : layouts) {
    Keepers db(options);
    db("SELECT * FROM squares(ON a HOW('keep')); INSERT INTO a VALUES (4, 8)");
    for (const auto& [how, cause] : std::vector<std::pair<std::string, std::string>>{
             {"create twice", "creates the IMDC c twice"},
             {"bad size", "-2 is no memory size"},
             {"read when removed", "has not created, or has removed"},
             {"wrong type", "is of another type"},
             {"append when finalised", "which is finalised"}}) {
      CHECK_CONTAINS(db.failure("SELECT * FROM squares(ON a HOW('" + how + "'))"), cause);
      BOOST_TEST(db("SELECT * FROM c") == "1; 4; 16");
    }
  }
}

BOOST_AUTO_TEST_CASE(the_example_keeps_its_first_input_for_the_session) {
  for (const Options& options : layouts) {
    Keepers db(options);
    const std::string call = "SELECT v FROM my_sqlmr(ON a IMDC_name('m') imdcInMemSizeInMB(0))";
    BOOST_TEST(db(load_plugin("my_sqlmr") + call) == "1; 2; 4");
    BOOST_TEST(db("INSERT INTO a VALUES (4, 8);" + call) == "1; 2; 4");
    BOOST_TEST(db("SELECT hits, memory_bytes, spilled_bytes > 0 FROM system.imdcs") == "1|0|true");
    CHECK_CONTAINS(db.failure("SELECT * FROM my_sqlmr(ON (SELECT v FROM a) IMDC_name('m'))"),
                   "another schema");
    BOOST_TEST(db("DROP IMDC m;" + call) == "1; 2; 4; 8");
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace weft::test
