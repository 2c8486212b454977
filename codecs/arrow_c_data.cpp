#include "codecs/arrow_c_data.hpp"

#include <arrow/array/array_base.h>
#include <arrow/c/bridge.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "codecs/arrow_arrays.hpp"
#include "codecs/errors.hpp"

namespace weft {

ExportedRows::ExportedRows(const Batch& rows) : row_count_(static_cast<int64_t>(rows.rows)) {
  arrow::FieldVector fields;
  for (const Vector& column : rows.columns)
    fields.push_back(arrow::field("", to_arrow_coded(column.type)));
  const auto schema = arrow::schema(std::move(fields));
  check(arrow::ExportSchema(*schema, &schema_));
  chunks_.resize((rows.rows + WEFT_CHUNK_ROWS - 1) / WEFT_CHUNK_ROWS);
  for (size_t chunk = 0; chunk < chunks_.size(); ++chunk) {
    const size_t first = chunk * WEFT_CHUNK_ROWS;
    const size_t count = std::min<size_t>(WEFT_CHUNK_ROWS, rows.rows - first);
    arrow::ArrayDataVector columns;
    for (const Vector& column : rows.columns)
      columns.push_back(to_arrow_coded(column.slice(first, count)));
    check(arrow::ExportRecordBatch(
        *arrow::RecordBatch::Make(schema, static_cast<int64_t>(count), std::move(columns)),
        &chunks_[chunk]));
  }
}

ExportedRows::~ExportedRows() {
  for (ArrowArray& chunk : chunks_) {
    if (chunk.release) chunk.release(&chunk);
  }
  if (schema_.release) schema_.release(&schema_);
}

Vector copy_of_column(const ArrowArray* column, Type type, size_t rows) {
  if (!column || column->length != static_cast<int64_t>(rows))
    throw error(ErrorKind::data, "it does not have {} values", rows);
  ArrowArray borrowed = *column;
  borrowed.release = [](ArrowArray* array) { array->release = nullptr; };
  const auto array = checked(
      arrow::ImportArray(&borrowed, to_arrow(type == types::symbol ? types::string : type)));
  check(array->ValidateFull());
  Vector values = from_arrow(array->data()).as(type);
  if (!values.dictionary)
    values.values =
        Bytes::copy_of({values.data<uint8_t>(), values.held() * type.width_bytes()}).data;
  return values;
}

}  // namespace weft
