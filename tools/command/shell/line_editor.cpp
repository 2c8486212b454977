#include "line_editor.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cwchar>

#include <fmt/format.h>
#include <weft/terminal_text.hpp>

namespace weft::command {
namespace {

constexpr size_t most_listed = 100;
constexpr wchar_t to_line_end = L'\x05';

bool has_typed_ahead() {
  int bytes = 0;
  return ioctl(STDIN_FILENO, FIONREAD, &bytes) == 0 && bytes > 0;
}

int count_characters(std::string_view text) {
  return static_cast<int>(std::ranges::count_if(text, [](char c) { return (c & 0xc0) != 0x80; }));
}

}  // namespace

size_t terminal_width(int descriptor) {
  constexpr size_t usual = 80;
  winsize size{};
  if (ioctl(descriptor, TIOCGWINSZ, &size) != 0) return 0;
  return size.ws_col != 0 ? size.ws_col : usual;
}

LineEditor::LineEditor(Signals& signals, Completer completer)
    : signals_(signals),
      completer_(std::move(completer)),
      screen_(isatty(STDOUT_FILENO) ? stdout : stderr),
      editor_(el_init("weft", stdin, screen_, stderr), el_end) {
  EditLine* editor = editor_.get();
  if (!editor) throw std::bad_alloc();
  el_set(editor, EL_CLIENTDATA, this);
  el_set(editor, EL_EDITOR, "emacs");
  el_set(editor, EL_HIST, history, history_.entries());
  el_set(editor, EL_PROMPT, +[](EditLine* own) { return owner(own).prompt_.data(); });
  el_wset(
      editor, EL_GETCFN,
      +[](EditLine* own, wchar_t* character) { return owner(own).read_character(*character); });
  el_wset(
      editor, EL_ADDFN, L"complete", L"Complete a name",
      +[](EditLine* own, wint_t) { return owner(own).complete(); });
  for (const auto& [key, action] : {std::pair{"^I", "complete"},
                                    {"^R", "em-inc-search-prev"},
                                    {"^W", "ed-delete-prev-word"},
                                    {"\\e[1~", "ed-move-to-beg"},
                                    {"\\e[4~", "ed-move-to-end"},
                                    {"\\e[3~", "ed-delete-next-char"},
                                    {"\\e[1;5C", "em-next-word"},
                                    {"\\e[1;5D", "ed-prev-word"}}) {
    el_set(editor, EL_BIND, key, action, nullptr);
  }
  el_source(editor, nullptr);
}

LineEditor& LineEditor::owner(EditLine* editor) {
  void* self = nullptr;
  el_get(editor, EL_CLIENTDATA, &self);
  return *static_cast<LineEditor*>(self);
}

LineEditor::Line LineEditor::read(std::string prompt) {
  prompt_ = std::move(prompt);
  abandoned_ = false;
  // Before the prompt shows, or the terminal would echo a quick answer to it as well.
  el_set(editor_.get(), EL_PREP_TERM, 1);
  int length = 0;
  const char* text = el_gets(editor_.get(), &length);
  if (text && !abandoned_) return {Line::Ending::entered, text};
  const bool goes_on = abandoned_ && !signals_.is_leaving();
  std::fputs(goes_on ? "^C\n" : "\n", screen_);
  std::fflush(screen_);
  return {goes_on ? Line::Ending::abandoned : Line::Ending::closed};
}

int LineEditor::read_character(wchar_t& character) {
  for (std::mbstate_t state{}; !abandoned_;) {
    const unsigned events = signals_.await();
    if (events & Signals::resize) el_resize(editor_.get());
    if (events & Signals::resume) {
      // Whoever had the terminal meanwhile has left it in a mode of their own.
      el_set(editor_.get(), EL_PREP_TERM, 0);
      el_set(editor_.get(), EL_PREP_TERM, 1);
    }
    if (events & (Signals::resume | Signals::redraw)) {
      std::fputc('\r', screen_);
      el_set(editor_.get(), EL_REFRESH);
    }
    if (events & Signals::interrupt) {
      abandoned_ = true;
      character = to_line_end;  // So that what follows is written below all of it.
      return 1;
    }
    if (!(events & Signals::input)) continue;
    char byte = 0;
    if (::read(STDIN_FILENO, &byte, 1) != 1) break;
    const size_t bytes = std::mbrtowc(&character, &byte, 1, &state);
    if (bytes == static_cast<size_t>(-1)) character = L'\uFFFD';
    if (bytes != static_cast<size_t>(-2)) return 1;
  }
  character = L'\0';
  return 0;
}

unsigned char LineEditor::complete() {
  const LineInfo& info = *el_line(editor_.get());
  const std::string line(info.buffer, info.lastchar);
  const size_t cursor = info.cursor - info.buffer;
  // A tab that indents, or is part of pasted text, is only a tab.
  if (has_typed_ahead() || line.find_first_not_of(" \t") >= cursor)
    return el_insertstr(editor_.get(), "\t") == 0 ? CC_REFRESH : CC_ERROR;
  Completion found;
  try {
    found = completer_(line, cursor);
  } catch (...) {
    return CC_ERROR;  // Nothing may be thrown through libedit.
  }
  if (!found.replacement.empty()) {
    el_deletestr(editor_.get(),
                 count_characters(std::string_view(line).substr(found.from, cursor - found.from)));
    el_insertstr(editor_.get(), found.replacement.c_str());
    return CC_REFRESH;
  }
  if (found.choices.empty()) return CC_ERROR;
  list(found.choices);
  el_set(editor_.get(), EL_REFRESH);
  return CC_NORM;
}

void LineEditor::list(const std::vector<std::string>& choices) const {
  const size_t room = std::max<size_t>(terminal_width(fileno(screen_)), 3);
  std::vector<std::string> shown;
  size_t width = 0;
  for (size_t i = 0; i < std::min(choices.size(), most_listed); ++i) {
    shown.push_back(cut_to_width(printable(choices[i]), room - 2));
    width = std::max(width, display_width(shown.back()) + 2);
  }
  std::string out;
  for (size_t i = 0; i < shown.size(); ++i) {
    if (i % (room / width) == 0) out += '\n';
    out.append(shown[i]).append(width - display_width(shown[i]), ' ');
  }
  if (shown.size() < choices.size())
    out += fmt::format("\nand {} more", choices.size() - shown.size());
  std::fputs((out + '\n').c_str(), screen_);
}

}  // namespace weft::command
