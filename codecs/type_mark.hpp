#pragma once

#include <memory>
#include <optional>

#include <arrow/type_fwd.h>

#include "codecs/type.hpp"

/// Where a file format lacks a type, the column is written as another, and its field says which it
/// was. Other programs see only the stand-in.
namespace weft {

/// `written` has the stand-ins of `columns`.
std::shared_ptr<arrow::Schema> marked_schema(const Schema& columns, const Schema& written);

/// The type of a field whose values are read as `stored`. They convert to it with nothing lost.
std::optional<Type> marked_type(const arrow::Field& field, std::optional<Type> stored);

}  // namespace weft
