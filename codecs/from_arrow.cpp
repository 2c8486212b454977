#include <arrow/array/array_binary.h>
#include <arrow/array/data.h>
#include <arrow/extension_type.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/util/bit_util.h>
#include <arrow/util/float16.h>
#include <fmt/ranges.h>

#include "codecs/arrow_arrays.hpp"
#include "codecs/calendar.hpp"
#include "codecs/errors.hpp"
#include "codecs/gather.hpp"
#include "codecs/limits.hpp"
#include "codecs/nested_type.hpp"
#include "codecs/nested_values.hpp"
#include "codecs/simd.hpp"
#include "codecs/utf8_entries.hpp"

namespace weft {
namespace {

using Array = std::shared_ptr<arrow::ArrayData>;
using Id = arrow::Type;

template <class ArrowType>
const ArrowType& as(const arrow::DataType& type) {
  return static_cast<const ArrowType&>(type);
}

bool is_uuid(const arrow::DataType& extension) {
  return as<arrow::ExtensionType>(extension).extension_name() == "arrow.uuid";
}

void unpack_bits(const Array& array, int buffer, uint8_t* out) {
  const uint8_t* bits = array->buffers[buffer]->data();
  for (int64_t row = 0; row < array->length; ++row) {
    out[row] = arrow::bit_util::GetBit(bits, array->offset + row);
  }
}

void check_range(const Vector& vector, Type type) {
  const ValueRange range = value_range(type);
  const bool fits = visit_bits(vector.type.layout(), [&]<class T>(T) {
    const auto [least, greatest] = simd::extremes(vector.data<T>(), vector.size);
    return range.holds(least) && range.holds(greatest);
  });
  for (size_t row = 0; !fits && row < vector.size; ++row) {
    if (!vector.is_null(row) && !range.holds(vector.integer(row))) {
      throw error(ErrorKind::data, "a value is out of range for {}", type.name());
    }
  }
}

/// Converts one array, whose validity is already in `result_`.
class Importer {
 public:
  Importer(const Array& array, Type type)
      : array_(array), result_{type, false, static_cast<size_t>(array->length)} {
    if (array->GetNullCount() != 0) unpack_bits(array, 0, make_validity(result_));
  }

  Vector run() {
    const arrow::DataType& type = *array_->type;
    switch (type.id()) {
      case Id::LIST:
      case Id::LARGE_LIST:
      case Id::FIXED_SIZE_LIST:
      case Id::STRUCT:
      case Id::MAP: return with_nulls_of(pack_nested(*array_, result_.type), result_);
      case Id::BOOL: return booleans();
      case Id::STRING:
      case Id::BINARY: return text(arrow::BinaryArray(retyped(arrow::binary())));
      case Id::LARGE_STRING:
      case Id::LARGE_BINARY: return text(arrow::LargeBinaryArray(retyped(arrow::large_binary())));
      case Id::STRING_VIEW:
      case Id::BINARY_VIEW: return text(arrow::BinaryViewArray(retyped(arrow::binary_view())));
      case Id::FIXED_SIZE_BINARY: return text(arrow::FixedSizeBinaryArray(array_));
      case Id::DICTIONARY: return dictionary();
      case Id::EXTENSION:
        return is_uuid(type) ? uuids()
                             : from_arrow(retyped(as<arrow::ExtensionType>(type).storage_type()));
      case Id::HALF_FLOAT:
        return convert<uint16_t>(
            [](uint16_t bits) { return arrow::util::Float16::FromBits(bits).ToFloat(); });
      case Id::FLOAT: return convert<float>();
      case Id::DOUBLE: return convert<double>();
      case Id::UINT8: return convert<uint8_t>();
      case Id::UINT16: return convert<uint16_t>();
      case Id::UINT32: return convert<uint32_t>();
      case Id::UINT64: return convert<uint64_t>();
      case Id::INT8: return convert<int8_t>();
      case Id::INT16: return convert<int16_t>();
      case Id::DATE64:
        return convert<int64_t>([](int64_t ms) { return floor_div(ms, 86'400'000); });
      case Id::DURATION:
        return convert<int64_t>([tick = power_of_ten(9 - 3 * as<arrow::DurationType>(type).unit())](
                                    int64_t ticks) { return Interval{0, ticks * tick}.pack(); });
      case Id::INTERVAL_MONTH_DAY_NANO:
        return convert<arrow::MonthDayNanoIntervalType::MonthDayNanos>([](auto in) {
          return Interval{in.months, Int128{in.days} * nanos_per_day + in.nanoseconds}.pack();
        });
      case Id::DECIMAL128: return convert<Int128>();
      default: return type.byte_width() == 4 ? convert<int32_t>() : convert<int64_t>();
    }
  }

 private:
  Array retyped(std::shared_ptr<arrow::DataType> type) const {
    Array copy = array_->Copy();
    copy->type = std::move(type);
    return copy;
  }

  template <class In, class Change = std::identity>
  Vector convert(Change change = {}) {
    const uint8_t* in = array_->buffers[1]->data() + array_->offset * sizeof(In);
    visit_values(result_.type.layout(), [&]<class Out>(Out) {
      if (std::is_same_v<In, Out> && std::is_same_v<Change, std::identity> &&
          reinterpret_cast<uintptr_t>(in) % sizeof(In) == 0) {
        result_.values = {array_->buffers[1], in};
        return;
      }
      const auto out = allocate_array<Out>(result_.size);
      for (size_t row = 0; row < result_.size; ++row) {
        In value;
        std::memcpy(&value, in + row * sizeof value, sizeof value);
        // NOLINTNEXTLINE(bugprone-signed-char-misuse): an int8 is a number, and keeps its sign.
        out.get()[row] = static_cast<Out>(change(value));
      }
      result_.values = out;
    });
    if (!result_.type.is(Family::floating) && !result_.type.is(Family::integer)) {
      check_range(result_, result_.type);
    }
    return result_;
  }

  Vector booleans() {
    auto [values, out] = make_vector<uint8_t>(result_.type, result_.size);
    unpack_bits(array_, 1, out);
    return with_nulls_of(values, result_);
  }

  Vector uuids() {
    const arrow::FixedSizeBinaryArray values(retyped(arrow::fixed_size_binary(16)));
    DictionaryBuilder texts;
    for (int64_t row = 0; row < array_->length; ++row) {
      const auto hex = [bytes = values.GetValue(row)](int from, int to) {
        return fmt::join(bytes + from, bytes + to, "");
      };
      texts.add(fmt::format("{:02x}-{:02x}-{:02x}-{:02x}-{:02x}", hex(0, 4), hex(4, 6), hex(6, 8),
                            hex(8, 10), hex(10, 16)));
    }
    return with_nulls_of(entries_of(std::move(texts).finish(), result_.type), result_);
  }

  template <class Strings>
  Vector text(const Strings& strings) {
    DictionaryPtr words;
    if constexpr (requires { strings.raw_value_offsets(); }) {
      words = copy_whole(strings.raw_value_offsets(), strings.raw_data());
    }
    if (!words) {
      DictionaryBuilder builder;
      for (int64_t row = 0; row < array_->length; ++row) {
        builder.add(result_.is_null(row) ? "" : strings.GetView(row));
      }
      words = std::move(builder).finish();
    }
    if (result_.type.is(Family::text)) require_utf8(*words);
    return with_nulls_of(entries_of(words, result_.type), result_);
  }

  /// Null if the strings have to go one by one, as when there are bytes under a NULL.
  template <class Offset>
  DictionaryPtr copy_whole(const Offset* in, const uint8_t* bytes) const {
    const size_t rows = result_.size;
    if (rows > limits::rows_held) return nullptr;
    const auto offsets = allocate_array<uint64_t>(rows + 1);
    *offsets = 0;
    const bool disordered = simd::any(rows, [in, first = in[0], out = offsets.get()](size_t row) {
      out[row + 1] = static_cast<uint64_t>(in[row + 1]) - static_cast<uint64_t>(first);
      return in[row + 1] < in[row];
    });
    if (disordered) throw Error(ErrorKind::data, "a string ends before it starts");
    if (result_.valid && simd::any(rows, [in, valid = result_.valid.get()](size_t row) {
          return valid[row] < (in[row + 1] != in[row]);
        })) {
      return nullptr;
    }
    const size_t size = offsets.get()[rows];
    const auto copy = allocate_array<char>(size);
    if (size != 0) std::memcpy(copy.get(), bytes + in[0], size);
    return std::make_shared<Dictionary>(Dictionary{rows, offsets, copy});
  }

  Vector dictionary() {
    Array indices = retyped(as<arrow::DictionaryType>(*array_->type).index_type());
    indices->dictionary = nullptr;
    const Vector codes = from_arrow(indices);
    const Vector entries = from_arrow(array_->dictionary).as(result_.type);
    Buffer<int32_t> rows(codes.size);
    const bool fits = visit_bits(codes.type.layout(), [&]<class T>(T) {
      return !simd::any(codes.size, [in = codes.data<T>(), valid = codes.valid.get(),
                                     out = rows.data(), count = entries.size](size_t row) {
        const bool present = !valid || valid[row];
        out[row] = present ? static_cast<int32_t>(in[row]) : no_row;
        return present && static_cast<Unsigned<T>>(in[row]) >= count;
      });
    });
    if (!fits) throw Error(ErrorKind::data, "a code lies outside its dictionary");
    return take_or_null(entries, rows);
  }

  const Array& array_;
  Vector result_;
};

Type required_type(const arrow::DataType& type, std::string_view owner) {
  if (const auto known = from_arrow(type)) return *known;
  throw error(ErrorKind::data, "{} has the type {}, which is not supported", owner,
              type.ToString());
}

}  // namespace

std::optional<Type> from_arrow(const arrow::DataType& type) {
  switch (type.id()) {
    case Id::NA: return types::null;
    case Id::BOOL: return types::boolean;
    case Id::INT8: return types::int8;
    case Id::UINT8:
    case Id::INT16: return types::int16;
    case Id::UINT16:
    case Id::INT32: return types::int32;
    case Id::UINT32:
    case Id::INT64: return types::int64;
    case Id::UINT64: return types::decimal(20, 0);
    case Id::HALF_FLOAT:
    case Id::FLOAT: return types::float32;
    case Id::DOUBLE: return types::float64;
    case Id::STRING:
    case Id::LARGE_STRING:
    case Id::STRING_VIEW: return types::string;
    case Id::BINARY:
    case Id::LARGE_BINARY:
    case Id::BINARY_VIEW:
    case Id::FIXED_SIZE_BINARY: return types::blob;
    case Id::DATE32:
    case Id::DATE64: return types::date;
    case Id::TIME32:
    case Id::TIME64: return types::time(3 * as<arrow::TimeType>(type).unit());
    case Id::DURATION:
    case Id::INTERVAL_MONTH_DAY_NANO: return types::interval;
    case Id::TIMESTAMP: {
      const auto& stamp = as<arrow::TimestampType>(type);
      Type result = types::timestamp(3 * stamp.unit());
      if (!stamp.timezone().empty()) result.id = TypeId::timestamptz;
      return result;
    }
    case Id::DECIMAL32:
    case Id::DECIMAL64:
    case Id::DECIMAL128: {
      const auto& decimal = as<arrow::DecimalType>(type);
      const Type result = types::decimal(decimal.precision(), decimal.scale());
      return result.is_well_formed() ? std::optional(result) : std::nullopt;
    }
    case Id::EXTENSION:
      return is_uuid(type) ? types::string
                           : from_arrow(*as<arrow::ExtensionType>(type).storage_type());
    case Id::DICTIONARY: {
      const auto entries = from_arrow(*as<arrow::DictionaryType>(type).value_type());
      return entries == types::string ? types::symbol : entries;
    }
    case Id::LIST:
    case Id::LARGE_LIST:
    case Id::FIXED_SIZE_LIST:
    case Id::STRUCT:
    case Id::MAP: return nested_type(type);
    default: return std::nullopt;
  }
}

Schema from_arrow(const arrow::Schema& schema) {
  Schema fields;
  for (const auto& field : schema.fields()) {
    fields.push_back({field->name(), required_type(*field->type(), "column " + field->name())});
  }
  return fields;
}

Vector from_arrow(const Array& array) {
  const Type type = required_type(*array->type, "a column");
  if (array->GetNullCount() == array->length) return null_constant(type, array->length);
  return Importer(array, type).run();
}

Batch from_users_arrow(const arrow::RecordBatch& batch) {
  check(batch.Validate());
  for (const auto& column : batch.columns()) {
    // The import checks the offsets, UTF-8 and codes of the usual text itself, and far faster.
    const Array& values = column->data()->dictionary ? column->data()->dictionary : column->data();
    if (values->type->id() != Id::STRING) check(column->ValidateFull());
  }
  return from_arrow(batch);
}

Batch from_arrow(const arrow::RecordBatch& batch) {
  Batch result{{}, static_cast<size_t>(batch.num_rows())};
  for (const Array& column : batch.column_data()) result.columns.push_back(from_arrow(column));
  return result;
}

}  // namespace weft
