#include "codecs/text_pieces.hpp"

#include <array>
#include <utility>

#include "codecs/csv_scanner.hpp"
#include "codecs/side_by_side.hpp"
#include "codecs/text_window.hpp"

namespace weft {
namespace {

/// Whether some lines end inside quotes: if they start outside, and if they start inside.
using Outcomes = std::array<bool, 2>;

class Cutter {
 public:
  Cutter(const UserInput& input, const TextOptions& options,
         const std::function<void()>& check_cancelled)
      : input_(input), options_(options), check_cancelled_(check_cancelled) {}

  /// The start of the first line after `offset` that is outside quotes.
  uint64_t next_row(uint64_t offset, bool is_inside) const {
    TextWindow window = TextWindow::open(input_, {}, {offset});
    for (size_t end = 0;;) {
      const std::string_view line = window.peek_line(end);
      end += line.size();
      if (is_inside) is_inside = QuoteWalker(line, options_, true).ends_inside();
      if (line.empty() || !is_inside) return window.offset_after(end);
      if (end < window.text().size() / 2) continue;
      check_cancelled_();
      window.consume(std::exchange(end, 0));
    }
  }

  Outcomes outcomes(ByteRange lines) const {
    // A few quoted cells bring both readings together, and then what came before does not count.
    constexpr uint64_t tail_bytes = 32 << 10;
    if (lines.end - lines.begin > 4 * tail_bytes) {
      const Outcomes tail = walk({next_row(lines.end - tail_bytes, false), lines.end});
      if (tail[0] == tail[1]) return tail;
    }
    return walk(lines);
  }

 private:
  Outcomes walk(ByteRange range) const {
    Outcomes inside{false, true};
    TextWindow window = TextWindow::open(input_, {}, range);
    while (window.grow()) {
      check_cancelled_();
      const std::string_view lines = whole_lines(window.text());
      if (lines.find(options_.quote) != std::string_view::npos) {
        for (bool& state : inside) state = QuoteWalker(lines, options_, state).ends_inside();
      }
      window.consume(lines.size());
    }
    return inside;
  }

  const UserInput& input_;
  const TextOptions& options_;
  const std::function<void()>& check_cancelled_;
};

}  // namespace

std::vector<ByteRange> cut_into_pieces(const UserInput& input, const TextOptions& options,
                                       uint64_t piece_bytes,
                                       const std::function<void()>& check_cancelled) {
  const uint64_t count = (input.size + piece_bytes / 2) / piece_bytes;
  if (count < 2 || !options.encoding.empty() || is_compressed(input)) return {{}};
  const Cutter cutter(input, options, check_cancelled);
  TextWindow top = TextWindow::open(input);
  top.skip_first_lines(options.skipped_lines);
  top.peek_line(0);
  std::vector<uint64_t> lines{top.offset_after(0)};
  for (uint64_t i = 1; i < count; ++i) {
    const uint64_t offset = input.size / count * i;
    if (offset >= lines.back()) lines.push_back(cutter.next_row(offset, false));
  }
  std::vector<Outcomes> outcomes(lines.size() - 1);
  if (options.quote != 0) {
    side_by_side(outcomes.size(),
                 [&](size_t i) { outcomes[i] = cutter.outcomes({lines[i], lines[i + 1]}); });
  }
  std::vector<ByteRange> pieces{{}};
  bool is_inside = false;
  uint64_t cut = 0;
  for (size_t i = 1; i < lines.size(); ++i) {
    is_inside = outcomes[i - 1][is_inside];
    if (lines[i] <= cut) continue;
    cut = is_inside ? cutter.next_row(lines[i], true) : lines[i];
    if (cut >= input.size) break;
    pieces.back().end = cut;
    pieces.push_back({cut});
  }
  return pieces;
}

}  // namespace weft
