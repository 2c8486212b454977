#pragma once

#include <boost/test/unit_test.hpp>

#include "tests/support/cluster.hpp"
#include "tests/support/samples.hpp"
#include "tests/support/sql.hpp"

namespace weft::test {

/// Rows stored by day and regrouped by another key, with enough of both for several tasks a stage.
struct Shuffle {
  Shuffle() {
    Session::open({.data = data.path()}).run(create_numbers(1'000) + R"(
        CREATE DATABASE d PARTITIONED BY VALUE;
        CREATE TABLE d.t (day LONG, k LONG, i LONG) PARTITIONED BY day;
        CREATE TABLE d.copy (n LONG) PARTITIONED BY n;
        INSERT INTO d.t SELECT i // 4, i % 200, i FROM numbers)");
    int64_t chain = 0;
    for (int64_t key = 0; key < 200; ++key) {
      const int64_t total = 5 * key + 2'000;
      totals.push_back(std::to_string(total));
      chain = (chain * 31 + total) % 1'000'003;
    }
    folded = {std::to_string(chain)};
  }

  Cluster& fresh_cluster(unsigned seed, const std::vector<WorkerInfo>& workers = {{1}, {2}},
                         std::chrono::nanoseconds worker_wait = {}) {
    cluster_.emplace(data.path(), seed, workers, worker_wait);
    cluster_->run("LET ds = repartitionDS((SELECT k, i FROM d.t), 'k')");
    // Plain SQL would read so few rows in one task.
    cluster_->run("LET days = sqlDS((SELECT i FROM d.t))");
    cluster_->run("CREATE FUNCTION same(t TABLE) AS FROM t");
    cluster_->run("CREATE FUNCTION total(t TABLE) AS SELECT sum(i) AS n FROM t");
    cluster_->run(
        "CREATE FUNCTION chain(a TABLE, b TABLE) AS SELECT (a.n * 31 + b.n) % 1000003 FROM a, b");
    return *cluster_;
  }

  /// Runs `statement` again and again, and loses a worker a little later each time.
  void lose_a_worker_throughout(const std::string& statement,
                                const std::function<void(Cluster&)>& check,
                                const std::vector<std::string>& preparation = {}) {
    for (unsigned deliveries = 0;; ++deliveries) {
      BOOST_TEST_INFO_SCOPE("a loss after " << deliveries << " deliveries");
      Cluster& cluster = fresh_cluster(deliveries);
      for (const std::string& each : preparation) cluster.run(each);
      cluster.start(statement);
      cluster.settle(deliveries);
      const bool had_ended = !cluster.ending.empty();
      cluster.lose(1 + deliveries % 2);
      cluster.settle();
      BOOST_REQUIRE_EQUAL(cluster.ending, "finished");
      check(cluster);
      if (!had_ended) continue;
      BOOST_TEST(deliveries > 10U);
      return;
    }
  }

  const std::string union_job = "SELECT * FROM mr(ds, total)";
  const std::string fold_job = "SELECT * FROM mr(ds, total, chain)";
  TemporaryFolder data;
  Rows totals;
  Rows folded;

 private:
  std::optional<Cluster> cluster_;
};

inline void check_rows(const Cluster& cluster, const Rows& wanted) {
  BOOST_TEST(cluster.ending == "finished");
  BOOST_TEST(cluster.rows == wanted, boost::test_tools::per_element());
}

}  // namespace weft::test
