#pragma once

#include <string>

#include "codecs/vector.hpp"

namespace weft {

/// Appends a value that is not NULL, as text that reads back as the same value.
void append_value(std::string& out, const Vector& vector, size_t row);

/// That text for each row of a flat vector that has one or more, in a block that is padded.
/// `date_separator` stands between the date and the time of a TIMESTAMP.
DictionaryPtr value_texts(const Vector& vector, char date_separator = ' ');

/// The text of a value, or "NULL".
std::string value_text(const Vector& vector, size_t row = 0);

/// A value for a message: quoted unless it is a number, and cut short if it is long.
std::string value_literal(const Vector& vector, size_t row = 0);

}  // namespace weft
