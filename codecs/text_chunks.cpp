#include <arrow/io/interfaces.h>

#include "codecs/arrow_arrays.hpp"
#include "codecs/block_codec.hpp"
#include "codecs/chunk_format.hpp"
#include "codecs/hash.hpp"
#include "codecs/text_rows.hpp"
#include "codecs/wire_types.hpp"

namespace weft {
namespace {

class PlainJoiner final : public ChunkFormat::Joiner {
 public:
  explicit PlainJoiner(arrow::io::OutputStream& out) : out_(out) {}

  void append(std::span<const uint8_t> chunk) override {
    check(out_.Write(chunk.data(), std::ssize(chunk)));
  }

 private:
  arrow::io::OutputStream& out_;
};

TextRows lines_of(wire::Export::Reader settings) {
  const Schema schema = read_schema(settings.getColumns());
  if (settings.getFormat() == wire::Export::Format::JSON) return TextRows::json(schema);
  TextRows lines =
      TextRows::csv(schema, static_cast<char>(settings.getDelimiter()), settings.getNullText());
  lines.mark_empty_rows(schema);
  return lines;
}

/// Each chunk is compressed by itself, since frames of gzip or of zstd may follow one another.
class TextChunks final : public ChunkFormat {
 public:
  explicit TextChunks(wire::Export::Reader settings)
      : lines_(lines_of(settings)),
        has_header_(settings.getHeader()),
        codec_(make_codec(settings.getCompression(), settings.getLevel())) {}

  Bytes encode(std::vector<Batch> rows) override {
    Buffer<char> text;
    text.reserve(last_size_ + last_size_ / 4);
    for (const Batch& batch : rows) lines_.append(batch, text);
    last_size_ = text.size();
    const auto owner = share(std::move(text));
    return packed({{owner, reinterpret_cast<const uint8_t*>(owner.get())}, last_size_});
  }

  std::unique_ptr<Joiner> begin_file(arrow::io::OutputStream& out) override {
    auto joiner = std::make_unique<PlainJoiner>(out);
    const std::string_view header = lines_.header();
    joiner->append(packed(Bytes::copy_of(bytes_of(has_header_ ? header : ""))).span());
    return joiner;
  }

 private:
  Bytes packed(const Bytes& text) { return codec_ ? compress(*codec_, text.span()) : text; }

  TextRows lines_;
  bool has_header_;
  std::unique_ptr<arrow::util::Codec> codec_;
  size_t last_size_ = 0;
};

}  // namespace

std::unique_ptr<ChunkFormat> text_chunks(wire::Export::Reader settings) {
  return std::make_unique<TextChunks>(settings);
}

}  // namespace weft
