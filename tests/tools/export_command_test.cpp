// COPY TO in real processes: limits, signals, lost workers, servers and S3.

#include <csignal>

#include <boost/test/unit_test.hpp>
#include <fmt/format.h>

#include "tests/support/export_folder.hpp"
#include "tests/support/fleet.hpp"
#include "tests/support/s3_server.hpp"

namespace weft::test {
namespace {

namespace fs = std::filesystem;

constexpr auto endless_rows = "(SELECT range FROM range(200000000000) WHERE range % 1000 = 0)";

/// Runs a script after a line of the shell's.
Outcome run_after(const std::string& shell, const std::string& script) {
  return Process(
             {"bash", "-c", shell + R"(; exec "$0" run -c "$1")", built_program("weft"), script})
      .wait();
}

void await_bytes(const fs::path& folder) {
  wait_until("the export has written something", [&] {
    for (const auto& entry : fs::recursive_directory_iterator(folder)) {
      if (entry.is_regular_file() && entry.file_size() > 1'000) return true;
    }
    return false;
  });
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(export_command_test, ExportFolder)

BOOST_AUTO_TEST_CASE(twenty_thousand_keys_need_few_open_files) {
  const Outcome outcome = run_after(
      "ulimit -n 256", statement("(SELECT range % 20000 AS k, range AS v FROM range(60000))", "out",
                                 "FORMAT parquet, PARTITION_BY k"));
  BOOST_TEST(outcome.err == "");
  BOOST_TEST(answer(session, "SELECT count(DISTINCT k), count(*) FILTER (v % 20000 = k) FROM " +
                                 quoted("out")) == "20000|60000");
}

BOOST_AUTO_TEST_CASE(a_write_that_finds_no_room_says_so_and_leaves_nothing) {
  for (const std::string format : {"csv", "parquet", "arrow"}) {
    CHECK_CONTAINS(
        failure_of(session, "COPY (FROM range(9)) TO '/dev/full' (FORMAT " + format + ")"),
        "cannot write /dev/full: No space left on device");
    const Outcome outcome = run_after("trap '' XFSZ; ulimit -f 1000",
                                      statement("(FROM range(1000000))", "a." + format));
    CHECK_CONTAINS(outcome.err, "a." + format + ": File too large");
  }
  BOOST_TEST(names() == "");
}

BOOST_AUTO_TEST_CASE(a_cancelled_export_leaves_nothing_and_the_next_clears_up_after_a_killed_one) {
  for (const int signal : {SIGINT, SIGKILL}) {
    Process run(weft_run({"-c", statement(endless_rows, "a.csv")}));
    await_bytes(folder.path());
    CHECK_CONTAINS(failure("(SELECT 1)", "a.csv"), "another COPY is writing");
    run.signal(signal);
    BOOST_TEST(run.wait().status != 0);
    BOOST_TEST(names().empty() == (signal == SIGINT));
  }
  BOOST_TEST(!fs::exists(place("a.csv")));
  copy("(SELECT 1)", "a.csv");
  BOOST_TEST(names() == "a.csv");
}

BOOST_AUTO_TEST_CASE(a_lost_worker_changes_no_byte) {
  const std::string rows = "(SELECT range FROM range(400000000) WHERE range % 1000 = 0)";
  Fleet fleet(2, nullptr, {"--allow", folder.path()});
  Process run(fleet.run({"-c", statement(rows, "a.csv")}));
  await_bytes(folder.path());
  fleet.member(0).signal(SIGKILL);
  BOOST_TEST(run.wait().err == "");
  copy(rows, "b.csv");
  BOOST_TEST((contents_of(place("a.csv")) == contents_of(place("b.csv"))));
  BOOST_TEST(names() == "a.csv b.csv");
}

BOOST_AUTO_TEST_CASE(a_server_writes_only_where_it_is_allowed) {
  folder.write("open/in.csv", "n\n1\n");
  fs::create_symlink("../outside.csv", place("open/link.csv"));
  fs::create_directory_symlink("..", place("open/up"));
  const ServerProcess server({"--allow", place("open")});
  session = server.connect();
  for (const std::string file : {"a.csv", "open/../a.csv", "open/link.csv", "open/up/a.csv"})
    CHECK_CONTAINS(failure("(SELECT 1)", file), "is outside the folders that this server allows");
  CHECK_CONTAINS(failure("(SELECT 1 AS a, 2)", "open", "PARTITION_BY a, OVERWRITE"), "is outside");
  copy("(SELECT 1 AS a, 2 AS b)", "open/out/", "PARTITION_BY a");
  BOOST_TEST(contents_of(place("open/out/a=1/data_0.csv")) == "b\n2\n");
  BOOST_TEST(names() == "open");

  const ServerProcess wide({"--allow", fs::temp_directory_path()});
  session = wide.connect();
  for (const fs::path& path : {wide.keys() / "server.secret", wide.data() / "a.csv"})
    CHECK_CONTAINS(failure("(SELECT 1)", path), "is outside");
  CHECK_CONTAINS(
      failure("(SELECT 1 AS a, 2)", wide.keys().parent_path(), "PARTITION_BY a, OVERWRITE"),
      "holds a database or its keys");
}

BOOST_AUTO_TEST_CASE(an_object_on_s3_appears_whole_or_not_at_all) {
  const S3Server s3;
  const auto to = [&](const std::string& rows, const std::string& rest) {
    return failure_of(session, "COPY (" + rows + ") TO 's3://weft/out/" + rest);
  };
  BOOST_TEST(to("FROM range(3000000)", "a b.arrow'") == "no error");
  BOOST_TEST(answer(session, "SELECT sum(range) FROM 's3://weft/out/a b.arrow'") ==
             "4499998500000");
  CHECK_CONTAINS(
      to("SELECT range, iif(range = 2999999, 'x', '1')::INT FROM range(3000000)", "b.arrow'"),
      "cannot convert");
  CHECK_CONTAINS(to("SELECT 1 AS a, 2", "c' (PARTITION_BY a)"), "cannot be written to S3");
  BOOST_TEST(s3.objects("weft/out").size() == 1U);
}

BOOST_AUTO_TEST_CASE(the_example_pipes_a_result_into_polars) {
  const Outcome outcome =
      Process(
          {"bash", "-c",
           R"("$0" run examples/cancel_ratio.sql --format arrow | python examples/into_polars.py)",
           built_program("weft")})
          .wait();
  BOOST_TEST(outcome.out + outcome.err ==
             "TradeDate,cancelRatio\n2026-01-02,0.625\n2026-01-03,0.5\n");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace weft::test
