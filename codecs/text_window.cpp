#include "codecs/text_window.hpp"

#include <simdjson.h>

#include <algorithm>
#include <utility>

#include "codecs/errors.hpp"
#include "codecs/names.hpp"
#include "codecs/simd.hpp"

namespace weft {
namespace {

constexpr size_t block_bytes = size_t{256} << 10;
constexpr size_t longest_row_bytes = size_t{256} << 20;
constexpr size_t npos = std::string_view::npos;

size_t count_lines(std::string_view text) {
  if (text.empty()) return 0;
  size_t count = text.back() == '\n' || text.back() == '\r';
  // Narrow sums take more bytes at once.
  for (size_t first = 0; first < text.size() - 1; first += UINT16_MAX) {
    count += simd::run(
        [at = text.data() + first, size = std::min<size_t>(text.size() - 1 - first, UINT16_MAX)] {
          uint16_t breaks = 0;
          for (size_t i = 0; i < size; ++i)
            breaks += (at[i] == '\n') | ((at[i] == '\r') & (at[i + 1] != '\n'));
          return breaks;
        });
  }
  return count;
}

}  // namespace

size_t line_size(std::string_view text) {
  // In steps, so that the search for a kind of break that the file never uses stays short.
  constexpr size_t step = 256;
  for (size_t start = 0; start < text.size(); start += step) {
    const std::string_view part = text.substr(start, step);
    const size_t end = std::min(part.find('\n'), part.find('\r'));
    if (end != npos) return start + end + (text.substr(start + end).starts_with("\r\n") ? 2 : 1);
  }
  return 0;
}

std::string_view whole_lines(std::string_view text) {
  while (!text.empty() && text.back() != '\n' && text.back() != '\r') text.remove_suffix(1);
  return text;
}

TextWindow::TextWindow(ByteSourcePtr source, std::string name, std::string encoding)
    : source_(encoding.empty() ? std::move(source) : recoded_bytes(std::move(source), encoding)),
      name_(std::move(name)),
      encoding_(std::move(encoding)) {}

TextWindow TextWindow::open(const UserInput& input, const std::string& encoding, ByteRange range) {
  const bool unpacks = range.begin == 0 && is_compressed(input);
  TextWindow window(unpacks ? unpacked_bytes(input) : bytes_in_range(input, range), input.path.name,
                    encoding);
  if (range.begin == 0) return window;
  window.droppable_ = "";
  window.offset_ = range.begin;
  window.lines_before_ = [input, end = range.begin, count = std::optional<size_t>()]() mutable {
    if (count) return *count;
    TextWindow before = open(input, {}, {0, end});
    while (before.grow()) before.consume(whole_lines(before.text()).size());
    return *(count = before.line_ - 1);
  };
  return window;
}

size_t TextWindow::line_at(size_t offset) const {
  return (lines_before_ ? lines_before_() : 0) + line_ + count_lines(text().substr(0, offset));
}

uint64_t TextWindow::offset_after(size_t size) {
  if (size == bytes_.size()) grow();
  const bool splits_break = size != 0 && text().substr(size - 1).starts_with("\r\n");
  return offset_ + size + splits_break;
}

bool TextWindow::grow() {
  if (ended_) return false;
  const size_t held = bytes_.size();
  if (held > longest_row_bytes)
    throw failure(0, "a row passes the limit of 256 MiB; is a quote not closed?");
  // A long row is parsed anew after each growth, so its writer gets as long as that would take.
  const auto patience_ms = static_cast<int>(held >> 20);
  bytes_.resize(held + std::max(block_bytes, held));
  size_t size = held;
  while (!ended_ && size + ByteSource::least_read_bytes <= bytes_.size()) {
    const auto count = source_->read(std::span(bytes_).subspan(size), patience_ms);
    if (!count) break;
    size += *count;
    ended_ = *count == 0;
  }
  bytes_.resize(size);
  if (offset_ == 0) refuse_compressed();
  if (text().starts_with(droppable_)) {
    offset_ += droppable_.size();
    bytes_.erase(bytes_.begin(), bytes_.begin() + std::ssize(std::exchange(droppable_, "")));
  }
  if (ended_ && !bytes_.empty() && bytes_.back() != '\n') bytes_.push_back('\n');
  return ended_ || size != held;
}

void TextWindow::refuse_compressed() const {
  if (starts_compressed(text()) || text().starts_with("PK\x03") ||
      text().starts_with("\xfd"
                         "7zXZ") ||
      text().starts_with("BZh91AY")) {
    throw error(ErrorKind::data, "{} is compressed, and only a gzip or zstd file is unpacked",
                name_)
        .with_remedy("unpack it first; save a spreadsheet as CSV");
  }
}

void TextWindow::consume(size_t size) {
  if (size == 0) return;
  line_ += count_lines(text().substr(0, size));
  offset_ += size;
  droppable_ = size == bytes_.size() && bytes_.back() == '\r' ? "\n" : "";
  bytes_.erase(bytes_.begin(), bytes_.begin() + static_cast<ptrdiff_t>(size));
}

std::string_view TextWindow::peek_line(size_t offset) {
  size_t size = 0;
  while ((size = line_size(text().substr(offset))) == 0 && grow()) {
  }
  return text().substr(offset, size);
}

std::string_view TextWindow::peek_content() {
  for (size_t offset = 0;;) {
    const std::string_view line = peek_line(offset);
    if (line.empty() || !trim(line).empty()) return trim(line);
    offset += line.size();
  }
}

bool TextWindow::skip_first_lines(size_t count) {
  while (!lines_before_ && line_ <= count) {
    size_t size = peek_line(0).size();
    if (size == 0) return false;
    for (size_t line = line_, more = size; line < count && more != 0; ++line) {
      more = line_size(text().substr(size));
      size += more;
    }
    consume(size);
  }
  return true;
}

Error TextWindow::failure(size_t offset, std::string_view cause) const {
  return error(ErrorKind::data, "{}, line {}: {}", name_, line_at(offset), cause);
}

Error TextWindow::encoding_failure(size_t offset) const {
  return failure(offset, "the text is not " + (encoding_.empty() ? "UTF-8" : encoding_))
      .with_remedy("name its encoding in an option such as ENCODING 'windows-1252' or 'utf-16'");
}

std::optional<TextWindow::Fault> TextWindow::encoding_fault(std::string_view part) const {
  if (simdjson::validate_utf8(part)) return std::nullopt;
  for (size_t size = 0;
       (size = line_size(part)) != 0 && simdjson::validate_utf8(part.substr(0, size));)
    part.remove_prefix(size);
  const size_t offset = part.data() - bytes_.data();
  return Fault{offset, encoding_failure(offset)};
}

}  // namespace weft
