#include "history.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cstdlib>
#include <system_error>

#include <fmt/format.h>
#include <weft/terminal_text.hpp>

namespace weft::command {
namespace {

namespace fs = std::filesystem;

constexpr int most_entries = 1'000;
constexpr size_t longest_stored_bytes = 16'384;

/// Empty for none.
fs::path history_file() {
  if (const char* given = std::getenv("WEFT_HISTORY")) return given;
  if (const char* state = std::getenv("XDG_STATE_HOME"); state && *state != '\0')
    return fs::path(state) / "weft/history";
  const char* home = std::getenv("HOME");
  return home && *home != '\0' ? fs::path(home) / ".local/state/weft/history" : fs::path();
}

}  // namespace

StatementHistory::Entries StatementHistory::no_entries() {
  Entries entries(history_init(), history_end);
  if (!entries) throw std::bad_alloc();
  HistEvent event;
  history(entries.get(), &event, H_SETSIZE, most_entries);
  history(entries.get(), &event, H_SETUNIQUE, 1);
  return entries;
}

StatementHistory::StatementHistory() : file_(history_file()) {
  // libedit changes the mode of what it writes, which must not happen to /dev/null.
  if (std::error_code unknown; fs::is_other(file_, unknown)) file_.clear();
  use_file(entries(), nullptr);
}

void StatementHistory::add(const std::string& entry) {
  HistEvent event;
  history(entries(), &event, H_ENTER, entry.c_str());
  if (entry.size() <= longest_stored_bytes) use_file(no_entries().get(), entry.c_str());
}

void StatementHistory::use_file(History* entries, const char* entry) {
  if (file_.empty()) return;
  std::error_code reported_by_open;
  fs::create_directories(file_.parent_path(), reported_by_open);
  const int lock = open(file_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
  std::string fault;
  HistEvent event;
  if (lock < 0 || flock(lock, LOCK_EX) != 0) {
    fault = std::generic_category().message(errno);
  } else if (history(entries, &event, H_LOAD, file_.c_str()) < 0 && lseek(lock, 0, SEEK_END) != 0) {
    fault = "it holds something else";
  } else if (entry && (history(entries, &event, H_ENTER, entry) < 0 ||
                       history(entries, &event, H_SAVE, file_.c_str()) < 0)) {
    fault = event.str;
  }
  if (lock >= 0) close(lock);
  if (fault.empty()) return;
  fmt::print(stderr, "weft: the history is not kept in {}: {}\n", printable(file_.string()), fault);
  file_.clear();
}

}  // namespace weft::command
