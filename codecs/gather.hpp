#pragma once

#include <span>

#include "codecs/vector.hpp"

/// Makes vectors out of the rows of others.
namespace weft {

using RowList = std::span<const int32_t>;

/// In a `RowList` for `take_or_null`, a row of NULLs.
inline constexpr int32_t no_row = -1;

Vector take(const Vector& vector, RowList rows);
Batch take(const Batch& batch, RowList rows);
Vector take_or_null(const Vector& vector, RowList rows);

/// One or more vectors of one type, end to end. Text from several dictionaries gets a common one.
Vector concatenate(std::span<const Vector> parts);
/// Frees each column of the parts as soon as it is copied.
Batch concatenate(std::vector<Batch> parts);

/// The same rows, as a constant if they are all alike, and with no validity if none is NULL.
Vector simplified(Vector vector);

/// `vector`, also NULL wherever `other` is. Both are flat.
Vector with_nulls_of(Vector vector, const Vector& other);

/// Applies a row-by-row function to text: to its dictionary, if that is the smaller job. The
/// function gets a flat vector and must give NULL for NULL. It may meet strings that no row uses.
template <class Function>
Vector map_text(const Vector& text, const Function& function) {
  const Vector rows = text.flat();
  if (2 * rows.dictionary->size > rows.size) return function(rows);
  const Vector mapped = function(entries_of(rows.dictionary, rows.type));
  return with_nulls_of(take(mapped, {rows.data<int32_t>(), rows.size}).flat(), rows);
}

}  // namespace weft
