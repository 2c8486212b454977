#include <arrow/array/data.h>
#include <arrow/buffer.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/util/bitmap_generate.h>

#include "codecs/arrow_arrays.hpp"
#include "codecs/calendar.hpp"
#include "codecs/errors.hpp"
#include "codecs/nested_type.hpp"
#include "codecs/nested_values.hpp"
#include "codecs/row_texts.hpp"
#include "codecs/text_pool.hpp"

namespace weft {
namespace {

using BufferPtr = std::shared_ptr<arrow::Buffer>;

class SharedBuffer final : public arrow::Buffer {
 public:
  SharedBuffer(std::shared_ptr<const void> bytes, size_t size)
      : arrow::Buffer(static_cast<const uint8_t*>(bytes.get()), static_cast<int64_t>(size)),
        owner_(std::move(bytes)) {}

 private:
  std::shared_ptr<const void> owner_;
};

template <class T, class Value>
BufferPtr buffer_of(size_t count, const Value& value) {
  const auto values = allocate_array<T>(count);
  for (size_t i = 0; i < count; ++i) values.get()[i] = static_cast<T>(value(i));
  return std::make_shared<SharedBuffer>(values, count * sizeof(T));
}

BufferPtr bitmap_of(const uint8_t* bytes, size_t count) {
  if (!bytes) return nullptr;
  const size_t size = (count + 7) / 8;
  const auto bits = allocate_array<uint8_t>(size);
  arrow::internal::GenerateBitsUnrolled(bits.get(), 0, static_cast<int64_t>(count),
                                        [&] { return *bytes++ != 0; });
  return std::make_shared<SharedBuffer>(bits, size);
}

arrow::MonthDayNanoIntervalType::MonthDayNanos arrow_interval(Int128 bits) {
  const Interval interval = Interval::unpack(bits);
  const Int128 days = interval.nanos / nanos_per_day;
  if (days != static_cast<int32_t>(days)) {
    throw Error(ErrorKind::data, "an INTERVAL has more days than Arrow can hold");
  }
  return {interval.months, static_cast<int32_t>(days),
          static_cast<int64_t>(interval.nanos % nanos_per_day)};
}

BufferPtr values_of(const Vector& in) {
  const auto integer = [&](size_t row) { return in.integer(row); };
  switch (in.type.id) {
    case TypeId::boolean: return bitmap_of(in.data<uint8_t>(), in.size);
    case TypeId::int8: return buffer_of<int8_t>(in.size, integer);
    case TypeId::int16: return buffer_of<int16_t>(in.size, integer);
    case TypeId::decimal: return buffer_of<Int128>(in.size, integer);
    case TypeId::float32:
      return buffer_of<float>(in.size, [&](size_t row) { return in.at<double>(row); });
    case TypeId::interval:
      return buffer_of<decltype(arrow_interval(0))>(
          in.size, [&](size_t row) { return arrow_interval(in.is_null(row) ? 0 : integer(row)); });
    default: return std::make_shared<SharedBuffer>(in.values, in.size * in.type.width_bytes());
  }
}

arrow::BufferVector text_buffers(const Vector& in, BufferPtr validity) {
  const DictionaryPtr texts = row_texts(in, INT32_MAX);
  if (!texts) {
    throw Error(ErrorKind::resources, "a batch passes Arrow's limit of 2 GiB of text in a column");
  }
  return {std::move(validity),
          buffer_of<int32_t>(in.size + 1, [at = texts->offsets.get()](size_t i) { return at[i]; }),
          std::make_shared<SharedBuffer>(texts->bytes, texts->byte_count())};
}

}  // namespace

void check(const arrow::Status& status) {
  if (status.ok()) return;
  throw Error(status.IsOutOfMemory() ? ErrorKind::resources : ErrorKind::data, status.message());
}

std::shared_ptr<arrow::DataType> to_arrow(Type type) {
  const auto unit = static_cast<arrow::TimeUnit::type>(type.scale / 3 % 4);
  switch (type.id) {
    case TypeId::null:
    case TypeId::int32: return arrow::int32();
    case TypeId::boolean: return arrow::boolean();
    case TypeId::int8: return arrow::int8();
    case TypeId::int16: return arrow::int16();
    case TypeId::int64: return arrow::int64();
    case TypeId::float32: return arrow::float32();
    case TypeId::float64: return arrow::float64();
    case TypeId::decimal: return arrow::decimal128(type.precision, type.scale);
    case TypeId::string: return arrow::utf8();
    case TypeId::symbol: return arrow::dictionary(arrow::int32(), arrow::utf8());
    case TypeId::blob: return arrow::binary();
    case TypeId::date: return arrow::date32();
    case TypeId::time: return type.scale <= 3 ? arrow::time32(unit) : arrow::time64(unit);
    case TypeId::timestamp: return arrow::timestamp(unit);
    case TypeId::timestamptz: return arrow::timestamp(unit, "UTC");
    case TypeId::nested: return arrow_shape(type);
    case TypeId::interval: break;
  }
  return arrow::month_day_nano_interval();
}

std::shared_ptr<arrow::Schema> to_arrow(const Schema& schema) {
  arrow::FieldVector fields;
  for (const Field& field : schema)
    fields.push_back(arrow::field(field.name, to_arrow(field.type)));
  return arrow::schema(std::move(fields));
}

std::shared_ptr<arrow::ArrayData> to_arrow(const Vector& vector) {
  if (vector.type.is(Family::nested)) return unpack_nested(vector);
  const Vector in = (vector.type == types::symbol ? with_own_dictionary(vector) : vector).flat();
  const auto rows = static_cast<int64_t>(in.size);
  BufferPtr validity = bitmap_of(in.valid.get(), in.size);
  if (in.type == types::string || in.type == types::blob) {
    return arrow::ArrayData::Make(to_arrow(in.type), rows, text_buffers(in, std::move(validity)));
  }
  auto array =
      arrow::ArrayData::Make(to_arrow(in.type), rows, {std::move(validity), values_of(in)});
  if (in.dictionary) array->dictionary = to_arrow(entries_of(in.dictionary, types::string));
  return array;
}

std::shared_ptr<arrow::DataType> to_arrow_coded(Type type) {
  if (type.layout() != Layout::coded) return to_arrow(type);
  return arrow::dictionary(arrow::int32(),
                           type.is(Family::text) ? arrow::large_utf8() : arrow::large_binary());
}

std::shared_ptr<arrow::ArrayData> to_arrow_coded(const Vector& vector) {
  const DictionaryPtr& words = vector.dictionary;
  if (!words) return to_arrow(vector);
  auto codes =
      to_arrow(Vector{types::int32, vector.constant, vector.size, vector.values, vector.valid});
  codes->type = to_arrow_coded(vector.type);
  codes->dictionary = arrow::ArrayData::Make(
      static_cast<const arrow::DictionaryType&>(*codes->type).value_type(),
      static_cast<int64_t>(words->size),
      {nullptr,
       std::make_shared<SharedBuffer>(words->offsets, (words->size + 1) * sizeof(uint64_t)),
       std::make_shared<SharedBuffer>(words->bytes, words->byte_count())});
  return codes;
}

std::shared_ptr<arrow::RecordBatch> to_arrow(const Batch& batch,
                                             std::shared_ptr<arrow::Schema> schema) {
  arrow::ArrayDataVector columns;
  for (const Vector& column : batch.columns) columns.push_back(to_arrow(column));
  return arrow::RecordBatch::Make(std::move(schema), static_cast<int64_t>(batch.rows),
                                  std::move(columns));
}

}  // namespace weft
