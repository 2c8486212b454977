#include "messages.hpp"

#include <algorithm>
#include <sstream>

#include <weft/terminal_text.hpp>

#include "lookup.hpp"

namespace weft::command {
namespace {

std::string remedy_of(const Error& failure) {
  return failure.remedy().empty() ? "" : "  " + printable(failure.remedy()) + '\n';
}

/// Empty if the place is not in the statement, as one in a view or an earlier function is not.
std::string marked_line(const Location& at, const Statement& statement, size_t width) {
  const Location& origin = statement.origin;
  if (!at.file || !origin.file || *at.file != *origin.file || at.line < origin.line) return "";
  std::istringstream lines(statement.text);
  std::string line;
  for (uint32_t number = origin.line; number <= at.line; ++number) {
    if (!std::getline(lines, line)) return "";
  }
  const uint32_t first_column = at.line == origin.line ? origin.column : 1;
  if (at.column < first_column) return "";
  std::ranges::replace(line, '\t', ' ');
  const auto step = [&](size_t offset, int direction) {
    do offset += direction;
    while (offset > 0 && offset < line.size() && (line[offset] & 0xc0) == 0x80);
    return offset;
  };
  size_t place = 0;
  for (uint32_t column = first_column; column < at.column && place < line.size(); ++column)
    place = step(place, 1);
  const size_t room = std::max<size_t>(width, 20) - 2;
  const auto before = [&](size_t start) { return printable(line.substr(start, place - start)); };
  size_t start = display_width(printable(line)) <= room ? 0 : place;
  while (start > 0 && display_width(before(start)) < room / 2) start = step(start, -1);
  const std::string left = (start == 0 ? "" : "…") + before(start);
  return "  " + cut_to_width(left + printable(line.substr(place)), room) + "\n  " +
         std::string(display_width(left), ' ') + "^\n";
}

/// Broken between words to fit `width`, unless that is 0.
std::string wrapped(std::string_view text, size_t first_indent, size_t indent, size_t width) {
  std::istringstream words(printable(text));
  std::string out;
  size_t used = 0;
  for (std::string word; words >> word;) {
    const bool breaks = !out.empty() && width != 0 && used + 1 + display_width(word) >= width;
    const size_t spaces = out.empty() ? first_indent : breaks ? indent : 1;
    out.append(breaks, '\n').append(spaces, ' ').append(word);
    used = (breaks ? 0 : used) + spaces + display_width(word);
  }
  return out.empty() ? out : out + '\n';
}

}  // namespace

std::string error_in_script(const Error& failure) {
  return (failure.location().line == 0 ? "weft: " : "") +
         printable(failure.with_remedy("").what()) + '\n' + remedy_of(failure);
}

std::string error_at_prompt(const Error& failure, const Statement& statement, size_t width) {
  if (failure.kind() == ErrorKind::cancelled) return "\ncancelled\n";
  const std::string place = marked_line(failure.location(), statement, width);
  return "error: " + printable(place.empty() ? failure.with_remedy("").what() : failure.cause()) +
         '\n' + place + remedy_of(failure);
}

std::string function_help(Session& session, std::string_view name, size_t width) {
  const std::string wanted = lower_case(name.substr(0, name.find_first_of("(;")));
  const auto find = [&](const std::string& condition) {
    return look_up(session,
                   "SELECT iif(usage = '', name, usage), description FROM system.functions WHERE " +
                       condition + " ORDER BY name",
                   {wanted});
  };
  auto found = find("lower(name) = lower($1)");
  if (found.empty()) found = find("contains(lower(name || ' ' || description), lower($1))");
  if (found.empty()) {
    throw Error(ErrorKind::usage, "no function is about " + wanted,
                "SHOW FUNCTIONS lists them all");
  }
  std::string out;
  for (const auto& row : found) out += wrapped(row[0], 0, 4, width) + wrapped(row[1], 2, 2, width);
  return out;
}

}  // namespace weft::command
