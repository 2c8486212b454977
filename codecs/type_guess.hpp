#pragma once

#include "codecs/cell_reader.hpp"

namespace weft {

class NotationReader;

/// Finds the type that every cell of a column is written as. The order of the cells does not count.
class TypeGuess {
 public:
  void admit(Cells cells, const NotationReader& notation);
  /// One text, which needs no padding.
  void admit(std::string_view text, const NotationReader& notation);
  /// The file marks some values as text, which may yet be dates or times.
  void admit_quoted();
  void merge(TypeGuess other) { forms_ |= other.forms_; }

  /// Numbers with commas are DOUBLE, and dates with the year last DATE, although they need an
  /// option to be read. So a query that uses them is told of that option, and others run.
  Type type() const;
  /// Whether no further cell could change the type from STRING.
  bool is_text_for_good() const;
  bool has_values() const;
  /// Whether some cell is words, as a column's name is, and not a value or a code of digits.
  bool has_words() const;

 private:
  uint32_t forms_ = 0;  ///< A bit for each way of writing that has been seen.
};

struct GuessedColumn {
  std::string name;
  TypeGuess guess;
};

}  // namespace weft
