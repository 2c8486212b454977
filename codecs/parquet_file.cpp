#include "codecs/parquet_file.hpp"

#include <algorithm>
#include <cmath>

#include <arrow/array/util.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>
#include <arrow/type.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>
#include <parquet/column_reader.h>
#include <parquet/exception.h>
#include <parquet/statistics.h>

#include "codecs/arrow_arrays.hpp"
#include "codecs/arrow_pool.hpp"
#include "codecs/canonical_key.hpp"
#include "codecs/errors.hpp"
#include "codecs/parquet_columns.hpp"
#include "codecs/type_mark.hpp"

namespace weft {
namespace {

using parquet::arrow::SchemaField;

constexpr int64_t most_batch_rows = 32'768;
constexpr int64_t most_batch_bytes = int64_t{4} << 20;

template <class Work>
auto reading(const std::string& path, const Work& work) {
  try {
    return work();
  } catch (const parquet::ParquetStatusException& failure) {
    throw error(failure.status().IsOutOfMemory() ? ErrorKind::resources : ErrorKind::data,
                "cannot read {} as Parquet: {}", path, failure.status().message());
  } catch (const parquet::ParquetException& failure) {
    throw error(ErrorKind::data, "cannot read {} as Parquet: {}", path, failure.what());
  } catch (const Error& failure) {
    if (failure.kind() != ErrorKind::data) throw;
    throw error(ErrorKind::data, "cannot read {} as Parquet: {}", path, failure.cause());
  }
}

void require_end_mark(const UserInput& input) {
  constexpr int64_t size = 4;
  const int64_t end = std::max(static_cast<int64_t>(input.size), size);
  if (checked(input.file->ReadAt(0, size))->ToString() == "PAR1" &&
      (end == size || checked(input.file->ReadAt(end - size, size))->ToString() != "PAR1"))
    throw Error(ErrorKind::data, "it is cut short, or is still being written");
}

std::unique_ptr<parquet::arrow::FileReader> open(const UserInput& input,
                                                 const ParquetFooter& footer = nullptr,
                                                 size_t column_count = 1) {
  // A page that is larger is read past the buffer, but each read from S3 is a request.
  constexpr int64_t local_buffer_bytes = int64_t{16} << 10;
  constexpr int64_t s3_buffers_bytes = int64_t{32} << 20;
  parquet::ReaderProperties file_properties(arrow_pool());
  file_properties.set_page_checksum_verification(true);
  file_properties.enable_buffered_stream();
  file_properties.set_buffer_size(
      is_on_s3(input.path.name)
          ? std::max<int64_t>(s3_buffers_bytes / std::max<size_t>(column_count, 4),
                              local_buffer_bytes)
          : local_buffer_bytes);
  parquet::arrow::FileReaderBuilder builder;
  const arrow::Status opened = builder.Open(input.file, file_properties, footer);
  if (!opened.ok()) require_end_mark(input);
  check(opened);
  parquet::ArrowReaderProperties properties(false);
  properties.set_pre_buffer(false);
  properties.set_arrow_extensions_enabled(true);
  return checked(builder.memory_pool(arrow_pool())->properties(properties)->Build());
}

/// Nothing if the field is left to Arrow's reader.
std::optional<Type> chunk_type(const parquet::arrow::FileReader& file, const SchemaField& field) {
  if (!field.is_leaf()) return std::nullopt;
  return chunk_type(*file.manifest().descr->Column(field.column_index),
                    from_arrow(*field.field->type()));
}

std::optional<Type> type_of(const parquet::arrow::FileReader& file, const SchemaField& field) {
  const std::optional<Type> own = chunk_type(file, field);
  return marked_type(*field.field, own ? own : from_arrow(*field.field->type()));
}

void add_leaves(const SchemaField& field, std::vector<int>& leaves) {
  if (field.is_leaf()) leaves.push_back(field.column_index);
  for (const SchemaField& child : field.children) add_leaves(child, leaves);
}

class ParquetReader final : public FileReader {
 public:
  ParquetReader(const UserInput& input, ParquetFooter& footer, const std::vector<uint32_t>& columns,
                uint32_t first_row_group, uint32_t row_group_count)
      : path_(input.path.name),
        file_(open(input, footer, columns.size())),
        footer_(footer = file_->parquet_reader()->metadata()),
        next_row_group_(static_cast<int>(first_row_group)),
        end_row_group_(static_cast<int>(first_row_group + row_group_count)) {
    for (const uint32_t position : columns) {
      const SchemaField& field = file_->manifest().schema_fields.at(position);
      columns_.push_back({field.column_index, chunk_type(*file_, field)});
      add_leaves(field, leaves_);
      if (!columns_.back().type) add_leaves(field, arrow_leaves_);
    }
  }

  std::optional<Batch> next() override {
    return reading(path_, [&]() -> std::optional<Batch> {
      while (next_row_ == row_count_) {
        if (next_row_group_ == end_row_group_) return std::nullopt;
        open_row_group(next_row_group_++);
      }
      Batch others{{}, std::min(batch_rows_, row_count_ - next_row_)};
      if (batches_) {
        const auto batch = checked(batches_->Next());
        if (!batch || batch->num_rows() == 0 || std::cmp_greater(batch->num_rows(), others.rows))
          throw Error(ErrorKind::data, "a column does not have the rows of its row group");
        others = from_arrow(*batch);
      }
      Batch batch{{}, others.rows};
      size_t next_other = 0;
      for (const Column& column : columns_) {
        batch.columns.push_back(column.chunk ? column.chunk->read(batch.rows)
                                             : std::move(others.columns.at(next_other++)));
      }
      first_row_ = std::exchange(next_row_, next_row_ + batch.rows);
      return batch;
    });
  }

  std::string place_of(size_t row) const override {
    for (int i = 0; i < next_row_group_ - 1; ++i) row += footer_->RowGroup(i)->num_rows();
    return fmt::format("row {}", first_row_ + row + 1);
  }

 private:
  struct Column {
    int leaf;
    std::optional<Type> type;  ///< Nothing if it comes from Arrow's reader.
    std::unique_ptr<ColumnChunk> chunk;
  };

  void open_row_group(int number) {
    const auto group = file_->parquet_reader()->RowGroup(number);
    const int64_t rows = std::max<int64_t>(group->metadata()->num_rows(), 0);
    next_row_ = 0;
    row_count_ = rows;
    if (rows == 0) return;
    double row_bytes = 1;
    for (const int leaf : leaves_) {
      const int64_t bytes = group->metadata()->ColumnChunk(leaf)->total_uncompressed_size();
      row_bytes += std::max(static_cast<double>(bytes) / static_cast<double>(rows), 8.0);
    }
    batch_rows_ =
        std::clamp<int64_t>(std::llround(most_batch_bytes / row_bytes), 1, most_batch_rows);
    for (Column& column : columns_) {
      if (!column.type) continue;
      column.chunk = open_chunk(*footer_->schema()->Column(column.leaf),
                                group->GetColumnPageReader(column.leaf), *column.type);
    }
    if (arrow_leaves_.empty()) return;
    batches_.reset();
    file_->set_batch_size(static_cast<int64_t>(batch_rows_));
    batches_ = checked(file_->GetRecordBatchReader({number}, arrow_leaves_));
  }

  std::string path_;
  std::unique_ptr<parquet::arrow::FileReader> file_;
  ParquetFooter footer_;
  std::vector<Column> columns_;
  std::vector<int> leaves_;
  std::vector<int> arrow_leaves_;
  std::unique_ptr<arrow::RecordBatchReader> batches_;
  int next_row_group_;
  int end_row_group_;
  // Within the row group.
  size_t row_count_ = 0;
  size_t batch_rows_ = 0;
  size_t first_row_ = 0;
  size_t next_row_ = 0;
};

/// The least and the greatest, or none. Text may be cut short, which leaves it a bound.
std::vector<Vector> extremes_of(const parquet::Statistics& statistics, Type type) {
  if (!statistics.HasMinMax()) return {};
  if (type.is(Family::text))
    return {text_constant(statistics.EncodeMin()), text_constant(statistics.EncodeMax())};
  std::array<std::shared_ptr<arrow::Scalar>, 2> scalars;
  if (!parquet::arrow::StatisticsAsScalars(statistics, &scalars[0], &scalars[1]).ok()) return {};
  std::vector<Vector> extremes;
  for (const auto& scalar : scalars) {
    // A duration, for one, is stored as a bare integer.
    if (!scalar || from_arrow(*scalar->type).value_or(types::null).family() != type.family())
      return {};
    try {
      extremes.push_back(from_arrow(checked(arrow::MakeArrayFromScalar(*scalar, 1))->data()));
    } catch (const Error&) {
      return {};  // It is out of range, which is for the reader of that row to say.
    }
  }
  if (!type.is(Family::floating)) return extremes;
  if (std::isnan(extremes[0].at<double>()) || std::isnan(extremes[1].at<double>())) return {};
  return {extremes[0], double_constant(NAN)};  // Statistics leave out NaN, which is the greatest.
}

ColumnBounds bounds_of(const parquet::ColumnChunkMetaData& chunk, Type type) {
  // There are none where their order is unknown, or their writer is known to get them wrong.
  const auto statistics = chunk.statistics();
  if (!statistics) return {};
  const bool counts_nulls = statistics->HasNullCount();
  if (counts_nulls && statistics->null_count() == chunk.num_values())
    return {std::string(null_key), std::string(null_key)};
  ColumnBounds bounds{.may_be_null = !counts_nulls || statistics->null_count() != 0};
  if (const std::vector<Vector> extremes = extremes_of(*statistics, type); !extremes.empty()) {
    bounds.least = encode_key(extremes[0]);
    bounds.greatest = encode_key(extremes[1]);
  }
  return bounds.least <= bounds.greatest ? bounds : ColumnBounds{};
}

}  // namespace

FileOutline outline_parquet(const UserInput& input) {
  return reading(input.path.name, [&] {
    const auto file = open(input);
    FileOutline outline;
    for (const SchemaField& field : file->manifest().schema_fields)
      outline.columns.push_back({field.field->name(), type_of(*file, field)});
    const auto footer = file->parquet_reader()->metadata();
    for (int i = 0; i < footer->num_row_groups(); ++i)
      outline.row_group_rows.push_back(std::max<int64_t>(footer->RowGroup(i)->num_rows(), 0));
    return outline;
  });
}

std::vector<std::vector<ColumnBounds>> parquet_bounds(const UserInput& input,
                                                      const std::vector<uint32_t>& columns) {
  return reading(input.path.name, [&] {
    const auto file = open(input);
    const auto footer = file->parquet_reader()->metadata();
    std::vector<std::vector<ColumnBounds>> bounds(footer->num_row_groups());
    for (int i = 0; i < footer->num_row_groups(); ++i) {
      const auto group = footer->RowGroup(i);
      for (const uint32_t position : columns) {
        const SchemaField& field = file->manifest().schema_fields.at(position);
        const std::optional<Type> type = field.is_leaf() ? type_of(*file, field) : std::nullopt;
        // The bytes of a UUID are not its text.
        const bool is_as_stored = type && field.field->type()->id() != arrow::Type::EXTENSION;
        bounds[i].push_back(is_as_stored ? bounds_of(*group->ColumnChunk(field.column_index), *type)
                                         : ColumnBounds{});
      }
    }
    return bounds;
  });
}

std::unique_ptr<FileReader> read_parquet(const UserInput& input, ParquetFooter& footer,
                                         const std::vector<uint32_t>& columns,
                                         uint32_t first_row_group, uint32_t row_group_count) {
  return reading(input.path.name, [&] {
    return std::make_unique<ParquetReader>(input, footer, columns, first_row_group,
                                           row_group_count);
  });
}

}  // namespace weft
