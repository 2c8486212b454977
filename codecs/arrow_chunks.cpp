#include <arrow/buffer.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/writer.h>
#include <arrow/record_batch.h>

#include "codecs/arrow_arrays.hpp"
#include "codecs/arrow_pool.hpp"
#include "codecs/block_codec.hpp"
#include "codecs/chunk_format.hpp"
#include "codecs/gather.hpp"
#include "codecs/type_mark.hpp"
#include "codecs/wire_types.hpp"

namespace weft {
namespace {

namespace ipc = arrow::ipc;

class ArrowJoiner final : public ChunkFormat::Joiner {
 public:
  ArrowJoiner(std::unique_ptr<ipc::internal::IpcPayloadWriter> writer,
              const ipc::IpcPayload& schema)
      : writer_(std::move(writer)) {
    check(writer_->Start());
    check(writer_->WritePayload(schema));
  }

  void append(std::span<const uint8_t> chunk) override {
    arrow::io::BufferReader in(std::make_shared<arrow::Buffer>(chunk.data(), std::ssize(chunk)));
    const auto message = checked(ipc::ReadMessage(&in));
    if (!message) throw Error(ErrorKind::damaged, "a chunk of a file is empty");
    check(writer_->WritePayload({.type = message->type(),
                                 .metadata = message->metadata(),
                                 .body_buffers = {message->body()},
                                 .body_length = message->body_length()}));
  }
  void finish() override { check(writer_->Close()); }

 private:
  std::unique_ptr<ipc::internal::IpcPayloadWriter> writer_;
};

/// A SYMBOL is written as plain text, since a file can have only one dictionary for a column.
Type written_type(Type type) { return type == types::symbol ? types::string : type; }

/// A chunk is the message of one record batch.
class ArrowChunks final : public ChunkFormat {
 public:
  explicit ArrowChunks(wire::Export::Reader settings)
      : is_stream_(settings.getFormat() == wire::Export::Format::ARROW_STREAM) {
    Schema columns = read_schema(settings.getColumns());
    for (Field& column : columns) column.type = written_type(column.type);
    schema_ = marked_schema(read_schema(settings.getColumns()), columns);
    options_.memory_pool = arrow_pool();
    options_.use_threads = false;
    options_.codec = make_codec(settings.getCompression(), settings.getLevel());
  }

  Bytes encode(std::vector<Batch> rows) override {
    Batch all = concatenate(std::move(rows));
    for (Vector& column : all.columns) column.type = written_type(column.type);
    const auto out = checked(arrow::io::BufferOutputStream::Create(all.byte_count(), arrow_pool()));
    check(ipc::SerializeRecordBatch(*to_arrow(all, schema_), options_, out.get()));
    return bytes_in(checked(out->Finish()));
  }

  std::unique_ptr<Joiner> begin_file(arrow::io::OutputStream& out) override {
    ipc::IpcPayload schema;
    check(ipc::GetSchemaPayload(*schema_, options_, ipc::DictionaryFieldMapper(*schema_), &schema));
    return std::make_unique<ArrowJoiner>(
        checked(is_stream_ ? ipc::internal::MakePayloadStreamWriter(&out, options_)
                           : ipc::internal::MakePayloadFileWriter(&out, schema_, options_)),
        schema);
  }

 private:
  bool is_stream_;
  std::shared_ptr<arrow::Schema> schema_;
  ipc::IpcWriteOptions options_;
};

}  // namespace

std::unique_ptr<ChunkFormat> arrow_chunks(wire::Export::Reader settings) {
  return std::make_unique<ArrowChunks>(settings);
}

}  // namespace weft
