#include <algorithm>
#include <set>

#include <boost/test/unit_test.hpp>
#include <fmt/format.h>
#include <weft/profile.hpp>

#include "dataflow/plan/timeline.hpp"
#include "tests/actors/shuffle_fixture.hpp"
#include "tests/support/server.hpp"

namespace weft::test {
namespace {

using Time = Profile::Time;

constexpr std::string_view tables = R"(
    CREATE DATABASE d PARTITIONED BY VALUE, RANGE(0, 10, 20);
    CREATE TABLE d.t (day DATE, k INT, s STRING, i LONG) PARTITIONED BY (day, k);
    USE d;
    INSERT INTO t SELECT iif(i % 4 = 0, NULL, DATE '2024-01-02'), i % 20,
                         iif(i % 10 = 0, 'O''Neil', 'b'), i FROM range(100000) r(i);
    CREATE FUNCTION total(a TABLE) AS SELECT sum(i) AS n FROM a;)";

/// A session with those tables, and the profiles of what it runs next.
struct Profiled {
  explicit Profiled(Session opened = Session::open()) : session(std::move(opened)) {
    session.run(tables);
    session.on_profile([this](const Profile& profile) { profiles.push_back(profile); });
  }

  const Profile& of(const std::string& script) {
    profiles.clear();
    rows_of(session, script);
    BOOST_REQUIRE(!profiles.empty());
    return profiles.back();
  }

  /// Each slow group of the last stage, and its rows.
  std::string groups_of(const std::string& script) {
    std::set<std::string> groups;
    for (const Profile::Group& group : of(script).stages.back().slowest)
      groups.insert(fmt::format("{}: {}; ", group.key, group.rows_in));
    std::string text;
    for (const std::string& group : groups) text += group;
    return text;
  }

  Session session;
  std::vector<Profile> profiles;
};

template <class Check>
void for_each_way_in(const Check& check) {
  check(Session::open({.threads = 1}));
  check(Session::open({.threads = 1, .workers = 2}));
  const ServerProcess server({"--workers", "1", "--threads", "1"});
  check(server.connect());
}

}  // namespace

BOOST_AUTO_TEST_SUITE(profile_test)

BOOST_AUTO_TEST_CASE(a_shuffle_is_measured_alike_by_each_way_in) {
  for_each_way_in([](Session session) {
    Profiled run(std::move(session));
    const std::string query = "FROM mr(repartitionDS((SELECT s, i FROM t), 's'), total)";
    const Profile profile = run.of("\n" + query);
    BOOST_TEST(profile.statement == query);
    BOOST_TEST(profile.line == 2U);
    BOOST_REQUIRE(profile.stages.size() == 2U);
    const Profile::Stage& sender = profile.stages[0];
    BOOST_TEST(sender.groups == 4U);
    BOOST_TEST(sender.rows_out == 100'000U);
    BOOST_TEST(sender.moved_bytes >= 100'000U);
    BOOST_TEST(profile.stages[1].reads == std::vector<uint32_t>{0});
    std::vector<uint64_t> tasks(2);
    for (const Profile::Runner& runner : profile.runners) {
      for (Time free{}; const Profile::Span& span : runner.spans) {
        BOOST_TEST((span.is_done && free <= span.began && span.began < span.ended));
        BOOST_TEST((std::exchange(free, span.ended) <= profile.elapsed));
        tasks[span.stage] += span.tasks;
      }
    }
    for (const Profile::Stage& stage : profile.stages) {
      BOOST_TEST(stage.tasks == tasks[stage.number - 1]);
      BOOST_TEST(std::ranges::is_sorted(stage.spread, std::greater{}));
      BOOST_TEST((Time(0) < stage.slowest[0].busy && stage.slowest[0].busy <= stage.busy));
    }

    const std::string plan = answer(run.session, "EXPLAIN ANALYZE " + query);
    for (const char* part : {"stage 1 on mappers: 4 groups", "= rows: 100,000 in, 100,000 out",
                             "= rows: 100,000 in, 2 out", "spilled: 0 B",
                             "total: ", "s = 'O''Neil' (rows: 10,000 in, 1 out)"})
      CHECK_CONTAINS(plan, part);
  });
}

BOOST_FIXTURE_TEST_CASE(keys_are_as_users_write_them, Profiled) {
  BOOST_TEST(groups_of("FROM mr(sqlDS((FROM t)), total)") ==
             "day = '2024-01-02', 0 <= k < 10: 35000; day = '2024-01-02', 10 <= k < 20: 40000; "
             "day IS NULL, 0 <= k < 10: 15000; day IS NULL, 10 <= k < 20: 10000; ");
  BOOST_TEST(groups_of("FROM mr(repartitionDS((FROM t), 'day'), total)") ==
             "day = '2024-01-02': 75000; day IS NULL: 25000; ");
  BOOST_TEST(groups_of("FROM mr(multiTableRepartitionDS([(FROM t)], 'k', VALUE, [7, 3], "
                       "unmatched => 'group'), total)") ==
             "k = 3: 5000; k = 7: 5000; k unmatched: 90000; ");
  BOOST_TEST(groups_of("FROM mr(repartitionDS((FROM t), 'i', HASH, 1), total)") ==
             "i in bucket 0 of HASH(1): 100000; ");
  BOOST_TEST(groups_of("CREATE DATABASE e PARTITIONED BY LIST((1, 2), (3));"
                       "CREATE TABLE e.u (n INT) PARTITIONED BY n;"
                       "INSERT INTO e.u SELECT k + 1 FROM t WHERE k < 3") ==
             "n = 3: 5000; n IN (1, 2): 10000; ");
}

BOOST_FIXTURE_TEST_CASE(a_group_that_is_split_counts_once, Profiled) {
  session.run("CREATE TABLE main.big SORTED BY i AS FROM range(1000000) r(i)");
  const Profile::Stage stage = of("SELECT i, count(*) FROM main.big GROUP BY i").stages[0];
  BOOST_REQUIRE(stage.groups == 1U);
  BOOST_TEST(stage.slowest[0].parts > 1U);
  BOOST_TEST(stage.rows_in == 1'000'000U);
  BOOST_TEST(stage.rows_out == 1'000'000U);
}

BOOST_FIXTURE_TEST_CASE(explain_analyze_carries_out_writes, Profiled) {
  const TemporaryFolder folder;
  session.set("file", (folder.path() / "t.csv").string());
  const auto check = [&](const std::string& statement, const char* part) {
    CHECK_CONTAINS(answer(session, "EXPLAIN ANALYZE " + statement), part);
  };
  check("CREATE TABLE u AS FROM t WHERE i < 10", " 10 out");
  check("INSERT INTO u FROM t WHERE i = 50", "write segments of d.u");
  check("UPDATE u SET i = 0 WHERE i = 50", "apply the changes");
  check("DELETE FROM u WHERE i = 9", "apply the changes");
  check("COPY u TO $file", "10 in, 10 out");
  check("COPY u FROM $file", "rows: about ");
  check("CREATE IMDC c AS FROM u", "fill the IMDC c");
  BOOST_TEST(answer(session, "SELECT count(*), sum(i) FROM c") == "20|72");
  check("FROM sessionize(ON t PARTITION BY s ORDER BY i TIMECOLUMN('i') TIMEOUT(1))",
        "100,000 in, 100,000 out");
  CHECK_CONTAINS(failure_of(session, "EXPLAIN ANALYZE DROP TABLE u"), "EXPLAIN takes");
}

BOOST_FIXTURE_TEST_CASE(a_write_to_a_stream_is_profiled_and_not_explained, Profiled) {
  session.run("define stream events (i long)");
  const std::string write = "INSERT INTO events SELECT i FROM t";
  CHECK_CONTAINS(failure_of(session, "EXPLAIN ANALYZE " + write), "events is one");
  BOOST_TEST(of(write).stages.back().rows_out == 100'000U);
}

BOOST_FIXTURE_TEST_CASE(the_rounds_of_imr_are_runs_of_one_job, Profiled) {
  session.run(R"(
      CREATE FUNCTION step(a TABLE, state TABLE) AS SELECT count(*) AS n FROM a;
      CREATE FUNCTION next(state TABLE, r TABLE) AS
          SELECT n + (SELECT sum(n) FROM r) AS n FROM state)");
  const auto loop = [](int rounds) {
    return fmt::format("FROM imr(sqlDS((FROM t)), (SELECT 0::LONG AS n), step, unionAll, next, {})",
                       rounds);
  };
  const size_t stages = of(loop(2)).stages.size();
  BOOST_TEST(of(loop(120)).stages.size() == stages);
  const std::string plan = answer(session, "EXPLAIN ANALYZE " + loop(120));
  CHECK_CONTAINS(plan, ", run 120 times");
  CHECK_CONTAINS(plan, "day IS NULL, 0 <= k < 10");
}

BOOST_FIXTURE_TEST_CASE(a_failed_statement_has_a_profile_and_one_with_no_job_has_none, Profiled) {
  CHECK_CONTAINS(failure_of(session, "LET a = 1; SELECT s::INT FROM t"), "cannot");
  BOOST_REQUIRE(profiles.size() == 1U);
  CHECK_CONTAINS(profiles[0].failure, "cannot");
  BOOST_TEST(!profiles[0].runners.at(0).spans.at(0).is_done);
}

BOOST_FIXTURE_TEST_CASE(tasks_that_run_again_after_a_loss_count_once, Shuffle) {
  lose_a_worker_throughout("EXPLAIN ANALYZE " + union_job, [](const Cluster& cluster) {
    std::string plan;
    for (const std::string& line : cluster.rows) plan += line;
    CHECK_CONTAINS(plan, "= rows: 1,000 in, 1,000 out");
    CHECK_CONTAINS(plan, "= rows: 1,000 in, 200 out");
  });
}

BOOST_AUTO_TEST_CASE(a_timeline_of_many_tasks_keeps_its_size_and_its_count) {
  plan::Timeline timeline;
  constexpr uint64_t tasks = 100'000;
  for (uint64_t task = 0; task < tasks; ++task) {
    timeline.add({1, Role::MAPPER, task % 3},
                 {task < tasks / 2 ? 0U : 1U, 1, Time(task * 10), Time(task * 10 + 25), true});
  }
  size_t spans = 0;
  uint64_t counted = 0;
  for (const Profile::Runner& runner : timeline.runners()) {
    spans += runner.spans.size();
    for (const Profile::Span& span : runner.spans) {
      counted += span.tasks;
      BOOST_REQUIRE(span.ended - span.began < Time(tasks / 10));
    }
  }
  BOOST_TEST(spans <= plan::Timeline::most_spans);
  BOOST_TEST(counted == tasks);
}

BOOST_AUTO_TEST_CASE(progress_starts_after_a_second_and_only_rises) {
  for_each_way_in([](Session session) {
    std::vector<Progress> told;
    session.on_progress([&](const Progress& progress) {
      told.push_back(progress);
      if (progress.share > told.front().share) session.cancel();
    });
    CHECK_CONTAINS(
        failure_of(session, "SELECT count(*) FROM range(20000000000) r(i) WHERE i % 7 = 9"),
        "cancelled");
    BOOST_REQUIRE(told.size() >= 2U);
    BOOST_TEST(told.front().elapsed.count() >= 1);
    BOOST_TEST(std::ranges::is_sorted(told, {}, &Progress::share));
    BOOST_TEST(told.back().share < 1);
  });
}

BOOST_AUTO_TEST_CASE(amounts_have_three_digits) {
  BOOST_TEST(readable_time(Time(999)) == "999 ns");
  BOOST_TEST(readable_time(Time(999'600)) == "1.00 ms");
  BOOST_TEST(readable_time(std::chrono::hours(1)) == "3600 s");
  BOOST_TEST(readable_bytes(0) == "0 B");
  BOOST_TEST(readable_bytes(40'000'000) == "38.1 MiB");
  BOOST_TEST(readable_count(1'234'567) == "1,234,567");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace weft::test
