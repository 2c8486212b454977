#include "codecs/nested_values.hpp"

#include <arrow/array/data.h>
#include <arrow/buffer_builder.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <arrow/util/binary_view_util.h>

#include "codecs/arrow_arrays.hpp"
#include "codecs/arrow_pool.hpp"
#include "codecs/nested_type.hpp"

namespace weft {
namespace {

using Array = arrow::ArrayData;
using Id = arrow::Type;

int32_t list_size(const arrow::DataType& type) {
  return static_cast<const arrow::FixedSizeListType&>(type).list_size();
}

Error too_large() {
  return {ErrorKind::resources, "a batch of a nested column passes Arrow's limit of 2 GiB"};
}

/// Appends values to `out`. A row is one of the array's own, before its offset is added.
struct Packer {
  void value(const Array& array, int64_t row) {
    if (array.type->id() == Id::DICTIONARY && array.IsValid(row))
      return value(*array.dictionary, code_at(array, row));
    out += static_cast<char>(array.IsValid(row));
    if (out.back() == 0) return;
    const int64_t at = array.offset + row;
    switch (array.type->storage_id()) {
      case Id::BOOL: out += static_cast<char>(arrow::bit_util::GetBit(raw(array, 1), at)); break;
      case Id::STRING:
      case Id::BINARY: return text<int32_t>(array, row);
      case Id::LARGE_STRING:
      case Id::LARGE_BINARY: return text<int64_t>(array, row);
      case Id::STRING_VIEW:
      case Id::BINARY_VIEW:
        return text(arrow::util::FromBinaryView(
            array.GetValues<arrow::BinaryViewType::c_type>(1)[row], array.buffers.data() + 2));
      case Id::LIST:
      case Id::MAP: return list<int32_t>(array, row);
      case Id::LARGE_LIST: return list<int64_t>(array, row);
      case Id::FIXED_SIZE_LIST:
        return values(array, at * list_size(*array.type), list_size(*array.type));
      case Id::STRUCT:
        for (const auto& child : array.child_data) value(*child, at);
        break;
      default:
        const int width = array.type->byte_width();
        out.append(array.GetValues<char>(1, at * width), width);
    }
  }

  static const uint8_t* raw(const Array& array, int buffer) {
    return array.GetValues<uint8_t>(buffer, 0);
  }

  static int64_t code_at(const Array& array, int64_t row) {
    const int width = array.type->byte_width();
    uint64_t code = 0;
    std::memcpy(&code, raw(array, 1) + (array.offset + row) * width, width);
    if (code >= static_cast<uint64_t>(array.dictionary->length))
      throw Error(ErrorKind::data, "a code lies outside its dictionary");
    return static_cast<int64_t>(code);
  }

  void count(int64_t number) {
    if (number > INT32_MAX) throw too_large();
    out.append(reinterpret_cast<const char*>(&number), sizeof(uint32_t));
  }

  void text(std::string_view bytes) {
    count(std::ssize(bytes));
    out += bytes;
  }

  template <class Offset>
  void text(const Array& array, int64_t row) {
    const Offset* ends = array.GetValues<Offset>(1) + row;
    text({array.GetValues<char>(2, ends[0]), static_cast<size_t>(ends[1] - ends[0])});
  }

  template <class Offset>
  void list(const Array& array, int64_t row) {
    const Offset* ends = array.GetValues<Offset>(1) + row;
    count(ends[1] - ends[0]);
    values(array, ends[0], ends[1] - ends[0]);
  }

  void values(const Array& parent, int64_t first, int64_t number) {
    for (int64_t i = 0; i < number; ++i) value(*parent.child_data[0], first + i);
  }

  std::string out;
};

std::string_view take_bytes(std::string_view& in, size_t count) {
  if (count > in.size()) throw Error(ErrorKind::damaged, "a nested value is cut short");
  const std::string_view taken = in.substr(0, count);
  in.remove_prefix(count);
  return taken;
}

/// Builds the array of one part of a shape.
class Unpacker {
 public:
  explicit Unpacker(std::shared_ptr<arrow::DataType> type) : type_(std::move(type)) {
    for (const auto& field : type_->fields()) children_.emplace_back(field->type());
    if (is_text() || is_list()) check(ends_.Append(0));
  }

  /// Takes one value from the start of `in`.
  void add(std::string_view& in) {
    if (take_bytes(in, 1)[0] == 0) return add_null();
    check(valid_.Append(true));
    if (type_->id() == Id::BOOL) return check(bits_.Append(take_bytes(in, 1)[0] != 0));
    if (width_ >= 0) return check(bytes_.Append(take_bytes(in, width_)));
    uint32_t count = repeats();
    if (is_text() || is_list()) {
      std::memcpy(&count, take_bytes(in, sizeof count).data(), sizeof count);
      if (count > static_cast<uint32_t>(INT32_MAX - end_)) throw too_large();
      check(ends_.Append(end_ += static_cast<int32_t>(count)));
    }
    if (is_text()) return check(bytes_.Append(take_bytes(in, count)));
    for (Unpacker& child : children_) {
      for (uint32_t i = 0; i < count; ++i) child.add(in);
    }
  }

  void add_null() {
    check(valid_.Append(false));
    if (is_text() || is_list()) return check(ends_.Append(end_));
    if (type_->id() == Id::BOOL) return check(bits_.Append(false));
    if (width_ >= 0) return check(bytes_.Append(width_, 0));
    for (Unpacker& child : children_) {
      for (uint32_t i = 0; i < repeats(); ++i) child.add_null();
    }
  }

  std::shared_ptr<Array> finish() {
    const int64_t rows = valid_.length();
    const int64_t nulls = valid_.false_count();
    arrow::BufferVector buffers{nulls == 0 || type_->id() == Id::NA ? nullptr
                                                                    : checked(valid_.Finish())};
    if (type_->id() == Id::BOOL) buffers.push_back(checked(bits_.Finish()));
    if (is_text() || is_list()) buffers.push_back(checked(ends_.Finish()));
    if (is_text() || width_ >= 0) buffers.push_back(checked(bytes_.Finish()));
    const auto array = Array::Make(type_, rows, std::move(buffers), nulls);
    for (Unpacker& child : children_) array->child_data.push_back(child.finish());
    return array;
  }

 private:
  bool is_text() const { return arrow::is_binary_like(type_->id()); }
  bool is_list() const { return type_->id() == Id::LIST || type_->id() == Id::MAP; }
  /// How many values each child has for one of a struct or of a list of fixed size.
  uint32_t repeats() const { return type_->id() == Id::FIXED_SIZE_LIST ? list_size(*type_) : 1; }

  std::shared_ptr<arrow::DataType> type_;
  int width_ = type_->id() == Id::BOOL ? -1 : type_->byte_width();
  int32_t end_ = 0;
  arrow::TypedBufferBuilder<bool> valid_{arrow_pool()};
  arrow::TypedBufferBuilder<bool> bits_{arrow_pool()};
  arrow::TypedBufferBuilder<int32_t> ends_{arrow_pool()};
  arrow::BufferBuilder bytes_{arrow_pool()};
  std::vector<Unpacker> children_;
};

}  // namespace

Vector pack_nested(const Array& array, Type type) {
  DictionaryBuilder values;
  Packer packer;
  for (int64_t row = 0; row < array.length; ++row) {
    packer.out.clear();
    packer.value(array, row);
    values.add(packer.out);
  }
  return entries_of(std::move(values).finish(), type);
}

std::shared_ptr<Array> unpack_nested(const Vector& vector) {
  Unpacker root(arrow_shape(vector.type));
  for (size_t row = 0; row < vector.size; ++row) {
    std::string_view in = vector.text(row);
    vector.is_null(row) ? root.add_null() : root.add(in);
  }
  return root.finish();
}

}  // namespace weft
