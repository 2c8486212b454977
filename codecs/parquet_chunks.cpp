#include <algorithm>

#include <arrow/array.h>
#include <arrow/io/memory.h>
#include <arrow/type.h>
#include <parquet/arrow/writer.h>
#include <parquet/exception.h>
#include <parquet/file_writer.h>
#include <parquet/statistics.h>

#include "codecs/arrow_arrays.hpp"
#include "codecs/arrow_pool.hpp"
#include "codecs/block_codec.hpp"
#include "codecs/cast.hpp"
#include "codecs/chunk_format.hpp"
#include "codecs/gather.hpp"
#include "codecs/parquet_pages.hpp"
#include "codecs/type_mark.hpp"
#include "codecs/wire_types.hpp"

namespace weft {
namespace {

using Properties = parquet::WriterProperties;
using Footer = std::shared_ptr<parquet::FileMetaData>;

constexpr size_t magic_bytes = sizeof parquet::kParquetMagic;

/// Parquet has no times in whole seconds, and its own INTERVAL has neither signs nor anything below
/// a millisecond.
Type written_type(Type type) {
  if (type.is(Family::time) || type.is(Family::timestamp))
    type.scale = std::max<uint8_t>(type.scale, 3);
  return type == types::interval ? types::string : type;
}

/// A file whose pages have been copied into another.
class Spliced {
 public:
  Spliced(std::span<const uint8_t> file, arrow::io::OutputStream& out)
      : shift_(checked(out.Tell()) - static_cast<int64_t>(magic_bytes)) {
    uint32_t footer_size = 0;
    const size_t ending = sizeof footer_size + magic_bytes;
    if (file.size() >= ending)
      std::memcpy(&footer_size, file.last(ending).data(), sizeof footer_size);
    if (file.size() < magic_bytes + footer_size + ending)
      throw Error(ErrorKind::damaged, "a chunk of a file is cut short");
    const auto pages = file.first(file.size() - ending - footer_size).subspan(magic_bytes);
    footer_ = parquet::FileMetaData::Make(pages.data() + pages.size(), &footer_size);
    check(out.Write(pages.data(), std::ssize(pages)));
  }

  /// Adds the columns of its one row group, at their new places. Returns that group.
  std::unique_ptr<parquet::RowGroupMetaData> list_in(parquet::RowGroupMetaDataBuilder& to) const {
    auto group = footer_->RowGroup(0);
    for (int i = 0; i < group->num_columns(); ++i)
      list(*group->ColumnChunk(i), *to.NextColumnChunk());
    return group;
  }

 private:
  void list(const parquet::ColumnChunkMetaData& column,
            parquet::ColumnChunkMetaDataBuilder& to) const {
    if (const auto statistics = column.encoded_statistics()) to.SetStatistics(*statistics);
    std::map<parquet::Encoding::type, int32_t> dictionary_pages;
    std::map<parquet::Encoding::type, int32_t> data_pages;
    for (const auto& [type, encoding, count] : column.encoding_stats())
      (type == parquet::PageType::DICTIONARY_PAGE ? dictionary_pages : data_pages)[encoding] =
          count;
    const bool has_dictionary = column.has_dictionary_page();
    to.Finish(column.num_values(), has_dictionary ? column.dictionary_page_offset() + shift_ : 0,
              -1, column.data_page_offset() + shift_, column.total_compressed_size(),
              column.total_uncompressed_size(), has_dictionary,
              has_dictionary && data_pages.contains(parquet::Encoding::PLAIN), dictionary_pages,
              data_pages);
  }

  int64_t shift_;
  Footer footer_;
};

std::shared_ptr<arrow::io::BufferOutputStream> memory_stream(int64_t capacity = 0) {
  return checked(arrow::io::BufferOutputStream::Create(capacity, arrow_pool()));
}

class ParquetJoiner final : public ChunkFormat::Joiner {
 public:
  ParquetJoiner(arrow::io::OutputStream& out, Footer empty, std::shared_ptr<Properties> properties)
      : out_(out),
        empty_(std::move(empty)),
        footer_(parquet::FileMetaDataBuilder::Make(empty_->schema(), std::move(properties))) {
    check(out_.Write(parquet::kParquetMagic, magic_bytes));
  }

  void append(std::span<const uint8_t> chunk) override {
    const Spliced file(chunk, out_);
    parquet::RowGroupMetaDataBuilder& to = *footer_->AppendRowGroup();
    const auto group = file.list_in(to);
    to.set_num_rows(group->num_rows());
    to.Finish(group->total_byte_size());
  }

  void finish() override {
    // In memory first, since the library would hide the kind of a failure to write.
    const auto bytes = memory_stream();
    parquet::WriteFileMetaData(*footer_->Finish(empty_->key_value_metadata()), bytes.get());
    check(out_.Write(checked(bytes->Finish())));
  }

 private:
  arrow::io::OutputStream& out_;
  Footer empty_;
  std::unique_ptr<parquet::FileMetaDataBuilder> footer_;
};

/// A chunk is a whole file of one row group.
class ParquetChunks final : public ChunkFormat {
 public:
  explicit ParquetChunks(wire::Export::Reader settings)
      : columns_(read_schema(settings.getColumns())),
        codec_(checked(arrow::util::Codec::GetCompressionType(settings.getCompression()))),
        level_(settings.getLevel()),
        properties_(Properties::Builder()
                        .memory_pool(arrow_pool())
                        ->compression(codec_)
                        ->compression_level(level_)
                        ->enable_store_decimal_as_integer()
                        ->enable_page_checksum()
                        ->disable_write_page_index()  // It would hold places in the chunk.
                        ->set_size_statistics_level(parquet::SizeStatisticsLevel::None)
                        ->build()) {
    for (Field& column : columns_) column.type = written_type(column.type);
    const auto writer =
        open(*marked_schema(read_schema(settings.getColumns()), columns_), memory_stream(),
             *parquet::ArrowWriterProperties::Builder().store_schema());
    check(writer->Close());
    empty_ = writer->metadata();
  }

  Bytes encode(std::vector<Batch> rows) override {
    try {
      return encode_group(concatenate(std::move(rows)));
    } catch (const parquet::ParquetStatusException& failure) {
      check(failure.status());
      throw;
    }
  }

  std::unique_ptr<Joiner> begin_file(arrow::io::OutputStream& out) override {
    return std::make_unique<ParquetJoiner>(out, empty_, properties_);
  }

 private:
  Bytes encode_group(Batch rows) {
    const auto out = memory_stream(last_size_ + last_size_ / 8);
    check(out->Write(parquet::kParquetMagic, magic_bytes));
    const auto footer = parquet::FileMetaDataBuilder::Make(empty_->schema(), properties_);
    parquet::RowGroupMetaDataBuilder& group = *footer->AppendRowGroup();
    group.set_num_rows(static_cast<int64_t>(rows.rows));
    for (size_t i = 0; i < columns_.size(); ++i) {
      const Vector column =
          cast(std::exchange(rows.columns[i], {}), columns_[i].type, CastMode::rounding);
      if (!has_own_pages(column.type)) {
        Spliced(file_of(column).span(), *out).list_in(group);
        continue;
      }
      parquet::ColumnChunkMetaDataBuilder& metadata = *group.NextColumnChunk();
      const auto pages =
          parquet::PageWriter::Open(out, codec_, &metadata, -1, -1, arrow_pool(), false, nullptr,
                                    nullptr, true, nullptr, nullptr, parquet::CodecOptions(level_));
      write_pages(column, *pages, metadata);
    }
    group.Finish(0);
    parquet::WriteFileMetaData(*footer->Finish(), out.get());
    last_size_ = checked(out->Tell());
    return bytes_in(checked(out->Finish()));
  }

  /// A file of this one column, from the library's writer.
  Bytes file_of(const Vector& column) const {
    const auto out = memory_stream();
    const auto writer = open(*to_arrow(Schema{{"only", column.type}}), out, {});
    check(writer->NewRowGroup());
    check(writer->WriteColumnChunk(*arrow::MakeArray(to_arrow(column))));
    check(writer->Close());
    return bytes_in(checked(out->Finish()));
  }

  std::unique_ptr<parquet::arrow::FileWriter> open(
      const arrow::Schema& schema, std::shared_ptr<arrow::io::OutputStream> out,
      parquet::ArrowWriterProperties::Builder from_arrow) const {
    return checked(
        parquet::arrow::FileWriter::Open(schema, arrow_pool(), std::move(out), properties_,
                                         from_arrow.set_time_adjusted_to_utc(false)->build()));
  }

  Schema columns_;
  arrow::Compression::type codec_;
  int level_;
  std::shared_ptr<Properties> properties_;
  Footer empty_;  ///< Of a file with no rows.
  int64_t last_size_ = 0;
};

}  // namespace

std::unique_ptr<ChunkFormat> parquet_chunks(wire::Export::Reader settings) {
  return std::make_unique<ParquetChunks>(settings);
}

}  // namespace weft
