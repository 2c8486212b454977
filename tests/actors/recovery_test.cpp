#include "tests/actors/shuffle_fixture.hpp"

namespace weft::test {
namespace {

using namespace std::chrono_literals;

const std::string plugin_job =
    "SELECT count(*) FROM sessionize(ON d.t PARTITION BY k ORDER BY i TIMECOLUMN('i') TIMEOUT(1))";

/// Starts the job on the one worker, and `losses` times replaces that as it is about to run a task
/// of the job's second stage, which is the one that calls any plugin.
void lose_workers_under(Cluster& cluster, const std::string& statement, uint32_t losses,
                        const std::optional<Error>& crash = {}) {
  std::optional<Crash> task;
  cluster.tamper = [&](const Envelope& envelope) {
    if (envelope->isRun() && envelope->getRun().getId().getStage() == 1 && !task) {
      const auto id = envelope->getRun().getId();
      task = {id.getJob(), id.getStage(), id.getTask(), id.getAttempt(),
              crash.value_or(Error(ErrorKind::internal, "unused"))};
    }
    return envelope;
  };
  cluster.start(statement);
  for (uint32_t worker = 1; worker <= losses; ++worker) {
    cluster.settle_until([&] { return task.has_value(); });
    BOOST_REQUIRE(task);
    cluster.lose(worker, crash ? task : std::nullopt);
    task.reset();
    cluster.join({worker + 1});
  }
  cluster.tamper = std::identity{};
  cluster.settle();
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(recovery_test, Shuffle)

BOOST_AUTO_TEST_CASE(a_loss_at_any_point_of_a_map_gives_the_same_rows) {
  Rows wanted;
  for (int i = 0; i < 1'000; ++i) wanted.push_back(std::to_string(i));
  lose_a_worker_throughout("SELECT i FROM mr(days, same)",
                           [&](Cluster& cluster) { check_rows(cluster, wanted); });
}

BOOST_AUTO_TEST_CASE(a_loss_at_any_point_of_a_fill_leaves_the_whole_imdc) {
  lose_a_worker_throughout("CREATE IMDC kept AS " + union_job, [&](Cluster& cluster) {
    cluster.run("SELECT n FROM kept");
    check_rows(cluster, totals);
  });
}

BOOST_AUTO_TEST_CASE(a_loss_while_an_imdc_is_read_neither_drops_nor_repeats_rows) {
  size_t planned_again = 0;
  const auto check = [&](Cluster& cluster) {
    check_rows(cluster, totals);
    planned_again += cluster.log.find("planned again") != std::string::npos;
  };
  lose_a_worker_throughout("SELECT n FROM kept", check, {"CREATE IMDC kept AS " + union_job});
  BOOST_TEST(planned_again > 5U);
}

BOOST_AUTO_TEST_CASE(rows_that_were_sent_are_skipped_when_the_imdc_is_filled_again) {
  size_t planned_again = 0;
  for (const uint32_t worker : {1, 2}) {
    Cluster& cluster = fresh_cluster(worker);
    cluster.run("CREATE IMDC kept AS " + union_job);
    cluster.start("SELECT n FROM kept");
    cluster.settle_until([&] { return !cluster.rows.empty(); });
    BOOST_REQUIRE(cluster.rows.size() < totals.size());
    cluster.lose(worker);
    cluster.settle();
    check_rows(cluster, totals);
    planned_again += cluster.log.find("planned again") != std::string::npos;
  }
  BOOST_TEST(planned_again > 0U);
}

BOOST_AUTO_TEST_CASE(a_loss_while_an_imdc_is_copied_stores_each_row_once) {
  const auto check = [&](Cluster& cluster) {
    cluster.run("SELECT n FROM flat");
    check_rows(cluster, totals);
    cluster.run("DROP TABLE flat");
  };
  lose_a_worker_throughout("INSERT INTO flat SELECT n FROM kept", check,
                           {"CREATE TABLE flat (n LONG)", "CREATE IMDC kept AS " + union_job});
}

BOOST_AUTO_TEST_CASE(a_loss_at_any_point_of_imr_gives_the_same_state) {
  // Each round multiplies the state by one more than the sum of the first eight numbers.
  lose_a_worker_throughout(
      "SELECT * FROM imr(sqlDS((SELECT i + 0 AS v FROM d.t WHERE day < 2)), (SELECT 1::LONG AS n), "
      "weighed, unionAll, added, 3)",
      [&](Cluster& cluster) { check_rows(cluster, {std::to_string(29 * 29 * 29)}); },
      {"CREATE FUNCTION weighed(t TABLE, s TABLE) AS SELECT sum(v * n) AS n FROM t CROSS JOIN s",
       "CREATE FUNCTION added(s TABLE, parts TABLE) AS "
       "SELECT sum(n) AS n FROM (SELECT n FROM s UNION ALL SELECT n FROM parts) u"});
}

BOOST_AUTO_TEST_CASE(a_snapshot_is_taken_again_only_by_the_statement_that_took_it) {
  const std::string snapshot =
      "SELECT sum(i) FROM imdc_adapter(ON d.t IMDC('snapshot') REFRESH('never'))";
  lose_a_worker_throughout(snapshot, [&](Cluster& cluster) { check_rows(cluster, {"499500"}); });

  Cluster& cluster = fresh_cluster(0, {{1}});
  cluster.run(snapshot);
  cluster.join({2});
  cluster.pause(1);
  cluster.run("SELECT sum(i) FROM snapshot");
  cluster.lose(1);
  cluster.settle();
  CHECK_CONTAINS(cluster.ending, "the IMDC snapshot was lost with its worker");
}

BOOST_AUTO_TEST_CASE(a_loss_spares_the_tasks_that_do_not_depend_on_it) {
  Cluster& cluster = fresh_cluster(0);
  size_t stops = 0;
  cluster.tamper = [&](const Envelope& envelope) {
    stops += envelope.to().node == 1 && (envelope->isAbort() || envelope->isTaskFailed());
    return envelope;
  };
  cluster.pause(1);
  cluster.run("SELECT sum(i) FROM mr(days, same)");
  cluster.lose(2);
  cluster.settle();
  cluster.unpause(1);
  cluster.settle();
  check_rows(cluster, {"499500"});
  BOOST_TEST(stops == 0U);
}

BOOST_AUTO_TEST_CASE(a_fetch_that_cannot_reach_its_holder_is_tried_again_for_a_while) {
  for (const bool heals : {true, false}) {
    Cluster& cluster = fresh_cluster(0);
    cluster.tamper = [](const Envelope& envelope) {
      if (!envelope->isPieces() || envelope.to().node == envelope.from().node ||
          envelope.to().role == Role::PLANNER)
        return envelope;
      return Envelope::build(
          envelope.from(), envelope.to(), envelope.job(), [&](wire::Envelope::Builder out) {
            out.initPieces().setTicket(envelope->getPieces().getTicket());
            write_error(out.getPieces().initError(), {ErrorKind::unavailable, "out of reach"});
          });
    };
    cluster.run(fold_job);
    BOOST_TEST(cluster.ending == "");
    if (heals) cluster.tamper = std::identity{};
    for (int second = 0; second < 20 && cluster.ending.empty(); ++second) cluster.pass(1s);
    if (heals) check_rows(cluster, folded);
    if (!heals) CHECK_CONTAINS(cluster.ending, "out of reach");
  }
}

BOOST_AUTO_TEST_CASE(with_no_worker_a_job_waits_and_then_fails) {
  Cluster& cluster = fresh_cluster(0, {}, 30s);
  BOOST_TEST(cluster.ending == "finished");
  cluster.run(fold_job);
  cluster.pass(29s);
  const Cluster::Outcome& states = cluster.start_for(2, "SELECT state FROM system.jobs");
  cluster.settle();
  BOOST_TEST(std::ranges::count(states.rows, "waiting") == 1);
  cluster.join({1});
  cluster.settle();
  check_rows(cluster, folded);

  cluster.start(fold_job);
  cluster.settle(10);
  cluster.lose(1);
  cluster.settle();
  cluster.pass(29s);
  BOOST_TEST(cluster.ending == "");
  cluster.pass(1s);
  CHECK_CONTAINS(cluster.ending, "no worker is left after a wait of 30 s: the test ended it");
  CHECK_CONTAINS(cluster.log, "failed: no worker is left");
}

BOOST_AUTO_TEST_CASE(a_plugin_that_ends_its_worker_gets_three_attempts) {
  const Error crash(ErrorKind::data, "sessionize crashed in group 0 with the signal SIGSEGV");
  for (const std::optional<Error>& record : {std::optional(crash), std::optional<Error>()}) {
    Cluster& twice = fresh_cluster(0, {{1}}, 30s);
    lose_workers_under(twice, plugin_job, 2, record);
    check_rows(twice, {"1000"});

    Cluster& thrice = fresh_cluster(0, {{1}}, 30s);
    lose_workers_under(thrice, plugin_job, 3, record);
    CHECK_CONTAINS(thrice.ending, record ? crash.cause()
                                         : "lost while they ran the function sessionize, in group");
  }
}

BOOST_AUTO_TEST_CASE(a_job_that_calls_no_plugin_outlasts_any_number_of_losses) {
  Cluster& cluster = fresh_cluster(0, {{1}}, 30s);
  lose_workers_under(cluster, fold_job, 5);
  check_rows(cluster, folded);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace weft::test
