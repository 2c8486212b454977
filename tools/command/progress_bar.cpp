#include "progress_bar.hpp"

#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include <fmt/format.h>

namespace weft::command {
namespace {

constexpr const char* clear_to_end = "\x1b[K";

size_t terminal_columns() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col != 0 ? size.ws_col : 80;
}

}  // namespace

void ProgressBar::watch(Session& session) {
  const char* terminal = std::getenv("TERM");
  if (!isatty(STDERR_FILENO) || (terminal && std::string_view(terminal) == "dumb")) return;
  struct stat output{};
  output_is_file_ = fstat(STDOUT_FILENO, &output) == 0 && S_ISREG(output.st_mode);
  session.on_progress([this](const Progress& progress) { draw(progress); });
}

void ProgressBar::draw(const Progress& progress) {
  constexpr size_t widest_bar = 40;
  // A line that wraps could not be erased.
  const size_t room = terminal_columns() - 1;
  const size_t width = std::min(widest_bar, room / 2);
  const auto filled = static_cast<size_t>(progress.share * static_cast<double>(width));
  const std::string line =
      fmt::format("{:3}% [{:.<{}}] {:.1f} s", static_cast<int>(progress.share * 100),
                  std::string(filled, '#'), width, progress.elapsed.count());
  const std::lock_guard lock(mutex_);
  is_drawn_ = true;
  std::fputs(fmt::format("\r{:.{}}{}", line, room, clear_to_end).c_str(), stderr);
}

void ProgressBar::erase_locked() {
  if (std::exchange(is_drawn_, false)) std::fprintf(stderr, "\r%s", clear_to_end);
}

void ProgressBar::erase() {
  const std::lock_guard lock(mutex_);
  erase_locked();
}

std::unique_lock<std::mutex> ProgressBar::make_way() {
  std::unique_lock lock(mutex_);
  if (!output_is_file_) erase_locked();
  return lock;
}

}  // namespace weft::command
