#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace weft::bundled {

/// A regular expression over rows, such as `H.P*.B`. Of the ways to match from a row, it takes the
/// first that a backtracking matcher would find, but it never backtracks: `scan` goes backwards
/// through the rows and notes which places in the pattern can still lead to a match, and `match`
/// then walks forwards through those alone.
class RowPattern {
 public:
  /// `symbols` are the names that `text` may use, in lower case. Throws `std::invalid_argument` if
  /// the pattern is malformed or too large.
  RowPattern(std::string_view text, const std::vector<std::string>& symbols);

  /// Prepares to match `row_count` rows. `holds(row, symbol)` says whether a row fits a symbol.
  template <class Holds>
  void scan(size_t row_count, const Holds& holds) {
    row_count_ = row_count;
    live_.assign(row_count * words_, 0);
    for (size_t row = row_count; row-- > 0;) {
      for (size_t i = 0; i < places_.size(); ++i) {
        if (can_go_on(places_[i], row + 1) && holds(row, places_[i].symbol))
          live_[row * words_ + i / 64] |= uint64_t{1} << i % 64;
      }
    }
  }

  /// Sets `symbols` to the symbol of each row of the preferred match of one or more rows from
  /// `start`, or clears it if there is none.
  void match(size_t start, std::vector<uint32_t>& symbols) const;

 private:
  class Compiler;

  /// Indexes into `places_`, the preferred one first. `done` stands for the end of the pattern.
  using Choices = std::vector<uint32_t>;
  static constexpr uint32_t done = UINT32_MAX;

  /// One mention of a symbol, and what may follow it.
  struct Place {
    uint32_t symbol = 0;
    Choices next;                    ///< If there are more rows.
    std::vector<uint64_t> next_set;  ///< The same places, as bits.
    bool may_stop = false;           ///< Whether `next` holds `done`.
    bool may_stop_at_end = false;    ///< After the last row, where `$` holds too.
  };

  bool can_go_on(const Place& place, size_t row) const {
    if (row == row_count_) return place.may_stop_at_end;
    uint64_t common = place.may_stop;
    for (size_t i = 0; i < words_; ++i) common |= place.next_set[i] & live_[row * words_ + i];
    return common != 0;
  }

  std::vector<Place> places_;
  Choices from_first_row_;
  Choices from_later_rows_;
  size_t words_ = 0;

  size_t row_count_ = 0;
  std::vector<uint64_t> live_;  ///< For each row, the places that take it on the way to a match.
};

}  // namespace weft::bundled
