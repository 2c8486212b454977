#include "shell.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <clocale>

#include <fmt/format.h>
#include <weft/script_text.hpp>
#include <weft/terminal_text.hpp>

#include "../interrupts.hpp"
#include "../printer.hpp"
#include "line_editor.hpp"
#include "lookup.hpp"
#include "messages.hpp"

namespace weft::command {
namespace {

using Clock = std::chrono::steady_clock;

constexpr size_t usual_rows = 40;
constexpr std::string_view blanks = " \t\r\n";

constexpr std::string_view guide =
    "A statement ends with ; and may take several lines. Tab completes a word.\n"
    "Ctrl-C cancels the statement, Ctrl-R searches the history, and Ctrl-D leaves.\n"
    "\n"
    "  SHOW TABLES;  SHOW DATABASES;  SHOW FUNCTIONS;  DESCRIBE table, file or query;\n"
    "  FROM 'trades.csv' LIMIT 5;\n"
    "\n";

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

Error wrong_argument(std::string_view wanted, std::string_view given) {
  return {ErrorKind::usage, fmt::format("expected {}, but got '{}'", wanted, given)};
}

size_t limit_of(std::string_view text) {
  size_t limit = 0;
  const auto [end, fault] = std::from_chars(text.data(), text.data() + text.size(), limit);
  if (fault != std::errc() || end != text.data() + text.size())
    throw wrong_argument("a number, or 0 for no limit", text);
  return limit;
}

std::string first_word(std::string_view statement) {
  constexpr size_t looked_at_bytes = 1'024;
  std::string word;
  for_each_lexeme(statement.substr(0, looked_at_bytes), [&](const Lexeme& lexeme) {
    if (word.empty()) word = lower_case(lexeme.text);
  });
  return word;
}

/// What someone who is lost types, and no statement starts with.
bool is_bare_command(std::string_view line) {
  std::string word = lower_case(trimmed(line));
  if (word.ends_with(';')) word.pop_back();
  return word == "help" || word == "quit" || word == "exit";
}

class Shell {
 public:
  Shell(const RunRequest& request, Printer& printer)
      : request_(request),
        printer_(printer),
        session_(open_session(request)),
        signals_(session_, !is_interactive_) {
    printer.bar().watch(session_);
    session_.on_subscribe([this](std::string_view stream, const auto& schema) -> Subscriber {
      if (!is_interactive_ || !isatty(STDOUT_FILENO)) return printer_.subscribe(schema);
      return [this, title = std::string(stream)](const auto& batch) {
        printer_.show_events(title, *batch, terminal_width(STDOUT_FILENO));
        signals_.post(Signals::redraw);
      };
    });
  }
  Shell(const Shell&) = delete;
  Shell& operator=(const Shell&) = delete;
  /// Subscribers are called until the session ends, and they use the signals.
  ~Shell() {
    signals_.stop();
    const Session ended = std::move(session_);
  }

  int run() {
    is_interactive_ ? converse() : read_all();
    if (session_.in_transaction()) {
      std::fputs("weft: the open transaction is rolled back\n", stderr);
      has_failed_ = true;
    }
    return signals_.is_leaving() || (has_failed_ && !is_interactive_) ? failed_statement : 0;
  }

 private:
  struct Command {
    std::string_view name;
    std::string_view argument;
    std::string_view meaning;
    void (*run)(Shell& shell, std::string_view argument);
  };

  static const std::array<Command, 9> commands;

  bool goes_on() const { return !has_quit_ && !signals_.is_leaving(); }

  void converse() {
    LineEditor editor(signals_, [this](std::string_view line, size_t cursor) {
      Completion found;
      signals_.cancellably([&] { found = complete(line, cursor); });
      printer_.bar().erase();
      return found;
    });
    fmt::print(stderr, "Weft, on {}. Enter .help for help, and Ctrl-D to leave.\n",
               printable(request_.server                 ? *request_.server
                         : request_.options.data.empty() ? "a temporary database"
                                                         : request_.options.data.string()));
    for (std::string entry; goes_on();) {
      const auto [ending, line] = editor.read(buffer_.has_begun()         ? "  ... "
                                              : session_.in_transaction() ? "weft*> "
                                                                          : "weft> ");
      if (ending == LineEditor::Line::Ending::closed) return;
      printer_.note_prompt();
      if (ending == LineEditor::Line::Ending::abandoned) buffer_.take("\n");
      entry += line;
      take_line(line, [&] {
        if (buffer_.has_begun()) return;
        if (!trimmed(entry).empty()) editor.remember(std::string(trimmed(entry)));
        entry.clear();
      });
    }
  }

  void read_all() {
    std::array<char, 65'536> block;
    std::string line;
    while (goes_on()) {
      if (!(signals_.await() & Signals::input)) continue;
      const ssize_t bytes = read(STDIN_FILENO, block.data(), block.size());
      if (bytes < 0)
        throw std::system_error(errno, std::generic_category(), "cannot read the input");
      if (bytes == 0) break;
      for (const char c : std::string_view(block.data(), bytes)) {
        line += c;
        if (c == '\n') take_line(std::exchange(line, {}));
      }
    }
    take_line(line);
    if (goes_on() && buffer_.has_begun()) execute(buffer_.take());
  }

  bool is_command(std::string_view line) const {
    return !buffer_.has_begun() && trimmed(line).starts_with('.');
  }

  /// Calls `taken` before anything runs.
  void take_line(std::string_view line, const std::function<void()>& taken = [] {}) {
    if (!goes_on()) return;
    if (const bool lacks_dot = !buffer_.has_begun() && is_bare_command(line);
        lacks_dot || is_command(line)) {
      buffer_.take(line);
      taken();
      attempt({}, [&] { obey((lacks_dot ? "." : "") + std::string(trimmed(line))); });
      return;
    }
    const std::vector<Statement> statements = buffer_.add(line);
    taken();
    for (const Statement& statement : statements) {
      if (goes_on() && execute(statement)) continue;
      buffer_.take();
      break;
    }
  }

  /// Reports what `work` throws. False if it was cancelled.
  bool attempt(const Statement& statement, const std::function<void()>& work) {
    try {
      signals_.cancellably(work);
      return true;
    } catch (...) {
      const Error failure = Error::current();
      printer_.bar().erase();
      has_failed_ = true;
      has_quit_ = is_output_closed();
      const std::string message =
          is_interactive_ ? error_at_prompt(failure, statement, terminal_width(STDIN_FILENO))
                          : error_in_script(failure);
      if (!has_quit_) std::fputs(message.c_str(), stderr);
      return failure.kind() != ErrorKind::cancelled;
    }
  }

  bool execute(const Statement& statement) {
    return attempt(statement, [&] { run_script(statement); });
  }

  TableFit fit_for(const Statement& script) const {
    const size_t width = terminal_width(STDOUT_FILENO);
    // Whoever asks for these wants every line.
    const std::string word = first_word(script.text);
    const bool is_listing =
        word == "explain" || word == "describe" || word == "desc" || word == "show";
    return {most_width_.value_or(word == "explain" ? 0 : width),
            most_rows_.value_or(width == 0 || is_listing ? 0 : usual_rows)};
  }

  void run_script(const Statement& script) {
    Clock::time_point start = Clock::now();
    session_.run_each(script.text, script.origin, [&](Result& result) {
      if (result.schema()) printer_.print(result, fit_for(script));
      printer_.bar().erase();
      const std::chrono::duration<double> taken = Clock::now() - start;
      if (times_) fmt::print(stderr, "time: {:.6f} s\n", taken.count());
      start = Clock::now();
    });
  }

  void run_text(std::string text, const std::string& name = "<shell>") {
    run_script({std::move(text), {std::make_shared<std::string>(name), 1, 1}});
  }

  void obey(std::string_view line) {
    if (line.ends_with(';')) line.remove_suffix(1);
    const std::string_view name = line.substr(0, line.find_first_of(blanks));
    const auto* command = std::ranges::find(commands, lower_case(name), &Command::name);
    if (command == commands.end())
      throw Error(ErrorKind::usage, fmt::format("unknown command {}", name), ".help lists them");
    const std::string_view argument = trimmed(line.substr(name.size()));
    if (command->argument.empty() && !argument.empty())
      throw wrong_argument("no argument", argument);
    command->run(*this, argument);
  }

  void help(std::string_view topic) {
    std::string text = topic.empty()
                           ? std::string(guide)
                           : function_help(session_, topic, terminal_width(STDOUT_FILENO));
    for (const Command& command : commands) {
      if (topic.empty())
        text += fmt::format("  {:<23}{}\n", fmt::format("{} {}", command.name, command.argument),
                            command.meaning);
    }
    std::fputs(text.c_str(), stdout);
    std::fflush(stdout);
  }

  Completion complete(std::string_view line, size_t cursor) {
    if (!is_command(line)) {
      const std::string& earlier = buffer_.text();
      Completion found = complete_statement(session_, earlier + std::string(line),
                                            earlier.size() + cursor, !request_.server);
      if (found.from < earlier.size()) return {};
      found.from -= earlier.size();
      return found;
    }
    const size_t from = line.substr(0, cursor).find_last_of(blanks) + 1;
    const std::string_view typed = line.substr(from, cursor - from);
    const std::string_view name = trimmed(line.substr(0, from));
    if (name == ".read") return complete_path(typed, from);
    std::vector<std::string> words;
    if (name == ".mode") words = {"table", "csv", "json"};
    if (name == ".timer") words = {"on", "off"};
    if (name == ".help") {
      for (const auto& row : look_up(session_, "SELECT name FROM system.functions"))
        words.push_back(row[0]);
    }
    for (const Command& command : commands) {
      if (name.empty()) words.emplace_back(command.name);
    }
    return complete_word(typed, from, words);
  }

  const RunRequest& request_;
  Printer& printer_;
  const bool is_interactive_ = isatty(STDIN_FILENO) != 0;
  Session session_;
  Signals signals_;
  StatementBuffer buffer_{"<stdin>"};
  bool times_ = request_.timer;
  std::optional<size_t> most_rows_;
  std::optional<size_t> most_width_;
  bool has_failed_ = false;
  bool has_quit_ = false;
};

constexpr std::array<Shell::Command, 9> Shell::commands{{
    {".help", "[WORD]", "This page, a function's usage, or those about a word",
     [](Shell& shell, std::string_view topic) { shell.help(topic); }},
    {".tables", "", "List the tables and views of every database",
     [](Shell& shell, std::string_view) { shell.run_text("SHOW ALL TABLES"); }},
    {".read", "FILE", "Run a script, up to its first error",
     [](Shell& shell, std::string_view file) {
       if (file.empty() || file == "-") throw wrong_argument("a file", file);
       const std::string path(file);
       try {
         shell.run_text(read_script(path), path);
       } catch (const std::system_error& failure) {
         throw Error(ErrorKind::usage, failure.what());
       }
     }},
    {".mode", "table|csv|json", "How rows are written",
     [](Shell& shell, std::string_view name) {
       const auto found = format_names().find(lower_case(name));
       if (found == format_names().end() || found->second == Format::arrow)
         throw wrong_argument("table, csv or json", name);
       shell.printer_.set_format(found->second);
     }},
    {".maxrows", "N", "The rows that a table shows, or 0 for all",
     [](Shell& shell, std::string_view rows) { shell.most_rows_ = limit_of(rows); }},
    {".maxwidth", "N", "The width of a table, or 0 for no limit",
     [](Shell& shell, std::string_view width) { shell.most_width_ = limit_of(width); }},
    {".timer", "on|off", "Show each statement's time",
     [](Shell& shell, std::string_view state) {
       if (state != "on" && state != "off") throw wrong_argument("on or off", state);
       shell.times_ = state == "on";
     }},
    {".quit", "", "Leave", [](Shell& shell, std::string_view) { shell.has_quit_ = true; }},
    {".exit", "", "Leave", [](Shell& shell, std::string_view) { shell.has_quit_ = true; }},
}};

}  // namespace

int shell(const RunRequest& request) {
  std::setlocale(LC_CTYPE, "C.UTF-8");  // As scripts are, whatever the environment says.
  Signals::block();
  int status = failed_statement;
  try {
    Printer printer(request.format);
    const int earned = Shell(request, printer).run();
    printer.finish();
    status = earned;
  } catch (...) {
    if (!is_output_closed()) std::fputs(error_in_script(Error::current()).c_str(), stderr);
  }
  end_quietly_if_output_closed();
  return status;
}

}  // namespace weft::command
