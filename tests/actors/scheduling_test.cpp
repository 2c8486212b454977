#include <fmt/format.h>

#include "tests/actors/shuffle_fixture.hpp"

namespace weft::test {
namespace {

using namespace std::chrono_literals;

/// Watches where the tasks of one stage go.
struct Placements {
  Placements(Cluster& cluster, uint32_t stage) {
    cluster.tamper = [this, stage](const Envelope& envelope) {
      if (envelope->isDone() && envelope->getDone().getId().getStage() == stage)
        --running[envelope.from().node];
      if (!envelope->isRun() || envelope->getRun().getId().getStage() != stage) return envelope;
      const uint32_t node = envelope.to().node;
      order.push_back(envelope->getRun().getId().getTask());
      node_of[order.back()] = node;
      most_at_once = std::max(most_at_once, ++running[node]);
      return envelope;
    };
  }

  std::vector<uint32_t> order;
  std::map<uint32_t, uint32_t> node_of;
  std::map<uint32_t, int> running;  ///< With an entry for each node that has had a task.
  int most_at_once = 0;
};

size_t count_files(const std::filesystem::path& folder) {
  return std::ranges::count_if(std::filesystem::recursive_directory_iterator(folder),
                               [](const auto& entry) { return entry.is_regular_file(); });
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(scheduling_test, Shuffle)

BOOST_AUTO_TEST_CASE(a_worker_may_join_at_any_point_and_replace_the_first) {
  for (unsigned deliveries = 0;; ++deliveries) {
    BOOST_TEST_INFO_SCOPE("a join after " << deliveries << " deliveries");
    Cluster& cluster = fresh_cluster(deliveries, {{1}});
    cluster.start(fold_job);
    cluster.settle(deliveries);
    if (!cluster.ending.empty()) break;
    cluster.join({2, 3});
    cluster.settle(deliveries + 5);
    if (deliveries % 2 == 0) cluster.lose(1);
    cluster.settle();
    check_rows(cluster, folded);
  }
}

BOOST_AUTO_TEST_CASE(a_worker_that_joins_takes_pending_tasks) {
  Cluster& cluster = fresh_cluster(0, {{1}});
  const Placements placed(cluster, 0);
  cluster.pause(1);
  cluster.run("SELECT sum(i) FROM mr(days, same)");
  BOOST_TEST(cluster.ending == "");
  cluster.join({2, 2});
  cluster.settle();
  BOOST_TEST(placed.running.contains(2));
  cluster.unpause(1);
  cluster.settle();
  check_rows(cluster, {"499500"});
}

BOOST_AUTO_TEST_CASE(a_group_moves_only_to_a_worker_that_joins_or_from_one_that_leaves) {
  Cluster& cluster = fresh_cluster(0, {{1, 4}, {2, 4}, {3, 4}});
  const auto placement = [&] {
    const Placements placed(cluster, 0);
    cluster.run("SELECT sum(i) FROM mr(days, same)");
    cluster.tamper = std::identity{};
    return placed.node_of;
  };
  const auto first = placement();
  BOOST_REQUIRE(first.size() > 2);
  BOOST_TEST((placement() == first));
  cluster.join({4, 4});
  for (const auto& [task, node] : placement()) BOOST_TEST((node == first.at(task) || node == 4));
  cluster.lose(4);
  cluster.lose(first.at(0));
  for (const auto& [task, node] : placement())
    BOOST_TEST((node == first.at(task) || first.at(task) == first.at(0)));
}

BOOST_AUTO_TEST_CASE(a_big_group_goes_first) {
  Session::open({.data = data.path()}).run(R"(
      CREATE TABLE d.skewed (day LONG) PARTITIONED BY day;
      INSERT INTO d.skewed SELECT i // 4 FROM numbers;
      INSERT INTO d.skewed SELECT 999 FROM numbers a, numbers b WHERE b.i < 300)");
  Cluster& cluster = fresh_cluster(0, {{1, 2}});
  cluster.run("CREATE FUNCTION size(t TABLE) AS SELECT count(day) FROM t");
  for (const char* statement : {"SELECT sum(day) FROM d.skewed",
                                "SELECT * FROM mr(sqlDS((SELECT * FROM d.skewed)), size)"}) {
    const Placements placed(cluster, 0);
    cluster.run(statement);
    BOOST_REQUIRE(placed.order.size() > 2);
    BOOST_TEST(placed.order.front() == placed.order.size() - 1);
    cluster.tamper = std::identity{};
  }
}

BOOST_AUTO_TEST_CASE(a_straggler_is_run_again_and_its_late_output_refused) {
  for (unsigned seed = 0; seed < 10; ++seed) {
    BOOST_TEST_INFO_SCOPE("seed " << seed);
    Cluster& cluster = fresh_cluster(seed);
    cluster.pause(2);
    cluster.pulls = false;
    cluster.run("SELECT i FROM mr(days, same)");
    cluster.pass(900ms);
    BOOST_TEST(cluster.log == "");
    cluster.pass(400ms);
    CHECK_CONTAINS(cluster.log, "starts 1 straggling task again");
    if (seed % 2 == 0) cluster.unpause(2);
    cluster.pulls = true;
    cluster.pull();
    cluster.settle();
    cluster.unpause(2);
    cluster.settle();
    Rows wanted;
    for (int i = 0; i < 1'000; ++i) wanted.push_back(std::to_string(i));
    check_rows(cluster, wanted);
    cluster.run(fold_job);
    check_rows(cluster, folded);
  }
}

BOOST_AUTO_TEST_CASE(a_write_ends_without_its_paused_attempt_which_adds_nothing) {
  Cluster& cluster = fresh_cluster(0);
  cluster.run("CREATE TABLE flat (i LONG)");
  cluster.pause(2);
  cluster.run("INSERT INTO flat SELECT i FROM d.t");
  BOOST_TEST(cluster.ending == "");
  cluster.pass(2s);
  BOOST_TEST(cluster.ending == "finished");
  cluster.unpause(2);
  cluster.run("SELECT sum(i) * 10000 + count(*) FROM flat");
  check_rows(cluster, {"4995001000"});
  const size_t files = count_files(data.path() / "segments");
  cluster.run("DROP TABLE flat");
  cluster.run("DROP TABLE d.t");
  cluster.run("DROP TABLE numbers");
  cluster.run("DROP TABLE IF EXISTS digits");
  BOOST_TEST(files > 0U);
  BOOST_TEST(count_files(data.path() / "segments") == 0U);
}

BOOST_AUTO_TEST_CASE(a_failed_statement_waits_only_briefly_for_a_paused_worker) {
  Cluster& cluster = fresh_cluster(0);
  cluster.pause(2);
  cluster.run("SELECT sum(i + 9223372036854775807) FROM d.t");
  cluster.pass(1s);
  CHECK_CONTAINS(cluster.ending, "overflow");
}

BOOST_AUTO_TEST_CASE(local_keeps_repartitioned_groups_on_the_coordinators_host) {
  const auto nodes_used = [&](const std::vector<WorkerInfo>& workers, const char* local) {
    Cluster& cluster = fresh_cluster(0, workers);
    const Placements placed(cluster, 1);
    cluster.run(fmt::format("SELECT * FROM mr(repartitionDS((SELECT k, i FROM d.t), 'k'{}), total)",
                            local));
    check_rows(cluster, totals);
    std::string nodes;
    for (const auto& [node, tasks] : placed.running) nodes += std::to_string(node);
    return nodes;
  };
  BOOST_TEST(nodes_used({{1, 1, false}, {2, 1, true}}, "") == "2");
  BOOST_TEST(nodes_used({{1, 1, false}, {2, 1, true}}, ", local => false") == "12");
  BOOST_TEST(nodes_used({{1, 1, false}, {2, 1, false}}, "") == "12");
}

BOOST_AUTO_TEST_CASE(a_job_that_is_not_parallel_runs_one_map_at_a_time_on_each_node) {
  for (const bool parallel : {true, false}) {
    Cluster& cluster = fresh_cluster(0, {{1, 4}, {2, 4}});
    const Placements placed(cluster, 1);
    cluster.run(fmt::format("SELECT * FROM mr(ds, total, parallel => {})", parallel));
    check_rows(cluster, totals);
    BOOST_TEST((placed.most_at_once > 1) == parallel);
  }
}

BOOST_AUTO_TEST_CASE(short_queries_pass_a_long_task_and_a_client_that_leaves_ends_it) {
  Cluster& cluster = fresh_cluster(0, {{1}});
  const Cluster::Outcome& endless = cluster.start_for(
      2, "SELECT max(a.i + b.i + c.i + d.i) FROM numbers a, numbers b, numbers c, numbers d");
  size_t steps = 0;
  cluster.settle_until([&] { return ++steps > 300; });
  std::vector<const Cluster::Outcome*> outcomes;
  for (uint64_t session = 3; session < 35; ++session)
    outcomes.push_back(
        &cluster.start_for(session, fmt::format("SELECT sum(i) + {} FROM d.t", session)));
  for (uint64_t session = 3; const Cluster::Outcome* outcome : outcomes) {
    cluster.settle_until([&] { return !outcome->ending.empty(); });
    BOOST_TEST(outcome->rows == Rows{std::to_string(499'500 + session++)},
               boost::test_tools::per_element());
  }
  BOOST_TEST(endless.ending == "");
  cluster.remove_client(2);
  cluster.settle();
  cluster.run("SELECT state FROM system.jobs WHERE session = 2");
  check_rows(cluster, {"cancelled"});
}

BOOST_AUTO_TEST_CASE(sessions_keep_their_own_imdcs_until_they_leave) {
  Cluster& cluster = fresh_cluster(0, {{1}});
  size_t held = 0;
  cluster.tamper = [&](const Envelope& envelope) {
    if (envelope->isHold()) held += envelope->getHold().getIds().size();
    if (envelope->isDrop()) held -= envelope->getDrop().size();
    return envelope;
  };
  cluster.run("CREATE IMDC kept AS SELECT 1");
  cluster.start_for(2, "CREATE IMDC kept AS SELECT 2");
  cluster.settle();
  BOOST_TEST(held == 2U);
  cluster.remove_client(2);
  cluster.settle();
  BOOST_TEST(held == 1U);
  cluster.run("SELECT * FROM kept");
  check_rows(cluster, {"1"});
}

BOOST_AUTO_TEST_CASE(the_system_tables_show_workers_and_jobs) {
  Cluster& cluster = fresh_cluster(0, {{1, 2, true, "here"}, {2, 3, false, "there"}});
  const auto check = [&](const std::string& query, const Rows& wanted) {
    cluster.run(query);
    check_rows(cluster, wanted);
  };
  cluster.start_for(2, "SELECT sum(i), 'secret' FROM range(1000000) r(i)");
  cluster.settle();
  check("SELECT host FROM system.workers WHERE threads = id + 1 AND local = (id = 1)",
        {"here", "there"});
  check("SELECT count(statement) FROM system.jobs WHERE session = 2", {"0"});
  check(
      "SELECT state FROM system.jobs, (SELECT sum(tasks_done) AS done FROM system.workers) w "
      "WHERE session = 2 AND tasks = done AND tasks_done = done AND done > 1 AND retries = 0",
      {"finished"});
  const std::string own = "SELECT statement FROM system.jobs WHERE state = 'running'";
  check(own, {own});

  cluster.pause(1);
  cluster.pause(2);
  cluster.start_for(2, "SELECT 1");
  cluster.settle();
  check("SELECT sum(tasks_running) FROM system.workers", {"1"});
  for (int i = 0; i < 100; ++i) cluster.run("USE d");
  check("SELECT count(*) FROM system.jobs", {"102"});
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace weft::test
