#include <unistd.h>

#include <array>
#include <csignal>
#include <fstream>
#include <future>
#include <optional>

#include <boost/test/unit_test.hpp>

#include "tests/support/process.hpp"

namespace weft::test {
namespace {

namespace fs = std::filesystem;

const std::array<Options, 2> layouts{Options{.threads = 1}, Options{.threads = 1, .workers = 3}};

const std::string three_days = R"(
    CREATE DATABASE d PARTITIONED BY VALUE; USE d;
    CREATE TABLE a (day INT, v LONG) PARTITIONED BY day;
    INSERT INTO a VALUES (1, 1), (2, 2), (3, 4);)";

/// Makes `big`, with each v below a million, in ten partitions.
const std::string million_rows = R"(
    CREATE TABLE big (day INT, v LONG) PARTITIONED BY day;
    INSERT INTO big WITH ten AS (SELECT * FROM (VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9)) t(i)),
        thousand AS (SELECT x.i * 100 + y.i * 10 + z.i AS i FROM ten x CROSS JOIN ten y CROSS JOIN ten z)
    SELECT x.i % 10, x.i * 1000 + y.i FROM thousand x CROSS JOIN thousand y;)";

struct Days {
  explicit Days(Options layout = layouts[0]) : options(std::move(layout)) {
    options.data = data.path();
    session = Session::open(options);
    session->run(three_days);
  }

  std::string operator()(const std::string& script) { return answer(*session, script); }
  std::string failure(const std::string& script) { return failure_of(*session, script); }

  std::vector<fs::path> segment_files() const {
    std::vector<fs::path> files;
    for (const auto& entry : fs::recursive_directory_iterator(data.path() / "segments")) {
      if (entry.is_regular_file()) files.push_back(entry.path());
    }
    return files;
  }

  TemporaryFolder data;
  Options options;
  std::optional<Session> session;
};

std::string adapted(const std::string& clauses, const std::string& input = "a") {
  return "SELECT v FROM imdc_adapter(ON " + input + " IMDC('c') " + clauses + ')';
}

}  // namespace

BOOST_AUTO_TEST_SUITE(imdc_test)

BOOST_AUTO_TEST_CASE(an_empty_result_is_kept_like_any_other) {
  for (const Options& options : layouts) {
    for (const std::string kind : {"", "PERSISTENT"}) {
      Days db(options);
      BOOST_TEST(db("CREATE " + kind + " IMDC c AS SELECT * FROM a WHERE v > 9;" +
                    "SELECT count(*), sum(v) FROM c") == "0|NULL");
      BOOST_TEST(db("SELECT row_count, hits FROM system.imdcs") == "0|1");
      BOOST_TEST(db("INSERT INTO a VALUES (2, 10); SELECT * FROM c") == "2|10");
    }
  }
}

BOOST_AUTO_TEST_CASE(replicated_input_reads_back_once) {
  Days db(layouts[1]);
  db("CREATE TABLE main.w (v LONG); INSERT INTO main.w VALUES (10), (20)");
  for (int turn = 0; turn < 2; ++turn) {
    BOOST_TEST(db("SELECT sum(a.v * x.v) FROM a CROSS JOIN (" + adapted("", "main.w") + ") x") ==
               "210");
    BOOST_TEST(db("SELECT * FROM c") == "10; 20");
    BOOST_TEST(db("SELECT id, sum(points) FROM kmeans_step(ON a ON imdc_adapter("
                  "ON (SELECT v AS id, v FROM main.w) IMDC('whole')) DIMENSION) GROUP BY id") ==
               "10|3");
    BOOST_TEST(db("SELECT * FROM whole") == "10|10; 20|20");
  }
}

BOOST_FIXTURE_TEST_CASE(a_filter_or_limit_of_the_reader_does_not_narrow_the_fill, Days) {
  BOOST_TEST(answer(*session, adapted("REFRESH('never')") + " WHERE day = 2 LIMIT 1") == "2");
  BOOST_TEST(answer(*session, "SELECT * FROM c") == "1|1; 2|2; 3|4");
}

BOOST_AUTO_TEST_CASE(ten_times_its_memory_size_gives_the_same_rows_and_stays_within_it) {
  for (const Options& options : layouts) {
    Days db(options);
    db(million_rows + "CREATE IMDC c MEMORY '1MB' AS SELECT * FROM big");
    for (int turn = 0; turn < 2; ++turn) {
      const std::string digest = "SELECT day, count(*), sum(v), sum(v * v % 1009) FROM ";
      BOOST_TEST(db(digest + "c GROUP BY day ORDER BY day") ==
                 db(digest + "big GROUP BY day ORDER BY day"));
      BOOST_TEST(db("SELECT memory_bytes <= 1048576, spilled_bytes > 7e6 FROM system.imdcs") ==
                 "true|true");
      db("INSERT INTO big SELECT day + 8, v FROM big WHERE day < 4");
    }
  }
}

BOOST_AUTO_TEST_CASE(a_hit_in_a_new_session_reads_no_byte_of_its_input) {
  for (const Options& options : layouts) {
    Days db(options);
    const std::vector<fs::path> inputs = db.segment_files();
    const std::string create = "USE d; CREATE PERSISTENT IMDC c AS SELECT -v AS v FROM a;";
    db(create);
    db.session.reset();
    for (const fs::path& file : inputs) {
      const std::string junk(fs::file_size(file), 'x');
      fs::remove(file);
      std::ofstream(file) << junk;
    }
    db.session = Session::open(db.options);
    BOOST_TEST(db(create + "SELECT * FROM c") == "-1; -2; -4");
    CHECK_CONTAINS(db.failure("SELECT v FROM a"), "damaged");
  }
}

BOOST_AUTO_TEST_CASE(explain_shows_a_hit_or_the_groups_to_compute_and_fills_nothing) {
  Days db;
  CHECK_CONTAINS(db("EXPLAIN CREATE IMDC c AS SELECT * FROM a"), "fill the IMDC c: 3 of 3 groups");
  CHECK_CONTAINS(db("EXPLAIN " + adapted("")), "fill the IMDC c: 3 of 3 groups");
  BOOST_TEST(db("SELECT name FROM system.imdcs") == "");
  const std::string hit = db("CREATE IMDC c AS SELECT * FROM a; EXPLAIN SELECT * FROM c");
  CHECK_CONTAINS(hit, "a hit on 3 groups");
  BOOST_TEST(hit.find("d.a") == std::string::npos);
  CHECK_CONTAINS(db("INSERT INTO a VALUES (4, 8); EXPLAIN SELECT * FROM c"), "1 of 4 groups");
  BOOST_TEST(db("SELECT row_count, hits, groups_computed FROM system.imdcs") == "3|0|3");
}

BOOST_AUTO_TEST_CASE(a_failed_fill_or_refresh_leaves_what_was_there) {
  for (const Options& options : layouts) {
    Days db(options);
    const std::string scaled =
        "(SELECT v * 1000000000000000000 // 1000000000000000000 AS v FROM a)";
    BOOST_TEST(db(adapted("", scaled)) == "1; 2; 4");
    db("INSERT INTO a VALUES (1, 3), (4, 10)");
    CHECK_CONTAINS(db.failure("SELECT * FROM c"), "overflow");
    CHECK_CONTAINS(db.failure("CREATE PERSISTENT IMDC other AS SELECT * FROM " + scaled),
                   "overflow");
    BOOST_TEST(db("SELECT name FROM system.imdcs") == "c");
    BOOST_TEST(db(adapted("REFRESH('never')", scaled)) == "1; 2; 4");
  }
}

BOOST_AUTO_TEST_CASE(a_cancelled_fill_leaves_the_old_rows_and_definition) {
  for (const Options& options : layouts) {
    Days db(options);
    db(million_rows + "CREATE PERSISTENT IMDC c AS SELECT v FROM a");
    const fs::path pending = db.data.path() / "pending";
    auto canceller = std::async(std::launch::async, [&] {
      wait_until("the fill begins", [&] { return !fs::is_empty(pending); });
      db.session->cancel();
    });
    CHECK_CONTAINS(db.failure("CREATE PERSISTENT IMDC c AS "
                              "SELECT x.v FROM big x CROSS JOIN big y WHERE x.v + y.v < 0"),
                   "cancelled");
    canceller.get();
    BOOST_TEST(db("SELECT * FROM c") == "1; 2; 4");
    BOOST_TEST(db("SELECT groups_computed FROM system.imdcs") == "3");
    BOOST_TEST(fs::is_empty(pending));
  }
}

BOOST_AUTO_TEST_CASE(pieces_lost_with_a_worker_are_computed_again_unless_never_refreshed) {
  Days db(layouts[1]);
  db(million_rows + "CREATE IMDC kept AS SELECT * FROM big;" + adapted("REFRESH('never')", "big") +
     " LIMIT 1");
  const std::vector<pid_t> workers = children_of(getpid());
  BOOST_REQUIRE(workers.size() == 3);
  for (const pid_t worker : {workers[0], workers[1]}) {
    kill(worker, SIGKILL);
    wait_until("the worker dies", [&] { return !is_running(worker); });
  }
  db("SELECT sum(v) FROM big");  // After a job on every worker, the session knows of the loss.
  BOOST_TEST(db("SELECT count(*), sum(v) FROM kept") == "1000000|499999500000");
  CHECK_CONTAINS(db.failure("SELECT sum(v) FROM c"), "lost with its worker");
}

BOOST_AUTO_TEST_CASE(a_mistake_is_named_and_changes_nothing) {
  Days db;
  db(adapted("REFRESH('never')"));
  for (const auto& [script, cause] : std::vector<std::pair<std::string, std::string>>{
           {"SELECT * FROM absent", "absent"},
           {"DROP IMDC absent", "unknown IMDC absent"},
           {"CREATE IMDC a AS SELECT 1", "a table named a already exists"},
           {adapted("REFRESH('never')", "(SELECT v FROM a)"), "its schema differs"},
           {adapted("REFRESH('sometimes')"), "sometimes"},
           {adapted("IMDCINMEMSIZEINMB(-2)"), "-2 is no memory size"},
           {"CREATE IMDC c MEMORY 'lots' AS SELECT 1", "MEMORY needs a size"},
           {"CREATE IMDC c MEMORY '-5MB' AS SELECT 1", "MEMORY needs a size"},
           {adapted("") + " UNION ALL " + adapted("", "(SELECT 9 AS v)"), "twice at once"}}) {
    CHECK_CONTAINS(db.failure(script), cause);
    BOOST_TEST(db("SELECT v FROM c") == "1; 2; 4");
  }
  BOOST_TEST(db("DROP IMDC c;" + adapted("") + " UNION ALL " + adapted("")) == "1; 2; 4; 1; 2; 4");
  BOOST_TEST(db("SELECT groups_computed FROM system.imdcs") == "3");
}

BOOST_AUTO_TEST_CASE(sources_over_a_shuffled_imdc_need_a_column) {
  Days db;
  db("CREATE IMDC c AS SELECT v % 2 AS odd, sum(v) AS v FROM a GROUP BY odd;"
     "CREATE FUNCTION total(t TABLE) AS SELECT sum(v) FROM t");
  CHECK_CONTAINS(db.failure("SELECT * FROM mr(sqlDS((SELECT * FROM c)), total)"),
                 "because of its IMDC c, whose groups are not stored partitions");
  BOOST_TEST(db("SELECT * FROM mr(repartitionDS((SELECT * FROM c), 'odd'), total)") == "6; 1");
}

BOOST_AUTO_TEST_CASE(sources_over_an_imdc_have_the_groups_that_its_table_would) {
  for (const std::string& fill :
       {std::string("CREATE IMDC c AS SELECT * FROM a"),
        std::string("CREATE PERSISTENT IMDC c AS SELECT * FROM a"), adapted("REFRESH('never')")}) {
    Days db;
    db(fill + "; CREATE FUNCTION total(t TABLE) AS SELECT sum(v) FROM t");
    const auto totals = [&](const std::string& condition) {
      return db("SELECT * FROM mr(sqlDS((SELECT * FROM c WHERE " + condition + ")), total)");
    };
    BOOST_TEST(totals("true") == "1; 2; 4");
    BOOST_TEST(totals("day = 2") == "2");
    BOOST_TEST(totals("day % 2 = 1 AND v > 1") == "NULL; 4");
    BOOST_TEST(db("SELECT sum(v) FROM c WHERE day > 1") == "6");
    BOOST_TEST(db("SELECT count(*) FROM c WHERE day > 3") == "0");
  }
}

BOOST_AUTO_TEST_CASE(two_sessions_that_fill_one_persistent_name_each_get_their_own_rows) {
  Days db;
  const auto fill = [&](const std::string& sign) {
    Session session = Session::open(db.options);
    std::string sums;
    for (int turn = 0; turn < 10; ++turn)
      sums += answer(session, "CREATE PERSISTENT IMDC c AS SELECT " + sign +
                                  "v AS v FROM d.a; SELECT sum(v) FROM c");
    return sums;
  };
  auto other = std::async(std::launch::async, fill, "-");
  BOOST_TEST(fill("") == "7777777777");
  BOOST_TEST(other.get() == "-7-7-7-7-7-7-7-7-7-7");
}

BOOST_AUTO_TEST_CASE(a_full_disk_fails_the_fill_and_leaves_the_old_rows) {
  Days db;
  const std::string create = "CREATE PERSISTENT IMDC c AS SELECT v FROM d.a;";
  db(million_rows + create);
  db.session.reset();
  for (const std::string kind : {"IMDC spilled MEMORY '1KB'", "PERSISTENT IMDC c"}) {
    const Outcome outcome = Process({"sh", "-c", R"(ulimit -f 1024 && exec "$@")", "sh",
                                     built_program("weft"), "run", "--data", db.data.path()},
                                    "CREATE " + kind + " AS SELECT * FROM d.big")
                                .wait();
    BOOST_TEST(outcome.status == 1);
    CHECK_CONTAINS(outcome.err, "File too large");
  }
  db.session = Session::open(db.options);
  BOOST_TEST(db(create + "SELECT * FROM c") == "1; 2; 4");
  BOOST_TEST(db("SELECT name, groups_computed FROM system.imdcs") == "c|0");
}

BOOST_AUTO_TEST_CASE(dropping_a_persistent_imdc_removes_its_files_and_no_others) {
  Days db;
  const size_t of_tables = db.segment_files().size();
  db("CREATE PERSISTENT IMDC c AS SELECT * FROM a");
  BOOST_TEST(db.segment_files().size() > of_tables);
  db("CREATE PERSISTENT IMDC c AS SELECT v FROM a; DROP IMDC c");
  BOOST_TEST(db.segment_files().size() == of_tables);
  db.session = Session::open(db.options);
  BOOST_TEST(db("SELECT name FROM system.imdcs") == "");
  BOOST_TEST(db("SELECT v FROM d.a") == "1; 2; 4");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace weft::test
