#include "codecs/byte_source.hpp"

#include <iconv.h>
#include <poll.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include <arrow/io/compressed.h>
#include <arrow/io/interfaces.h>
#include <arrow/util/compression.h>

#include "codecs/arrow_arrays.hpp"
#include "codecs/arrow_files.hpp"
#include "codecs/arrow_pool.hpp"
#include "codecs/errors.hpp"

namespace weft {
namespace {

class Pipe final : public ByteSource {
 public:
  explicit Pipe(File file) : file_(std::move(file)) {}

  std::optional<size_t> read(std::span<char> into, int patience_ms) override {
    pollfd wanted{file_.descriptor(), POLLIN, 0};
    int ready = 0;
    while ((ready = poll(&wanted, 1, patience_ms)) < 0 && errno == EINTR) {
    }
    return ready == 0 ? std::nullopt : std::optional(file_.read(into));
  }

 private:
  File file_;
};

class Stretch final : public ByteSource {
 public:
  Stretch(UserInput input, ByteRange range)
      : input_(std::move(input)),
        end_(std::min<uint64_t>(range.end, input_.size)),
        at_(std::min(range.begin, end_)) {}

  std::optional<size_t> read(std::span<char> into, int /*patience_ms*/) override {
    const size_t count = std::min<uint64_t>(into.size(), end_ - at_);
    if (count == 0) return 0;
    if (!is_on_s3(input_.path.name)) {
      fetch(into.first(count));
      at_ += count;
      return count;
    }
    // Each request to S3 is slow to start, so they grow for as long as the reader goes on.
    if (taken_ == ahead_.size()) {
      ahead_.resize(
          std::min<uint64_t>(std::clamp<size_t>(4 * taken_, count, count + (8 << 20)), end_ - at_));
      fetch(ahead_);
      taken_ = 0;
    }
    const size_t given = std::min(count, ahead_.size() - taken_);
    std::memcpy(into.data(), ahead_.data() + taken_, given);
    taken_ += given;
    at_ += given;
    return given;
  }

 private:
  void fetch(std::span<char> into) const {
    const int64_t count =
        required(input_.file->ReadAt(static_cast<int64_t>(at_), std::ssize(into), into.data()),
                 "read", input_.path.name);
    input_.require_unchanged(count == std::ssize(into));
  }

  UserInput input_;
  uint64_t end_;
  uint64_t at_;
  Buffer<char> ahead_;
  size_t taken_ = 0;
};

std::optional<arrow::Compression::type> compression_of(std::string_view start) {
  if (start.starts_with("\x1f\x8b")) return arrow::Compression::GZIP;
  // The second is a frame to skip, with which pzstd starts.
  if (start.starts_with("\x28\xb5\x2f\xfd") || start.starts_with("\x50\x2a\x4d\x18"))
    return arrow::Compression::ZSTD;
  return std::nullopt;
}

std::optional<arrow::Compression::type> compression_of(const UserInput& input) {
  std::array<char, 4> start{};
  Stretch(input, {}).read(start, 0);
  return compression_of({start.data(), start.size()});
}

class Unpacker final : public ByteSource {
 public:
  explicit Unpacker(const UserInput& input)
      : name_(input.path.name),
        codec_(checked(arrow::util::Codec::Create(compression_of(input).value()))),
        stream_(checked(arrow::io::CompressedInputStream::Make(
            codec_.get(),
            checked(arrow::io::RandomAccessFile::GetStream(input.file, 0,
                                                           static_cast<int64_t>(input.size))),
            arrow_pool()))) {}

  std::optional<size_t> read(std::span<char> into, int /*patience_ms*/) override {
    const arrow::Result<int64_t> count = stream_->Read(std::ssize(into), into.data());
    if (count.status().IsIOError()) {
      throw error(ErrorKind::data, "{} is truncated or damaged, and cannot be unpacked ({})", name_,
                  count.status().message());
    }
    return checked(count);
  }

 private:
  std::string name_;
  std::unique_ptr<arrow::util::Codec> codec_;
  std::shared_ptr<arrow::io::InputStream> stream_;
};

using Converter = std::unique_ptr<std::remove_pointer_t<iconv_t>, int (*)(iconv_t)>;

Converter converter_from(const std::string& encoding) {
  // A slash would start a flag such as //IGNORE, which loses text.
  if (encoding.find('/') != std::string::npos) return {nullptr, iconv_close};
  iconv_t opened = iconv_open("UTF-8", encoding.c_str());
  return {reinterpret_cast<intptr_t>(opened) == -1 ? nullptr : opened, iconv_close};
}

class Recoder final : public ByteSource {
 public:
  Recoder(ByteSourcePtr source, const std::string& encoding)
      : source_(std::move(source)), converter_(converter_from(encoding)) {
    if (!converter_) throw error(ErrorKind::usage, "unknown encoding {}", encoding);
  }

  std::optional<size_t> read(std::span<char> into, int patience_ms) override {
    char* out = into.data();
    size_t room = into.size() - 1;
    for (;;) {
      const bool failed =
          left_ != 0 && iconv(converter_.get(), &in_, &left_, &out, &room) == SIZE_MAX;
      if (failed && (errno == EILSEQ || (errno == EINVAL && ended_))) {
        *out++ = '\xFF';
        ++in_;
        --left_;
      }
      if (out == into.data() && ended_) iconv(converter_.get(), nullptr, nullptr, &out, &room);
      if (out != into.data() || ended_) return out - into.data();
      in_ = static_cast<char*>(std::memmove(held_.data(), in_, left_));
      const auto count = source_->read(std::span(held_).subspan(left_), patience_ms);
      if (!count) return std::nullopt;
      left_ += *count;
      ended_ = *count == 0;
    }
  }

 private:
  ByteSourcePtr source_;
  Converter converter_;
  Buffer<char> held_ = Buffer<char>(size_t{256} << 10);
  char* in_ = held_.data();
  size_t left_ = 0;
  bool ended_ = false;
};

}  // namespace

ByteSourcePtr bytes_of_pipe(File pipe) { return std::make_unique<Pipe>(std::move(pipe)); }

ByteSourcePtr bytes_in_range(UserInput input, ByteRange range) {
  return std::make_unique<Stretch>(std::move(input), range);
}

bool starts_compressed(std::string_view start) { return compression_of(start).has_value(); }
bool is_compressed(const UserInput& input) { return compression_of(input).has_value(); }

ByteSourcePtr unpacked_bytes(const UserInput& input) { return std::make_unique<Unpacker>(input); }

bool is_known_encoding(const std::string& encoding) { return converter_from(encoding) != nullptr; }

ByteSourcePtr recoded_bytes(ByteSourcePtr source, const std::string& encoding) {
  return std::make_unique<Recoder>(std::move(source), encoding);
}

}  // namespace weft
