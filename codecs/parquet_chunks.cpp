#include <algorithm>

#include <arrow/array.h>
#include <arrow/io/memory.h>
#include <arrow/type.h>
#include <parquet/arrow/writer.h>
#include <parquet/file_writer.h>
#include <parquet/statistics.h>

#include "codecs/arrow_arrays.hpp"
#include "codecs/arrow_pool.hpp"
#include "codecs/block_codec.hpp"
#include "codecs/cast.hpp"
#include "codecs/chunk_format.hpp"
#include "codecs/gather.hpp"
#include "codecs/hash.hpp"
#include "codecs/text_pool.hpp"
#include "codecs/wire_types.hpp"

namespace weft {
namespace {

using Properties = parquet::WriterProperties;
using Footer = std::shared_ptr<parquet::FileMetaData>;

constexpr size_t magic_bytes = sizeof parquet::kParquetMagic;
/// A dictionary is used where its entries stand for so many rows each.
constexpr size_t least_rows_per_entry = 4;

/// Parquet's own INTERVAL has neither signs nor anything below a millisecond.
Type written_type(Type type) { return type == types::interval ? types::string : type; }

/// Judges by how many values of a sample are repeats.
bool has_few_values(const Vector& numbers) {
  constexpr size_t most_samples = 1'024;
  if (numbers.constant) return true;
  if (numbers.type.layout() == Layout::i128) return false;
  const size_t count = std::min(numbers.size, most_samples);
  const size_t stride = numbers.size / count;
  std::vector<Int128> sample(count);
  for (size_t i = 0; i < count; ++i)
    sample[i] = numbers.integer(i * stride + hash_word(i) % stride);
  std::ranges::sort(sample);
  const size_t repeats = std::ranges::unique(sample).size();
  return repeats * 2 * numbers.size >= count * count * least_rows_per_entry;
}

/// Copies the row groups of whole files, and lists them in one footer at their new places.
class ParquetJoiner final : public ChunkFormat::Joiner {
 public:
  ParquetJoiner(arrow::io::OutputStream& out, Footer empty, std::shared_ptr<Properties> properties)
      : out_(out),
        empty_(std::move(empty)),
        footer_(parquet::FileMetaDataBuilder::Make(empty_->schema(), std::move(properties))) {
    check(out_.Write(parquet::kParquetMagic, magic_bytes));
  }

  void append(std::span<const uint8_t> chunk) override {
    uint32_t footer_size = 0;
    const size_t ending = sizeof footer_size + magic_bytes;
    if (chunk.size() >= ending)
      std::memcpy(&footer_size, chunk.last(ending).data(), sizeof footer_size);
    if (chunk.size() < magic_bytes + footer_size + ending)
      throw Error(ErrorKind::damaged, "a chunk of a file is cut short");
    const auto pages = chunk.first(chunk.size() - ending - footer_size).subspan(magic_bytes);
    const Footer own = parquet::FileMetaData::Make(pages.data() + pages.size(), &footer_size);
    const int64_t shift = checked(out_.Tell()) - static_cast<int64_t>(magic_bytes);
    check(out_.Write(pages.data(), std::ssize(pages)));
    for (int i = 0; i < own->num_row_groups(); ++i) list(*own->RowGroup(i), shift);
  }

  void finish() override {
    // In memory first, since the library would hide the kind of a failure to write.
    const auto bytes = checked(arrow::io::BufferOutputStream::Create(0, arrow_pool()));
    parquet::WriteFileMetaData(*footer_->Finish(empty_->key_value_metadata()), bytes.get());
    check(out_.Write(checked(bytes->Finish())));
  }

 private:
  void list(const parquet::RowGroupMetaData& group, int64_t shift) {
    parquet::RowGroupMetaDataBuilder& to = *footer_->AppendRowGroup();
    to.set_num_rows(group.num_rows());
    for (int i = 0; i < group.num_columns(); ++i)
      list(*group.ColumnChunk(i), shift, *to.NextColumnChunk());
    to.Finish(group.total_byte_size());
  }

  static void list(const parquet::ColumnChunkMetaData& column, int64_t shift,
                   parquet::ColumnChunkMetaDataBuilder& to) {
    if (const auto statistics = column.encoded_statistics()) to.SetStatistics(*statistics);
    std::map<parquet::Encoding::type, int32_t> dictionary_pages;
    std::map<parquet::Encoding::type, int32_t> data_pages;
    for (const auto& [type, encoding, count] : column.encoding_stats())
      (type == parquet::PageType::DICTIONARY_PAGE ? dictionary_pages : data_pages)[encoding] =
          count;
    const bool has_dictionary = column.has_dictionary_page();
    to.Finish(column.num_values(), has_dictionary ? column.dictionary_page_offset() + shift : 0, -1,
              column.data_page_offset() + shift, column.total_compressed_size(),
              column.total_uncompressed_size(), has_dictionary,
              has_dictionary && data_pages.contains(parquet::Encoding::PLAIN), dictionary_pages,
              data_pages);
  }

  arrow::io::OutputStream& out_;
  Footer empty_;
  std::unique_ptr<parquet::FileMetaDataBuilder> footer_;
};

/// A chunk is a whole file of one row group.
class ParquetChunks final : public ChunkFormat {
 public:
  explicit ParquetChunks(wire::Export::Reader settings)
      : columns_(read_schema(settings.getColumns())) {
    for (Field& column : columns_) column.type = written_type(column.type);
    properties_.memory_pool(arrow_pool())
        ->compression(checked(arrow::util::Codec::GetCompressionType(settings.getCompression())))
        ->compression_level(settings.getLevel())
        ->enable_store_decimal_as_integer()
        ->enable_page_checksum()
        ->write_batch_size(page_rows)
        ->max_rows_per_page(page_rows)
        // These would hold places in the chunk.
        ->disable_write_page_index()
        ->set_size_statistics_level(parquet::SizeStatisticsLevel::None);
  }

  Bytes encode(std::vector<Batch> rows) override {
    Batch all = concatenate(std::move(rows));
    Properties::Builder properties = properties_;
    arrow::FieldVector fields;
    arrow::ArrayVector arrays;
    for (size_t i = 0; i < columns_.size(); ++i) {
      Vector column = cast(std::exchange(all.columns[i], {}), columns_[i].type, CastMode::rounding);
      const bool is_text = column.type.is(Family::text);
      if (is_text) column = with_own_dictionary(column);
      const bool is_coded = is_text ? column.dictionary->size * least_rows_per_entry <= column.size
                                    : column.dictionary || has_few_values(column);
      if (!is_coded) properties.disable_dictionary(columns_[i].name);
      if (is_text) column.type = is_coded ? types::symbol : types::string;
      arrays.push_back(arrow::MakeArray(to_arrow(column)));
      fields.push_back(arrow::field(columns_[i].name, arrays.back()->type()));
    }
    const auto out = checked(arrow::io::BufferOutputStream::Create(last_size_, arrow_pool()));
    const auto writer = open(arrow::Schema(fields), out, properties.build(), {});
    check(writer->NewRowGroup());
    for (const auto& array : arrays) check(writer->WriteColumnChunk(*array));
    check(writer->Close());
    last_size_ = checked(out->Tell()) * 9 / 8;
    return bytes_in(checked(out->Finish()));
  }

  std::unique_ptr<Joiner> begin_file(arrow::io::OutputStream& out) override {
    if (!empty_) {
      const auto writer =
          open(*to_arrow(columns_), std::make_shared<arrow::io::MockOutputStream>(),
               properties_.build(), *parquet::ArrowWriterProperties::Builder().store_schema());
      check(writer->Close());
      empty_ = writer->metadata();
    }
    return std::make_unique<ParquetJoiner>(out, empty_, properties_.build());
  }

 private:
  static constexpr int64_t page_rows = 131'072;

  static std::unique_ptr<parquet::arrow::FileWriter> open(
      const arrow::Schema& schema, std::shared_ptr<arrow::io::OutputStream> out,
      std::shared_ptr<Properties> properties, parquet::ArrowWriterProperties::Builder from_arrow) {
    return checked(parquet::arrow::FileWriter::Open(
        schema, arrow_pool(), std::move(out), std::move(properties),
        from_arrow.set_time_adjusted_to_utc(false)->build()));
  }

  Schema columns_;
  Properties::Builder properties_;
  int64_t last_size_ = 0;
  Footer empty_;  ///< Of a file with no rows.
};

}  // namespace

std::unique_ptr<ChunkFormat> parquet_chunks(wire::Export::Reader settings) {
  return std::make_unique<ParquetChunks>(settings);
}

}  // namespace weft
