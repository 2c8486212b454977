#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include <weft/error.hpp>

#include "codecs/byte_source.hpp"

namespace weft {

/// The size of the first line of `text` with its LF, CRLF or CR, or 0 if it has no line break.
size_t line_size(std::string_view text);
/// `text` up to the end of its last line break.
std::string_view whole_lines(std::string_view text);

/// The unread start of a text file or a pipe, which grows on demand. The text has no byte-order
/// mark, is in UTF-8 whatever the `encoding`, appears to end with a line break, and may be read
/// `block_padding_bytes` past its end.
class TextWindow {
 public:
  /// `name` is what errors call the file.
  TextWindow(ByteSourcePtr source, std::string name, std::string encoding);
  /// Unpacks a file that is compressed. Only one in plain UTF-8 may be given a `range`.
  static TextWindow open(const UserInput& input, const std::string& encoding = {},
                         ByteRange range = {});

  const std::string& name() const { return name_; }
  std::string_view text() const { return {bytes_.data(), bytes_.size()}; }
  /// The number in the file, from 1, of the line that is `offset` bytes into the text.
  size_t line_at(size_t offset) const;
  /// The place in a plain file of a line's start, which is `size` bytes into the text.
  uint64_t offset_after(size_t size);
  /// Whether the text is all that is left.
  bool ended() const { return ended_; }

  /// Adds what has arrived, up to a block. Returns false if nothing has changed: at the end, or
  /// because a pipe is empty for now.
  bool grow();
  /// Drops whole lines from the start.
  void consume(size_t size);
  /// The line at `offset` with its line break, growing as needed. Empty if there is none yet.
  std::string_view peek_line(size_t offset);
  /// The first line that is not blank, without the white space around it. Empty if there is none
  /// yet.
  std::string_view peek_content();
  /// Consumes what is left of the file's first `count` lines. Returns false if some are missing.
  /// A range that starts later has none of them.
  bool skip_first_lines(size_t count);

  /// An `ErrorKind::data` in the line at `offset`.
  Error failure(size_t offset, std::string_view cause) const;
  Error encoding_failure(size_t offset) const;

  struct Fault {
    size_t offset;  ///< Of the start of its line.
    Error error;
  };
  /// The first line that is not UTF-8, within `part` of the text.
  std::optional<Fault> encoding_fault(std::string_view part) const;

 private:
  void refuse_compressed() const;

  ByteSourcePtr source_;
  std::string name_;
  std::string encoding_;
  /// Counts the lines before a range, which only an error needs. Empty at the start of a file.
  std::function<size_t()> lines_before_;
  uint64_t offset_ = 0;  ///< Of the text in the file.
  Buffer<char> bytes_;
  /// What is dropped if it comes next: a byte-order mark, or the LF after a CR that was consumed.
  /// So a CR ends its line at once, with no wait to see what follows.
  std::string_view droppable_ = "\xEF\xBB\xBF";
  size_t line_ = 1;
  bool ended_ = false;
};

}  // namespace weft
