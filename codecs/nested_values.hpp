#pragma once

#include <memory>

#include <arrow/type_fwd.h>

#include "codecs/vector.hpp"

/// A list, a struct or a map is held as one string of bytes, so that all that moves text moves it
/// too. Each value in it is a byte, 0 for NULL and otherwise 1, and then: the bytes of a number; a
/// 32-bit count, and the bytes of a string or the values of a list; or the values of a struct.
namespace weft {

/// `type` is the `nested_type` of the array's, and the array has one or more rows.
Vector pack_nested(const arrow::ArrayData& array, Type type);
/// An array of the vector's `arrow_shape`. Throws `ErrorKind::damaged` if a value is malformed.
std::shared_ptr<arrow::ArrayData> unpack_nested(const Vector& vector);

}  // namespace weft
