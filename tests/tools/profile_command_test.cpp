#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>

#include <boost/test/unit_test.hpp>
#include <fmt/format.h>

#include "codecs/file.hpp"
#include "tests/plugins/built_plugins.hpp"
#include "tests/support/samples.hpp"
#include "tests/support/server.hpp"

namespace weft::test {
namespace {

struct Page {
  Outcome run(const std::string& script) {
    Outcome outcome = Process(weft_run({"--profile", path, "-"}), script).wait();
    html = contents_of(path);
    return outcome;
  }

  TemporaryFolder folder;
  std::string path = folder.path() / "profile.html";
  std::string html;
};

/// `weft run` with both its outputs on a terminal.
class OnTerminal {
 public:
  explicit OnTerminal(const Command& arguments) {
    BOOST_REQUIRE(unlockpt(master_.descriptor()) == 0);
    Command command{"sh", "-c", R"(exec env TERM=xterm "$@" >"$0" 2>&1)",
                    ptsname(master_.descriptor())};
    for (const std::string& word : weft_run(arguments)) command.push_back(word);
    process.emplace(command);
  }

  /// All that it has written, once that holds `part`.
  const std::string& await(const std::string& part) {
    wait_until(part, [&] {
      std::array<char, 4'096> block;
      const ssize_t size = read(master_.descriptor(), block.data(), block.size());
      if (size > 0) shown_.append(block.data(), size);
      return shown_.find(part) != std::string::npos;
    });
    return shown_;
  }

  std::optional<Process> process;

 private:
  File master_ = File::open("/dev/ptmx", O_RDWR | O_NOCTTY | O_NONBLOCK);
  std::string shown_;
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(profile_command_test, Page)

BOOST_AUTO_TEST_CASE(the_page_has_each_statement_that_ran_a_job) {
  const Outcome outcome = run(R"(CREATE FUNCTION f(a TABLE) AS SELECT count(*) AS n FROM a;
      SELECT 42 AS answer;
      FROM mr(repartitionDS((SELECT i // 900 AS k FROM range(1000) r(i)), 'k'), f))");
  BOOST_TEST(outcome.status == 0);
  CHECK_CONTAINS(outcome.out, "900");
  BOOST_TEST(count_of("<details", html) == 2U);
  for (const char* part : {"<span>line 2</span>", "1,000 → 2 rows", "<span>mapper 1</span>",
                           "2 groups, slowest first", "<code>k = 1</code></td><td>100</td>"})
    CHECK_CONTAINS(html, part);
  for (const char* outside : {"<script", "src=", "href=", "url(", "@import"})
    BOOST_TEST(count_of(outside, html) == 0U);
}

BOOST_AUTO_TEST_CASE(a_servers_statements_are_profiled) {
  const ServerProcess server({"--workers", "1"});
  BOOST_TEST(Process(server.run({"--profile", path, "-c", "FROM range(7)"})).wait().status == 0);
  CHECK_CONTAINS(contents_of(path), "worker 1, mapper 1");
  CHECK_CONTAINS(contents_of(path), "7 → 7 rows");
}

BOOST_AUTO_TEST_CASE(users_text_stays_text) {
  const std::string script = folder.write("<x-file>\".sql", R"(
      CREATE DATABASE d PARTITIONED BY VALUE;
      CREATE TABLE d."""><x-table>" ("<x-column>" STRING) PARTITIONED BY "<x-column>";
      INSERT INTO d."""><x-table>" VALUES ('</pre><x-key a="&amp;">{0}'), ('b');
      COPY d."""><x-table>" TO $file;
      SELECT "<x-column>"::INT FROM $file /* <x-comment> */ WHERE true)");
  const std::string file = folder.path() / "<x-path>.csv";
  BOOST_TEST(
      Process(weft_run({"--profile", path, "--set", "file=" + file, script})).wait().status == 1);
  html = contents_of(path);
  for (const char* name : {"file", "table", "column", "key", "comment", "path"})
    CHECK_CONTAINS(html, fmt::format("&#60;x-{}", name));
  CHECK_CONTAINS(
      html, "&#60;x-column&#62; = &#39;&#60;/pre&#62;&#60;x-key a=&#34;&#38;amp;&#34;&#62;{0}");
  BOOST_TEST(count_of("<x-", html) == 0U);
  BOOST_TEST(count_of("\"&#62;", html) == 0U);
}

BOOST_AUTO_TEST_CASE(a_long_script_that_fails_gives_a_small_page_with_the_failure) {
  std::string script;
  for (int i = 0; i < 4'000; ++i) script += "SELECT 1;\n";
  const Outcome outcome = run(script + "SELECT i * 9223372036854775807 FROM range(3) r(i)");
  BOOST_TEST(outcome.status == 1);
  BOOST_TEST(html.size() < 4'000'000U);
  for (const char* part : {"4,001 statements ran jobs", "are left out", "<span>line 4001</span>",
                           "&#60;stdin&#62;:4001:", "overflow"})
    BOOST_TEST(count_of(part, html) > 0U, part);
}

BOOST_AUTO_TEST_CASE(the_page_does_not_grow_with_groups_or_stages) {
  std::string sides = "SELECT 1";
  for (int i = 0; i < 150; ++i) sides += " UNION ALL SELECT max(i) FROM range(200000) r(i)";
  BOOST_TEST(run(sides + R"(; CREATE FUNCTION f(a TABLE) AS FROM a;
      SELECT count(*) FROM mr(repartitionDS((FROM range(50000) r(i)), 'i'), f))")
                 .status == 0);
  BOOST_TEST(count_of("50,000 groups, slowest first", html) == 1U);
  BOOST_TEST(count_of("the 40 busiest of", html) == 1U);
  BOOST_TEST(html.size() < 300'000U);
}

BOOST_AUTO_TEST_CASE(a_page_that_cannot_be_written_says_so) {
  const auto outcome = [](const std::string& file) {
    return Process(weft_run({"--profile", file, "-c", "SELECT 1"})).wait();
  };
  const Outcome early = outcome(folder.path() / "absent/page.html");
  BOOST_TEST((early.status == 2 && early.out.empty()));
  CHECK_CONTAINS(early.err, "absent/page.html: No such file");
  const Outcome late = outcome("/dev/full");
  BOOST_TEST(late.status == 1);
  CHECK_CONTAINS(late.err, "cannot write the profile /dev/full: No space");
}

BOOST_AUTO_TEST_CASE(the_bar_is_on_terminals_only_and_is_erased_before_an_error) {
  const Command endless{"--threads", "1",  "--profile",
                        path,        "-c", create_numbers(100'000) + std::string(endless_query)};
  Process piped(weft_run({endless.end() - 2, endless.end()}));
  OnTerminal terminal(endless);
  terminal.await("% [");
  terminal.process->signal(SIGINT);
  CHECK_CONTAINS(terminal.await("cancelled"), " s\x1b[K\r\x1b[K<command>:");
  CHECK_CONTAINS(contents_of(path), "failed or stopped");
  BOOST_TEST(piped.err() == "");
}

BOOST_AUTO_TEST_CASE(the_bar_is_erased_before_rows) {
  const std::string shut = folder.write("shut", "");
  OnTerminal terminal({"--set", "folder=" + folder.path().string(), "-c",
                       load_plugin("test_gate") +
                           "SELECT i AS passed FROM gate(ON (SELECT 1::LONG AS i) "
                           "FOLDER($folder) TRIP(0))"});
  terminal.await("% [");
  std::filesystem::remove(shut);
  CHECK_CONTAINS(terminal.await("passed"), " s\x1b[K\r\x1b[Kpassed");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace weft::test
