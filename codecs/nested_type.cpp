#include "codecs/nested_type.hpp"

#include <deque>
#include <map>
#include <mutex>

#include <arrow/buffer.h>
#include <arrow/extension_type.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/reader.h>
#include <arrow/ipc/writer.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <arrow/util/base64.h>
#include <fmt/ranges.h>

#include "codecs/arrow_arrays.hpp"

namespace weft {
namespace {

using ArrowType = std::shared_ptr<arrow::DataType>;
using Id = arrow::Type;

/// Arrow's messages hold no deeper types, and a map takes two of their levels.
constexpr int most_levels = 30;

/// Null if it cannot be held.
ArrowType shape_of(const arrow::DataType& type, int level) {
  if (level > most_levels) return nullptr;
  if (type.id() == Id::DICTIONARY)
    return shape_of(*static_cast<const arrow::DictionaryType&>(type).value_type(), level);
  const arrow::DataType& parent = type.id() == Id::MAP ? *type.field(0)->type() : type;
  arrow::FieldVector parts;
  for (const auto& field : parent.fields()) {
    parts.push_back(arrow::field(field->name(), shape_of(*field->type(), level + 1)));
    if (!parts.back()->type()) return nullptr;
  }
  switch (type.id()) {
    case Id::LIST:
    case Id::LARGE_LIST: return arrow::list(parts[0]->type());
    case Id::FIXED_SIZE_LIST:
      return arrow::fixed_size_list(parts[0]->type(),
                                    static_cast<const arrow::FixedSizeListType&>(type).list_size());
    case Id::STRUCT: return arrow::struct_(parts);
    case Id::MAP: return arrow::map(parts[0]->type(), parts[1]->type());
    case Id::LARGE_STRING:
    case Id::STRING_VIEW: return arrow::utf8();
    case Id::LARGE_BINARY:
    case Id::BINARY_VIEW: return arrow::binary();
    default:
      if (type.id() == Id::EXTENSION && type.storage_id() != Id::FIXED_SIZE_BINARY) {
        const auto& storage = *static_cast<const arrow::ExtensionType&>(type).storage_type();
        return arrow::is_nested(storage.id()) || storage.id() == Id::DICTIONARY
                   ? nullptr
                   : shape_of(storage, level);
      }
      return parts.empty() && from_arrow(type) ? type.GetSharedPtr() : nullptr;
  }
}

std::string name_of(const arrow::DataType& shape) {
  const auto part = [](const arrow::DataType& of, int i) { return name_of(*of.field(i)->type()); };
  switch (shape.id()) {
    case Id::LIST: return part(shape, 0) + "[]";
    case Id::FIXED_SIZE_LIST:
      return fmt::format("{}[{}]", part(shape, 0),
                         static_cast<const arrow::FixedSizeListType&>(shape).list_size());
    case Id::MAP:
      return fmt::format("MAP({}, {})", part(*shape.field(0)->type(), 0),
                         part(*shape.field(0)->type(), 1));
    case Id::STRUCT: {
      std::vector<std::string> parts;
      for (const auto& field : shape.fields())
        parts.push_back(field->name() + ' ' + name_of(*field->type()));
      return fmt::format("STRUCT({})", fmt::join(parts, ", "));
    }
    default: {
      const Type own = from_arrow(shape).value_or(types::null);
      return to_arrow(own)->Equals(shape) ? own.name() : shape.ToString();
    }
  }
}

class Shapes {
 public:
  struct Entry {
    ArrowType type;
    std::string name;
    std::string record;
  };

  Type add(const ArrowType& shape) {
    const auto schema = checked(arrow::ipc::SerializeSchema(*arrow::schema({{"", shape}})));
    std::string record = arrow::util::base64_encode(schema->ToString());
    const std::lock_guard lock(mutex_);
    if (const auto known = by_record_.find(record); known != by_record_.end()) return known->second;
    const Type type{TypeId::nested, 0, 0, static_cast<uint32_t>(entries_.size())};
    entries_.push_back({shape, name_of(*shape), std::move(record)});
    return by_record_[entries_.back().record] = type;
  }

  std::optional<Type> find(std::string_view record) {
    const std::lock_guard lock(mutex_);
    const auto known = by_record_.find(record);
    return known == by_record_.end() ? std::nullopt : std::optional(known->second);
  }

  const Entry& operator[](Type type) {
    const std::lock_guard lock(mutex_);
    return entries_.at(type.shape);
  }

 private:
  std::mutex mutex_;
  std::deque<Entry> entries_;
  std::map<std::string_view, Type> by_record_;
};

Shapes& shapes() {
  static Shapes all;
  return all;
}

}  // namespace

std::optional<Type> nested_type(const arrow::DataType& type) {
  const ArrowType shape = shape_of(type, 0);
  if (!shape || !arrow::is_nested(shape->id())) return std::nullopt;
  return shapes().add(shape);
}

const ArrowType& arrow_shape(Type nested) { return shapes()[nested].type; }

const std::string& shape_name(Type nested) { return shapes()[nested].name; }

const std::string& shape_record(Type nested) { return shapes()[nested].record; }

Type type_of_shape_record(std::string_view record) {
  if (const auto known = shapes().find(record)) return *known;
  const arrow::Result<std::string> bytes = arrow::util::base64_decode(record);
  arrow::io::BufferReader in(arrow::Buffer::FromString(bytes.ValueOr("")));
  arrow::ipc::DictionaryMemo memo;
  const auto schema = arrow::ipc::ReadSchema(&in, &memo);
  if (schema.ok() && (*schema)->num_fields() == 1) {
    if (const auto type = nested_type(*(*schema)->field(0)->type())) return *type;
  }
  throw Error(ErrorKind::damaged, "a record holds an unknown nested type");
}

}  // namespace weft
