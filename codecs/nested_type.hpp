#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include <arrow/type_fwd.h>

#include "codecs/type.hpp"

/// The types of lists, structs and maps. Each has a shape: the Arrow type of what it holds, without
/// the choices of layout that mean nothing to a user, such as the width of offsets. A process
/// numbers the shapes as it meets them, and keeps them. Safe to call from any thread.
namespace weft {

/// Nothing if it holds, at any depth, a type that no column can have.
std::optional<Type> nested_type(const arrow::DataType& type);

const std::shared_ptr<arrow::DataType>& arrow_shape(Type nested);
/// Such as "STRUCT(a INT, b STRING[])".
const std::string& shape_name(Type nested);

/// Stands for the shape in other processes.
const std::string& shape_record(Type nested);
/// Throws `ErrorKind::damaged` if it is no such record.
Type type_of_shape_record(std::string_view record);

}  // namespace weft
