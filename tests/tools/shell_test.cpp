#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include <boost/test/unit_test.hpp>

#include "codecs/file.hpp"
#include "tests/support/server.hpp"

namespace weft::test {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view prompt = "weft> ";
const std::string endless = "SELECT sum(range % 7) FROM range(100_000_000_000);";

Command weft_shell(Command arguments) {
  arguments.insert(arguments.begin(), {built_program("weft"), "shell"});
  return arguments;
}

/// `weft shell` on a pseudo-terminal of 60 columns, once it has shown its prompt.
class Terminal {
 public:
  explicit Terminal(Command arguments = {}, const std::string& history = "") {
    BOOST_REQUIRE(unlockpt(keyboard_.descriptor()) == 0);
    const std::string device = ptsname(keyboard_.descriptor());
    held_open_.emplace(File::open(device, O_RDWR | O_NOCTTY));
    resize(60);
    // The leader of a new session gets the first terminal that it opens as its own.
    Command command = weft_shell(std::move(arguments));
    command.insert(command.begin(), {"TERM=xterm", "EDITRC=/dev/null", "WEFT_HISTORY=" + history,
                                     "setsid", "sh", "-c", R"(exec "$@" <>"$0" >&0 2>&0)", device});
    process_.emplace(command);
    until(prompt);
  }

  Process& process() { return *process_; }

  void resize(unsigned short columns) const {
    const winsize size{24, columns, 0, 0};
    BOOST_REQUIRE(ioctl(keyboard_.descriptor(), TIOCSWINSZ, &size) == 0);
  }

  bool is_editing() const {
    termios modes{};
    tcgetattr(held_open_->descriptor(), &modes);
    return (modes.c_lflag & ICANON) == 0;
  }

  void type(std::string_view keys) const {
    BOOST_REQUIRE(write(keyboard_.descriptor(), keys.data(), keys.size()) == std::ssize(keys));
  }

  /// What is written from now until `text`, without carriage returns.
  std::string until(std::string_view text) {
    BOOST_TEST_CHECKPOINT("waiting for " << text);
    wait_until(text, [&] {
      for (pollfd ready{keyboard_.descriptor(), POLLIN, 0}; poll(&ready, 1, 0) == 1;) {
        char c = 0;
        if (read(ready.fd, &c, 1) != 1) break;
        if (c != '\r') unread_ += c;
      }
      return unread_.find(text) != std::string::npos;
    });
    std::string before = unread_.substr(0, unread_.find(text));
    unread_.erase(0, before.size() + text.size());
    return before;
  }

  /// What lies between a line and the next prompt.
  std::string enter(const std::string& line, std::string_view next = prompt) {
    type(line + '\n');
    until("\n");
    return until(next);
  }

  /// Presses Tab, and waits for `shown`.
  void complete(const std::string& typed, std::string_view shown) {
    type(typed + '\t');
    until(shown);
  }

 private:
  File keyboard_ = File::open("/dev/ptmx", O_RDWR | O_NOCTTY);
  std::optional<File> held_open_;
  std::optional<Process> process_;
  std::string unread_;
};

Outcome piped(std::string_view input, Command arguments = {"--format", "csv"}) {
  return Process(weft_shell(std::move(arguments)), input).wait();
}

BOOST_AUTO_TEST_SUITE(shell_test)

BOOST_AUTO_TEST_CASE(a_statement_ends_only_at_a_semicolon_of_its_own) {
  Terminal shell;
  for (const char* line : {"SELECT 'a;", "b' AS \"x;\" -- ;", "/* ; /* ; */ ;"})
    BOOST_TEST(shell.enter(line, "  ... ") == "");
  BOOST_TEST(shell.enter("*/; -- done") == "x;\n-----\na;\\nb\n");
  shell.type("\x04");
  BOOST_TEST(shell.process().wait().status == 0);
  BOOST_TEST(!shell.is_editing());
}

BOOST_AUTO_TEST_CASE(an_error_marks_its_place_and_the_session_goes_on) {
  Terminal shell;
  shell.enter("LET price = 7;");
  BOOST_TEST(shell.enter("SELECT '日本', pric;") ==
             "error: unknown column pric\n  SELECT '日本', pric;\n                 ^\n"
             "  did you mean price?\n");
  BOOST_TEST(shell.enter("SELECT price AS p;") == "p\n-\n7\n");
  shell.enter("BEGIN;", "weft*> ");
  shell.type(".quit\n");
  shell.until("the open transaction is rolled back");
}

BOOST_AUTO_TEST_CASE(ctrl_c_cancels_only_the_statement_or_the_line) {
  const ServerProcess server;
  const auto worker = server.add_worker();
  for (const Command& arguments :
       {Command{}, Command{"--workers", "1"},
        Command{"--connect", server.endpoint(), "--keys", server.keys()}}) {
    Terminal shell(arguments);
    shell.enter("LET n = 7;");
    shell.type("FROM range(0);" + endless + "LET n = 8;\n");
    shell.until("-----\n");
    // A press between two statements must count as well.
    shell.type("\x03");
    shell.until("cancelled\n");
    shell.until(prompt);
    shell.enter("SELECT 'never", "  ... ");
    shell.type("closed");
    shell.until("closed");
    shell.type("\x03");
    shell.until(prompt);
    BOOST_TEST(shell.enter("SELECT n;") == "n\n-\n7\n");
  }
}

BOOST_AUTO_TEST_CASE(sigterm_restores_the_terminal_and_removes_the_temporary_database) {
  Terminal shell;
  shell.enter("CREATE TABLE t AS FROM range(3);");
  BOOST_TEST(shell.is_editing());
  shell.process().signal(SIGTERM);
  BOOST_TEST(shell.process().wait().status == 1);
  BOOST_TEST(!shell.is_editing());
  BOOST_TEST(fs::is_empty(shell.process().temporary_folder()));
}

BOOST_AUTO_TEST_CASE(the_history_is_private_and_keeps_whole_statements_of_every_shell) {
  const TemporaryFolder folder;
  const fs::path file = folder.path() / "new/history";
  {
    Terminal first({}, file);
    Terminal second({}, file);
    first.enter("SELECT 'é'", "  ... ");
    first.enter("AS one;");
    second.enter("SELECT 2;");
  }
  BOOST_TEST((fs::status(file).permissions() == (fs::perms::owner_read | fs::perms::owner_write)));
  Terminal later({}, file);
  later.type("\x1b[A\x1b[A\n");
  later.until("one\n---\né\n");

  const std::string other = folder.write("notes", "not a history\n");
  Terminal({}, other).enter("SELECT 1;");
  BOOST_TEST(contents_of(other) == "not a history\n");
}

BOOST_AUTO_TEST_CASE(tab_completes_keywords_tables_columns_and_functions) {
  Terminal shell;
  shell.enter("CREATE TABLE trades (\"Bid Size\" INT, Venue STRING);");
  shell.enter("INSERT INTO trades VALUES (5, 'x');");
  shell.complete("FROM tra", "des");
  shell.complete(" t SELE", "CT");
  shell.complete(" t.b", "id Size\"");
  shell.complete(" AS b, uppe", "r(");
  shell.complete("ven", "ue");
  BOOST_TEST(shell.enter(") AS v;") == "b  v\n-  -\n5  X\n");
  shell.complete("FROM system.j", "obs");
  shell.complete(" SELECT tasks", "tasks_done");
}

BOOST_AUTO_TEST_CASE(names_cannot_command_the_terminal_from_a_completion_or_an_error) {
  const TemporaryFolder data;
  {
    Session session = Session::open({.data = data.path()});
    session.run("CREATE TABLE t (\"a\x1b[2J\" INT, ab INT)");
  }
  Terminal shell({"--data", data.path()});
  shell.complete("FROM t SELECT t.a", R"("a\u001b[2J")");
  shell.until(prompt);
  CHECK_CONTAINS(shell.enter("nother_column;"), R"(a\u001b[2J)");
}

BOOST_AUTO_TEST_CASE(a_table_fits_the_terminal_as_it_now_is) {
  Terminal shell;
  shell.enter("LET long = repeat('日本', 50);");
  shell.enter(".maxrows 2");
  shell.resize(26);
  const std::string shown = shell.enter("SELECT range AS n, long, 1.5 AS x FROM range(100_000);");
  CHECK_CONTAINS(shown, "    0  日本日本日本日…");
  CHECK_CONTAINS(shown, "100000 rows (2 shown)");
}

BOOST_AUTO_TEST_CASE(events_from_another_client_show_above_the_line_being_typed) {
  const ServerProcess server;
  const auto worker = server.add_worker();
  Session other = server.connect();
  other.run("define stream ticks (n int)");
  Terminal shell({"--connect", server.endpoint(), "--keys", server.keys()});
  shell.enter("SUBSCRIBE ticks;");
  shell.type("SELECT 4");
  shell.until("SELECT 4");
  other.run("INSERT INTO ticks VALUES (9)");
  shell.until("ticks:\nn\n-\n9\n");
  shell.until("weft> SELECT 4");
  BOOST_TEST(shell.enter("2 AS n;") == " n\n--\n42\n");
}

BOOST_AUTO_TEST_CASE(piped_input_has_no_prompt_and_goes_on_after_an_error) {
  const Outcome outcome = piped(
      "SELECT 1 AS a; SELECT\n  b; SELECT `;\n"
      "SELECT '\xff;\n.quit\n';\n"
      ".mode json\n.nope\n"
      "define stream s (n int); SUBSCRIBE s; INSERT INTO s VALUES (2);\n"
      "SELECT\n.5 AS last");
  BOOST_TEST(outcome.status == 1);
  BOOST_TEST(outcome.out == "a\n1\n{\"n\":2}\n{\"last\":0.5}\n");
  for (const char* part : {"<stdin>:2:3: unknown column b", "<stdin>:2:13: unexpected character",
                           "<stdin>:3:8: the script is not UTF-8", "unknown command .nope"})
    CHECK_CONTAINS(outcome.err, part);
  BOOST_TEST(piped("SELECT 1 AS a;\n.quit\nSELECT b;").status == 0);
  BOOST_TEST(piped("SELECT 1 AS\nhelp;\nExit;\nSELECT 2;").out == "help\n1\n");
  BOOST_TEST(piped("BEGIN;").status == 1);
  BOOST_TEST(count_of(" s\n", piped("SELECT 1; LET a = 1;", {"--timer"}).err) == 2u);
}

BOOST_AUTO_TEST_CASE(commands_read_scripts_list_tables_and_explain_functions) {
  const TemporaryFolder folder;
  const std::string script =
      folder.write("a b.sql", "CREATE TABLE t (n INT);\nFROM u; DROP TABLE t;");
  const Outcome outcome =
      piped(".read " + script + "\n.tables\n.help CBRT\n.help pearson\n.read /\n");
  BOOST_TEST(outcome.out ==
             "database,name,kind\nmain,t,table\n"
             "cbrt(x)\n  The cube root of x.\n"
             "corr(y, x)\n  Pearson's correlation of the pairs.\n");
  CHECK_CONTAINS(outcome.err, "a b.sql:2:6: unknown table u");
  CHECK_CONTAINS(outcome.err, "cannot read /");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace weft::test
