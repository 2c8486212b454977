#include "codecs/type_mark.hpp"

#include <algorithm>
#include <array>

#include <arrow/type.h>
#include <arrow/util/key_value_metadata.h>

#include "codecs/arrow_arrays.hpp"

namespace weft {
namespace {

constexpr auto mark_key = "weft:type";

/// Each type, and what it is read as. Parquet has no times in whole seconds.
constexpr auto stand_ins = std::to_array<std::pair<Type, Type>>({
    {types::symbol, types::string},
    {types::interval, types::string},
    {types::time(0), types::time(3)},
    {types::timestamp(0), types::timestamp(3)},
});

}  // namespace

std::shared_ptr<arrow::Schema> marked_schema(const Schema& columns, const Schema& written) {
  arrow::FieldVector fields = to_arrow(written)->fields();
  for (size_t i = 0; i < fields.size(); ++i) {
    const Type type = columns[i].type;
    if (std::ranges::count(stand_ins, type, &std::pair<Type, Type>::first) != 0)
      fields[i] = fields[i]->WithMetadata(arrow::key_value_metadata({mark_key}, {type.name()}));
  }
  return arrow::schema(std::move(fields));
}

std::optional<Type> marked_type(const arrow::Field& field, std::optional<Type> stored) {
  const std::string mark = field.metadata() ? field.metadata()->Get(mark_key).ValueOr("") : "";
  for (const auto& [type, stand_in] : stand_ins) {
    if (stored == stand_in && mark == type.name()) return type;
  }
  return stored;
}

}  // namespace weft
