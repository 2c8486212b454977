#include "plugins/bundled/row_pattern.hpp"

#include <algorithm>
#include <bitset>
#include <cctype>
#include <charconv>
#include <optional>
#include <stdexcept>

#include "plugins/bundled/clauses.hpp"

namespace weft::bundled {
namespace {

constexpr size_t most_leaves = 256;
constexpr size_t most_depth = 32;

struct Node {
  enum class Kind : uint8_t { symbol, start, end, sequence, either, optional, one_or_more };

  Kind kind;
  std::vector<Node> children = {};
  uint32_t symbol = 0;
  uint32_t place = 0;
  size_t leaves = 1;  ///< Symbols and anchors.
};
using Kind = Node::Kind;

class Parser {
 public:
  Parser(std::string_view text, const std::vector<std::string>& symbols)
      : text_(text), symbols_(symbols) {}

  Node whole() {
    Node node = either(0);
    if (!at_end()) throw wrong("needs '.' or '|'");
    return node;
  }

 private:
  std::invalid_argument wrong(const std::string& cause) const {
    return std::invalid_argument(
        "the clause PATTERN " + cause +
        (at_ < text_.size() ? ", at character " + std::to_string(at_ + 1) : ", at its end"));
  }
  bool at_end() {
    at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size());
    return at_ == text_.size();
  }
  bool take(char wanted) {
    if (at_end() || text_[at_] != wanted) return false;
    ++at_;
    return true;
  }

  void add(Node& parent, Node child) const {
    parent.leaves += child.leaves;
    if (parent.leaves > most_leaves) throw too_large();
    parent.children.push_back(std::move(child));
  }
  std::invalid_argument too_large() const {
    return wrong("passes the limit of " + std::to_string(most_leaves) +
                 " symbols and anchors, with counts written out");
  }
  static Node group(Kind kind) { return {.kind = kind, .leaves = 0}; }
  Node wrapped(Kind kind, Node child) const {
    Node node = group(kind);
    add(node, std::move(child));
    return node;
  }

  Node either(size_t depth) {
    if (depth > most_depth)
      throw wrong("passes the limit of " + std::to_string(most_depth) + " levels of nesting");
    Node node = wrapped(Kind::either, sequence(depth));
    while (take('|')) add(node, sequence(depth));
    return node;
  }

  /// An anchor needs no dot between it and its neighbour.
  Node sequence(size_t depth) {
    Node node = group(Kind::sequence);
    do {
      while (take('^')) {
        add(node, {Kind::start});
        take('.');
      }
      add(node, take('$') ? Node{Kind::end} : repeated(atom(depth)));
      while (take('$')) add(node, {Kind::end});
    } while (take('.'));
    return node;
  }

  Node atom(size_t depth) {
    if (take('(')) {
      Node node = either(depth + 1);
      if (!take(')')) throw wrong("needs ')'");
      return node;
    }
    const auto is_letter = [](unsigned char c) { return std::isalnum(c) || c == '_' || c > 127; };
    const std::string name(text_.begin() + at_,
                           std::find_if_not(text_.begin() + at_, text_.end(), is_letter));
    if (name.empty()) throw wrong("needs a symbol or '('");
    const auto found = std::ranges::find(symbols_, lower_case(name));
    if (found == symbols_.end()) throw wrong("names " + name + ", which is not in SYMBOLS");
    at_ += name.size();
    return {.kind = Kind::symbol, .symbol = static_cast<uint32_t>(found - symbols_.begin())};
  }

  Node repeated(const Node& node) {
    if (take('?')) return counted(node, 0, 1);
    if (take('*')) return counted(node, 0, std::nullopt);
    if (take('+')) return counted(node, 1, std::nullopt);
    if (!take('{')) return node;
    const std::optional<size_t> least = count();
    if (!least) throw wrong("needs a count");
    const std::optional<size_t> most = take(',') ? count() : least;
    if (most && *most < std::max<size_t>(*least, 1))
      throw wrong("needs an upper count of at least 1, and not below the lower");
    if (!take('}')) throw wrong("needs '}'");
    return counted(node, *least, most);
  }

  std::optional<size_t> count() {
    if (at_end()) return std::nullopt;
    size_t value = 0;
    const auto [end, error] = std::from_chars(&text_[at_], text_.data() + text_.size(), value);
    if (error == std::errc::invalid_argument) return std::nullopt;
    if (error != std::errc() || value > most_leaves) throw too_large();
    at_ = end - text_.data();
    return value;
  }

  /// `A{2,}` is `A.A+`, and `A{1,3}` is `A.(A.A?)?`.
  Node counted(const Node& node, size_t least, std::optional<size_t> most) const {
    Node all = group(Kind::sequence);
    for (size_t i = most ? 0 : 1; i < least; ++i) add(all, node);
    if (!most) {
      Node loop = wrapped(Kind::one_or_more, node);
      add(all, least > 0 ? std::move(loop) : wrapped(Kind::optional, std::move(loop)));
      return all;
    }
    Node tail = group(Kind::sequence);
    for (size_t i = least; i < *most; ++i) {
      Node longer = wrapped(Kind::sequence, node);
      add(longer, std::move(tail));
      tail = wrapped(Kind::optional, std::move(longer));
    }
    add(all, std::move(tail));
    return all;
  }

  std::string_view text_;
  const std::vector<std::string>& symbols_;
  size_t at_ = 0;
};

}  // namespace

/// Builds Glushkov's automaton, whose states are the places, with its moves in order of preference.
class RowPattern::Compiler {
 public:
  /// Which anchors hold between two rows.
  enum class Gap : uint8_t { start, middle, end };

  static void number(Node& node, std::vector<Place>& places) {
    for (Node& child : node.children) number(child, places);
    if (node.kind != Kind::symbol) return;
    node.place = places.size();
    places.emplace_back().symbol = node.symbol;
  }

  /// The places that can take the first row of `node`, with `done` where it can take none.
  static Choices first(const Node& node, Gap gap) {
    Choices all;
    switch (node.kind) {
      case Kind::symbol: return {node.place};
      case Kind::start: return gap == Gap::start ? Choices{done} : all;
      case Kind::end: return gap == Gap::end ? Choices{done} : all;
      case Kind::one_or_more: return first(node.children[0], gap);
      case Kind::optional: return joined(first(node.children[0], gap), {done});
      case Kind::either:
        for (const Node& child : node.children) all = joined(std::move(all), first(child, gap));
        return all;
      case Kind::sequence:
        all = {done};
        for (const Node& child : node.children) all = then(all, first(child, gap));
    }
    return all;
  }

  /// Sets what follows each place of `node`, given what comes `after` the node.
  static void link(const Node& node, Gap gap, Choices after, std::vector<Choices>& next) {
    if (node.kind == Kind::symbol) next[node.place] = after;
    // As in Perl, a round that takes no row ends the loop.
    if (node.kind == Kind::one_or_more) after = then(joined(first(node, gap), {done}), after);
    for (auto child = node.children.rbegin(); child != node.children.rend(); ++child) {
      link(*child, gap, after, next);
      if (node.kind == Kind::sequence) after = then(first(*child, gap), after);
    }
  }

 private:
  /// A choice that comes twice keeps its first rank.
  static Choices joined(Choices all, const Choices& more) {
    std::bitset<most_leaves + 1> seen;
    const auto bit = [](uint32_t choice) { return std::min<size_t>(choice, most_leaves); };
    for (const uint32_t choice : all) seen[bit(choice)] = true;
    for (const uint32_t choice : more) {
      if (!seen[bit(choice)]) all.push_back(choice);
    }
    return all;
  }

  /// `before`, with `after` in the place of its `done`.
  static Choices then(const Choices& before, const Choices& after) {
    const auto stop = std::ranges::find(before, done);
    if (stop == before.end()) return before;
    return joined(joined({before.begin(), stop}, after), {stop + 1, before.end()});
  }
};

RowPattern::RowPattern(std::string_view text, const std::vector<std::string>& symbols) {
  using Gap = Compiler::Gap;
  Node root = Parser(text, symbols).whole();
  Compiler::number(root, places_);
  words_ = (places_.size() + 63) / 64;

  from_first_row_ = Compiler::first(root, Gap::start);
  from_later_rows_ = Compiler::first(root, Gap::middle);
  std::erase(from_first_row_, done);
  std::erase(from_later_rows_, done);

  std::vector<Choices> next(places_.size());
  std::vector<Choices> next_at_end(places_.size());
  Compiler::link(root, Gap::middle, {done}, next);
  Compiler::link(root, Gap::end, {done}, next_at_end);
  for (size_t i = 0; i < places_.size(); ++i) {
    Place& place = places_[i];
    place.next = std::move(next[i]);
    place.next_set.resize(words_);
    for (const uint32_t choice : place.next) {
      if (choice != done) place.next_set[choice / 64] |= uint64_t{1} << choice % 64;
    }
    place.may_stop = std::ranges::count(place.next, done) > 0;
    place.may_stop_at_end = std::ranges::count(next_at_end[i], done) > 0;
  }
}

void RowPattern::match(size_t start, std::vector<uint32_t>& symbols) const {
  symbols.clear();
  const Choices* choices = start == 0 ? &from_first_row_ : &from_later_rows_;
  for (size_t row = start; row < row_count_; ++row) {
    const auto chosen = std::ranges::find_if(*choices, [&](uint32_t choice) {
      return choice == done || (live_[row * words_ + choice / 64] >> choice % 64 & 1);
    });
    if (chosen == choices->end() || *chosen == done) return;
    symbols.push_back(places_[*chosen].symbol);
    choices = &places_[*chosen].next;
  }
}

}  // namespace weft::bundled
