#include <arrow/buffer.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/reader.h>
#include <arrow/table.h>
#include <boost/test/unit_test.hpp>

#include "codecs/arrow_arrays.hpp"
#include "tests/support/process.hpp"
#include "tests/support/samples.hpp"

namespace weft::test {
namespace {

constexpr std::string_view awkward_rows =
    "SELECT * FROM (VALUES (1, 'a,\"b\"\\'), (20, 'é\n\t'), (NULL, ''), (-300, NULL)) t (n, s)";
constexpr std::string_view no_rows = "SELECT 1 AS n, 'a' AS s WHERE false";

/// The output of a script that must succeed in silence.
std::string printed(const std::string& format, std::string_view script) {
  const Outcome outcome = Process(weft_run({"-", "--format", format}), script).wait();
  BOOST_TEST(outcome.status == 0);
  BOOST_TEST(outcome.err == "");
  return outcome.out;
}

std::shared_ptr<arrow::Table> read_stream(std::string bytes) {
  const auto input =
      std::make_shared<arrow::io::BufferReader>(arrow::Buffer::FromString(std::move(bytes)));
  return checked(checked(arrow::ipc::RecordBatchStreamReader::Open(input))->ToTable());
}

}  // namespace

BOOST_AUTO_TEST_SUITE(command_test)

BOOST_AUTO_TEST_CASE(a_table_aligns_its_columns_and_escapes_control_characters) {
  BOOST_TEST(printed("table", awkward_rows) ==
             "   n  s\n"
             "----  ------\n"
             "   1  a,\"b\"\\\n"
             "  20  é\\n\\t\n"
             "NULL  \n"
             "-300  NULL\n");
}

BOOST_AUTO_TEST_CASE(the_default_format_is_a_table_with_a_blank_line_between_results) {
  BOOST_TEST(Process(weft_run({"-c", "SELECT 1 AS a; SELECT 2 AS b"})).wait().out ==
             "a\n-\n1\n\nb\n-\n2\n");
}

BOOST_AUTO_TEST_CASE(csv_quotes_what_needs_it_and_tells_null_from_the_empty_string) {
  BOOST_TEST(printed("csv", awkward_rows) ==
             "n,s\n1,\"a,\"\"b\"\"\\\"\n20,\"é\n\t\"\n,\"\"\n-300,\n");
}

BOOST_AUTO_TEST_CASE(json_escapes_text_and_tells_null_from_the_empty_string) {
  BOOST_TEST(printed("json", awkward_rows) == R"({"n":1,"s":"a,\"b\"\\"}
{"n":20,"s":"é\n\t"}
{"n":null,"s":""}
{"n":-300,"s":null}
)");
}

BOOST_AUTO_TEST_CASE(json_gives_times_as_iso_text_and_never_repeats_a_key) {
  BOOST_TEST(printed("json", R"(SELECT DATE '2026-01-02' AS a, TIME '09:30:00.25' AS a,
                                       TIMESTAMP '2026-01-02 09:30:00' AS "b""c",
                                       CAST('nan' AS DOUBLE) AS d, true AS e)") ==
             R"({"a":"2026-01-02","a_1":"09:30:00.25","b\"c":"2026-01-02T09:30:00",)"
             R"("d":"NaN","e":true})"
             "\n");
}

BOOST_AUTO_TEST_CASE(an_arrow_stream_reads_back_with_its_types_and_nulls) {
  const auto wanted = arrow_batch({{"n", arrow::int32(), "[1, 20, null, -300]"},
                                   {"s", arrow::utf8(), R"(["a,\"b\"\\", "é\n\t", "", null])"}});
  const auto table = read_stream(printed("arrow", awkward_rows));
  BOOST_TEST_INFO(table->ToString());
  BOOST_TEST(table->Equals(*checked(arrow::Table::FromRecordBatches({wanted}))));
}

BOOST_AUTO_TEST_CASE(a_result_without_rows_still_has_its_columns) {
  BOOST_TEST(printed("table", no_rows) == "n  s\n-  -\n");
  BOOST_TEST(printed("csv", no_rows) == "n,s\n");
  BOOST_TEST(printed("json", no_rows) == "");
  const auto table = read_stream(printed("arrow", no_rows));
  BOOST_TEST(table->num_rows() == 0);
  BOOST_TEST(table->ColumnNames() == (Rows{"n", "s"}), boost::test_tools::per_element());
}

BOOST_AUTO_TEST_CASE(a_parameter_is_a_value_and_is_never_spliced_as_text) {
  const Outcome outcome =
      Process(weft_run({"--format", "csv", "--set", "name=a'; SELECT 'b=$n", "--set", "n=41", "-c",
                        "SELECT $name AS name, $N + 1 AS n, '$n' AS quoted"}))
          .wait();
  BOOST_TEST(outcome.out == "name,n,quoted\na'; SELECT 'b=$n,42,$n\n");

  const Outcome sum = Process(weft_run({"--set", "n=1 + 1", "-c", "SELECT $n * 2"})).wait();
  BOOST_TEST(sum.status == 1);
  CHECK_CONTAINS(sum.err, "cannot convert '1 + 1'");
}

BOOST_AUTO_TEST_CASE(the_timer_writes_only_to_standard_error) {
  const Outcome outcome =
      Process(weft_run({"--timer", "--format", "csv", "-c", "LET x = 7; SELECT x AS n"})).wait();
  BOOST_TEST(outcome.out == "n\n7\n");
  CHECK_CONTAINS(outcome.err, "statement 1: ");
  CHECK_CONTAINS(outcome.err, " s\nstatement 2: ");
}

BOOST_AUTO_TEST_CASE(a_script_stops_at_its_first_error_with_status_1) {
  const TemporaryFolder folder;
  const std::string script = folder.write("job.sql", "SELECT 1 AS a;\n  SELECT b;\nSELECT 3 AS c;");
  const Outcome outcome = Process(weft_run({script, "--format", "csv"})).wait();
  BOOST_TEST(outcome.status == 1);
  BOOST_TEST(outcome.out == "a\n1\n");
  CHECK_CONTAINS(outcome.err, script + ":2:10: unknown column b");
}

BOOST_AUTO_TEST_CASE(a_wrong_call_has_status_2_and_says_what_is_wrong) {
  const std::vector<std::pair<Command, std::string>> calls{
      {{built_program("weft")}, "subcommand"},
      {weft_run({"--colour"}), "--colour"},
      {weft_run({"--format", "xml"}), "xml"},
      {weft_run({"--threads", "0"}), "--threads"},
      {weft_run({"--workers", "many"}), "--workers"},
      {weft_run({"--memory", "12"}), "--memory"},
      {weft_run({"--set", "name"}), "NAME=VALUE"},
      {weft_run({"--data", ""}), "--data"},
      {weft_run({"job.sql", "-c", "SELECT 1"}), "excludes"},
      {weft_run({"absent.sql"}), "cannot read absent.sql"}};
  for (const auto& [command, complaint] : calls) {
    BOOST_TEST_INFO_SCOPE(complaint);
    const Outcome outcome = Process(command, "SELECT 1").wait();
    BOOST_TEST(outcome.status == 2);
    BOOST_TEST(outcome.out == "");
    CHECK_CONTAINS(outcome.err, complaint);
  }
}

BOOST_AUTO_TEST_CASE(a_call_with_no_subcommand_lists_them) {
  const Outcome outcome = Process({built_program("weft"), "script.sql"}).wait();
  BOOST_TEST(outcome.status == 2);
  BOOST_TEST(outcome.out == "");
  CHECK_CONTAINS(outcome.err, "Run a script");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace weft::test
