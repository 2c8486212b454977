#include <sys/stat.h>

#include <array>
#include <csignal>
#include <fstream>
#include <optional>

#include <boost/test/unit_test.hpp>

#include "tests/support/process.hpp"

namespace weft::test {
namespace {

const std::string totals = R"(
    define stream s (k string, v int);
    define partition P by k;
    from s select k, sum(v) as total insert into Out partition by P;
    SUBSCRIBE Out;)";

/// `weft run` with a pipe, which the test writes, as its standard input.
class Piped {
 public:
  explicit Piped(const std::string& script) {
    const std::string path = folder_.path() / "pipe";
    BOOST_REQUIRE(mkfifo(path.c_str(), S_IRUSR | S_IWUSR) == 0);
    Command command = weft_run({"--format", "csv", "-c", script});
    command.insert(command.begin(), {"sh", "-c", R"(exec "$@" <"$0")", path});
    process.emplace(command);
    pipe.open(path);
  }

  /// Writes to the pipe and, with it still open, waits for all the output so far to be `out`.
  void exchange(std::string_view in, const std::string& out) {
    pipe << in << std::flush;
    wait_until("it prints " + out,
               [&] { return process->out().size() >= out.size() || !is_running(process->id()); });
    BOOST_REQUIRE_MESSAGE(process->out() == out, process->out() << process->err());
  }

  std::optional<Process> process;
  std::ofstream pipe;

 private:
  TemporaryFolder folder_;
};

Outcome run(const std::string& script, std::string_view input = "") {
  return Process(weft_run({"--format", "csv", "-c", script}), input).wait();
}

}  // namespace

BOOST_AUTO_TEST_SUITE(stream_command_test)

BOOST_AUTO_TEST_CASE(csv_lines_are_processed_as_they_arrive) {
  Piped weft(totals + "COPY s FROM STDIN");
  weft.exchange("v,k\n1,a\n", "k,total\na,1\n");
  weft.exchange("2,a\n4,\"b\n", "k,total\na,1\na,3\n");
  weft.exchange("c\"\n1", "k,total\na,1\na,3\n\"b\nc\",4\n");
  weft.pipe << "0,a";
  weft.pipe.close();
  const Outcome outcome = weft.process->wait();
  BOOST_TEST(outcome.status == 0);
  BOOST_TEST(outcome.out == "k,total\na,1\na,3\n\"b\nc\",4\na,13\n");
}

BOOST_AUTO_TEST_CASE(standard_input_follows_the_options_of_files) {
  const Outcome outcome =
      run(totals + "COPY s FROM STDIN (THOUSANDS '.', ENCODING 'latin-1')", "k;v\n\xE9;1.200\n");
  BOOST_TEST(outcome.out == "k,total\né,1200\n");
}

BOOST_AUTO_TEST_CASE(json_lines_are_processed_as_they_arrive) {
  Piped weft(totals + "COPY s FROM STDIN (FORMAT json)");
  weft.exchange("{\"k\": \"a\", \"v\": 1}\n{\"v\": 2, ", "k,total\na,1\n");
  weft.exchange("\"k\": \"a\"}\n", "k,total\na,1\na,3\n");
  weft.pipe.close();
  BOOST_TEST(weft.process->wait().status == 0);
}

BOOST_AUTO_TEST_CASE(ctrl_c_ends_a_copy_that_waits_for_input) {
  Piped weft(totals + "COPY s FROM STDIN");
  weft.exchange("k,v\na,1\n", "k,total\na,1\n");
  weft.process->signal(SIGINT);
  const Outcome outcome = weft.process->wait();
  BOOST_TEST(outcome.status == 1);
  CHECK_CONTAINS(outcome.err, "cancelled");
}

BOOST_AUTO_TEST_CASE(a_malformed_event_is_reported_with_its_place_after_those_before_it) {
  const TemporaryFolder folder;
  const std::string json_start = "{\"k\":\"a\",\"v\":1}\n{\"k\":\"a\",\"v\":2}\n";
  const std::vector<std::array<std::string, 3>> inputs = {
      {"csv", "k,v\na,1\na,2\na,many\na,8\n", "line 4"},
      {"csv", "k,v\na,1\na,2\na,4,4\na,8\n", "line 4"},
      {"json", json_start + "{\"k\":\"a\",\"v\":\"many\"}\n{\"k\":\"a\",\"v\":8}\n", "line 3"},
      {"json", json_start + "{\"k\":\"a\",\n", "line 3"}};
  for (const auto& [format, text, place] : inputs) {
    for (const std::string& source :
         {std::string("STDIN"), '\'' + folder.write("in", text) + '\''}) {
      BOOST_TEST_INFO_SCOPE(source << ": " << text);
      std::string script = totals;
      script.append("COPY s FROM " + source).append(" (FORMAT " + format + ')');
      const Outcome outcome = run(script, text);
      BOOST_TEST(outcome.status == 1);
      BOOST_TEST(outcome.out == "k,total\na,1\na,3\n");
      CHECK_CONTAINS(outcome.err, place);
      if (text.find("many") != std::string::npos) CHECK_CONTAINS(outcome.err, "column v");
    }
  }
}

BOOST_AUTO_TEST_CASE(a_stream_is_printed_only_while_it_is_subscribed_to) {
  const Outcome outcome =
      run(totals + "INSERT INTO s VALUES ('a', 1); UNSUBSCRIBE Out; INSERT INTO s VALUES ('a', 2)");
  BOOST_TEST(outcome.status == 0);
  BOOST_TEST(outcome.out == "k,total\na,1\n");
}

BOOST_AUTO_TEST_CASE(follow_prints_what_the_clock_gives_until_ctrl_c) {
  Process process(weft_run({"--follow", "--format", "csv", "-c", R"(
      define stream s (v int);
      from s#window.time(50) select v insert into Out for expired-events;
      SUBSCRIBE Out;
      INSERT INTO s VALUES (7))"}));
  wait_until("the event expires",
             [&] { return process.out() == "v\n7\n" || !is_running(process.id()); });
  BOOST_TEST(is_running(process.id()));
  process.signal(SIGINT);
  const Outcome outcome = process.wait();
  BOOST_TEST(outcome.status == 0);
  BOOST_TEST(outcome.out == "v\n7\n");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace weft::test
