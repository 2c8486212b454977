#include <future>

#include <arrow/table.h>
#include <boost/test/unit_test.hpp>

#include "tests/support/process.hpp"
#include "tests/support/samples.hpp"

namespace weft::test {
namespace {

/// The error that `work` must throw.
Error error_from(const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& failure) {
    return failure;
  }
  return {ErrorKind::internal, "no error"};
}

struct Quotes {
  Quotes() {
    session.run(R"(CREATE DATABASE market PARTITIONED BY RANGE(0, 10, 20);
                   CREATE TABLE market.quotes (day INT, stock SYMBOL) PARTITIONED BY day)");
  }

  std::string refusal(std::string_view table, const std::vector<JsonColumn>& columns) {
    return error_from([&] { session.append(table, *arrow_batch(columns)); }).what();
  }

  Session session = Session::open();
  JsonColumn days{"day", arrow::int64(), "[15, 3, 4]"};
  JsonColumn stocks{"STOCK", arrow::utf8(), R"(["IBM", null, ""])"};
};

}  // namespace

BOOST_AUTO_TEST_SUITE(session_test)

BOOST_FIXTURE_TEST_CASE(append_matches_columns_by_name_and_converts_them, Quotes) {
  session.append("market.quotes", *arrow_batch({stocks, days}));
  BOOST_TEST(answer(session, "SELECT * FROM market.quotes") == "3|NULL; 4|; 15|IBM");
}

BOOST_FIXTURE_TEST_CASE(append_takes_only_the_rows_of_a_slice, Quotes) {
  session.append("market.quotes", *arrow_batch({days, stocks})->Slice(1, 1));
  session.append("market.quotes", *arrow_batch({days, stocks})->Slice(0, 0));
  BOOST_TEST(answer(session, "SELECT * FROM market.quotes") == "3|NULL");
}

BOOST_FIXTURE_TEST_CASE(a_refused_append_adds_no_rows, Quotes) {
  CHECK_CONTAINS(refusal("market.quotes", {{"day", arrow::int32(), "[1, 20, 2]"}, stocks}), "20");
  CHECK_CONTAINS(refusal("market.quotes", {{"day", arrow::int64(), "[1, 4294967297, 2]"}, stocks}),
                 "4294967297");
  CHECK_CONTAINS(refusal("market.quotes", {days}), "2 columns");
  CHECK_CONTAINS(refusal("market.quotes", {days, {"stok", stocks.type, stocks.values}}),
                 "did you mean stock?");
  CHECK_CONTAINS(refusal("market.quotes; SELECT 1", {days, stocks}), "syntax error");
  BOOST_TEST(answer(session, "SELECT count(*) FROM market.quotes") == "0");
}

BOOST_AUTO_TEST_CASE(only_a_query_has_a_schema) {
  Session session = Session::open();
  Result created = session.run("CREATE TABLE t (day DATE, price DOUBLE)");
  BOOST_TEST(!created.schema());
  BOOST_TEST(!created.next());
  BOOST_TEST(session.run("SELECT * FROM t").table()->schema()->ToString() ==
             "day: date32[day]\nprice: double");
}

BOOST_AUTO_TEST_CASE(a_batch_outlives_its_session) {
  std::shared_ptr<arrow::RecordBatch> batch;
  {
    Session session = Session::open();
    batch = session.run(create_numbers(3) + "SELECT i FROM numbers").next();
  }
  BOOST_TEST(batch->Equals(*arrow_batch({{"i", arrow::int64(), "[0, 1, 2]"}})));
}

BOOST_AUTO_TEST_CASE(a_half_read_result_gives_way_to_the_next_statement) {
  for (const unsigned workers : {0, 2}) {
    Session session = Session::open({.workers = workers});
    Result first = session.run(create_numbers(100'000) + R"(
        CREATE FUNCTION same(t TABLE) AS SELECT * FROM t;
        SELECT * FROM mr(repartitionDS((SELECT i FROM numbers), 'i', HASH, 1000), same))");
    BOOST_REQUIRE(first.next());
    BOOST_TEST(answer(session, "SELECT max(i) FROM numbers") == "99999");
    CHECK_CONTAINS(error_from([&] { first.next(); }).what(), "after the session's next statement");
  }
}

BOOST_AUTO_TEST_CASE(an_error_in_rows_that_nobody_reads_still_stops_the_script) {
  Session session = Session::open();
  session.run(create_numbers(10));
  CHECK_CONTAINS(
      failure_of(session, "SELECT i * 9223372036854775807 FROM numbers; DROP TABLE numbers"),
      "overflow");
  BOOST_TEST(answer(session, "SELECT count(*) FROM numbers") == "10");
}

BOOST_AUTO_TEST_CASE(another_thread_can_cancel_a_script_and_the_session_goes_on) {
  for (const unsigned workers : {0, 2}) {
    const TemporaryFolder data;
    Session session = Session::open({.data = data.path(), .workers = workers});
    session.run(create_numbers(100'000));
    auto canceller = std::async(std::launch::async, [&] {
      wait_until("the write begins", [&] { return !is_empty(data.path() / "pending"); });
      session.cancel();
    });
    const Error failure = error_from([&] {
      session.run("INSERT INTO numbers " + std::string(endless_query) + "; DROP TABLE numbers");
    });
    canceller.get();
    BOOST_CHECK(failure.kind() == ErrorKind::cancelled);
    BOOST_TEST(is_empty(data.path() / "pending"));
    BOOST_TEST(answer(session, "SELECT count(*) FROM numbers") == "100000");
  }
}

BOOST_AUTO_TEST_CASE(a_cancelled_result_fails_and_does_not_just_end) {
  Session session = Session::open();
  Result result = session.run(create_numbers(100'000) + std::string(endless_query));
  session.cancel();
  BOOST_CHECK(error_from([&] { result.next(); }).kind() == ErrorKind::cancelled);
}

BOOST_AUTO_TEST_CASE(cancelling_an_idle_session_does_not_touch_its_next_statement) {
  Session session = Session::open();
  session.cancel();
  BOOST_TEST(answer(session, "SELECT 1") == "1");
  session.cancel();
  BOOST_TEST(answer(session, "SELECT 1; SELECT 2") == "2");
}

BOOST_AUTO_TEST_CASE(tables_outlast_a_session_but_functions_and_names_do_not) {
  const TemporaryFolder data;
  {
    Session first = Session::open({.data = data.path()});
    first.run(create_numbers(100'000) + "LET x = 1; CREATE FUNCTION f(t TABLE) AS SELECT 1");
    first.run(endless_query);  // Closing must cancel it.
  }
  Session second = Session::open({.data = data.path()});
  BOOST_TEST(answer(second, "SELECT max(i) FROM numbers") == "99999");
  CHECK_CONTAINS(failure_of(second, "SELECT x"), "unknown column x");
  CHECK_CONTAINS(failure_of(second, "SELECT * FROM f(numbers)"), "unknown function f");
}

BOOST_AUTO_TEST_CASE(a_worker_program_that_does_not_start_fails_the_opening) {
  const auto failure_with = [](const char* program) {
    return error_from([&] { Session::open({.workers = 2, .worker_program = program}); });
  };
  CHECK_CONTAINS(failure_with("/absent/weft").what(), "/absent/weft");
  CHECK_CONTAINS(failure_with("false").what(), "exited with status 1 before it was ready");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace weft::test
