#pragma once

#include <optional>

#include "completion.hpp"
#include "history.hpp"
#include "signals.hpp"

namespace weft::command {

/// The columns of the terminal that a descriptor leads to, or 0 if it is none.
size_t terminal_width(int descriptor);

/// Reads lines from the terminal on standard input, with libedit.
class LineEditor {
 public:
  /// Is given the line, and the offset of the cursor in it.
  using Completer = std::function<Completion(std::string_view line, size_t cursor)>;

  struct Line {
    enum class Ending : uint8_t { entered, abandoned, closed };

    Ending ending = Ending::closed;
    std::string text;  ///< With its line break.
  };

  /// The locale must be one of UTF-8.
  LineEditor(Signals& signals, Completer completer);
  LineEditor(const LineEditor&) = delete;
  LineEditor& operator=(const LineEditor&) = delete;

  Line read(std::string prompt);
  void remember(const std::string& entry) { history_.add(entry); }

 private:
  static LineEditor& owner(EditLine* editor);
  int read_character(wchar_t& character);
  unsigned char complete();
  void list(const std::vector<std::string>& choices) const;

  Signals& signals_;
  Completer completer_;
  StatementHistory history_;
  FILE* screen_;
  std::unique_ptr<EditLine, void (*)(EditLine*)> editor_;
  std::string prompt_;
  bool abandoned_ = false;
};

}  // namespace weft::command
