#pragma once

#include <optional>
#include <span>
#include <vector>

#include "codecs/text_pool.hpp"

namespace weft {

/// Turns key columns of any type into columns of 32- or 64-bit integers with no NULLs, "words",
/// which are all equal just where the keys are. NULL is a key like any other.
class KeyWords {
 public:
  /// Text that was never added gets a word that no added text has.
  enum class Use : uint8_t { adding, finding };

  /// Every call must give columns of the same types.
  std::vector<Vector> of(std::span<const Vector> keys, Use use);
  /// Starts afresh. If the same dictionary comes next, its strings need not be matched again.
  /// Nothing may have been looked for with `finding`.
  void clear();

 private:
  /// The pool of a key column.
  struct Text {
    TextPool& pool_for(const DictionaryPtr& next);

    TextPool pool;
    DictionaryPtr dictionary;  ///< The last that it met.
    bool is_left_over = false;
  };

  std::vector<Text> texts_;
  /// For each word, what stands under a NULL: a value that occurs, so as not to widen its range.
  std::vector<std::optional<int64_t>> fillers_;
  Vector no_nulls_ = integer_constant(types::int32, 0);
};

/// A flat word with `filler` where it is not `valid`. An unset filler becomes a value that occurs.
Vector fill_nulls(const Vector& word, const uint8_t* valid, std::optional<int64_t>& filler);

/// Calls `work(T{})` with the integer type of a word.
template <class Work>
decltype(auto) visit_word(const Vector& word, const Work& work) {
  return word.type.layout() == Layout::i64 ? work(int64_t{}) : work(int32_t{});
}

}  // namespace weft
