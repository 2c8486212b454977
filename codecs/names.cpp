#include "codecs/names.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

#include <fmt/ranges.h>

namespace weft {
namespace {

char lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

/// Edits between two names, where swapping two neighbours is one.
size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> before(b.size() + 1);
  std::vector<size_t> last(b.size() + 1);
  std::vector<size_t> row(b.size() + 1);
  std::iota(last.begin(), last.end(), 0);
  for (size_t i = 1; i <= a.size(); ++i) {
    row[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({last[j] + 1, row[j - 1] + 1, last[j - 1] + (a[i - 1] != b[j - 1])});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], before[j - 2] + 1);
      }
    }
    before.swap(last);
    last.swap(row);
  }
  return last.back();
}

}  // namespace

std::string fold_case(std::string_view name) {
  std::string folded(name);
  std::ranges::transform(folded, folded.begin(), lower);
  return folded;
}

bool same_name(std::string_view left, std::string_view right) {
  return std::ranges::equal(left, right, {}, lower, lower);
}

std::string_view trim(std::string_view text) {
  const auto is_space = [](char c) { return c == ' ' || (c >= '\t' && c <= '\r'); };
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

std::string suggest(std::string_view name, std::span<const std::string> known) {
  constexpr size_t compared_bytes = 64;
  constexpr size_t listed = 8;
  const std::string folded = fold_case(name.substr(0, compared_bytes));
  const std::string* nearest = nullptr;
  size_t least = std::min(folded.size(), folded.size() / 3 + 2);
  for (const std::string& candidate : known) {
    const size_t distance = edit_distance(folded, fold_case(candidate.substr(0, compared_bytes)));
    if (distance < least) {
      least = distance;
      nearest = &candidate;
    }
  }
  if (nearest) return fmt::format("did you mean {}?", *nearest);
  if (known.empty()) return {};
  return fmt::format("the choices are {}{}",
                     fmt::join(known.first(std::min(listed, known.size())), ", "),
                     known.size() > listed ? ", ..." : "");
}

std::string counted(size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace weft
