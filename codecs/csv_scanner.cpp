#include "codecs/csv_scanner.hpp"

#include <bit>

#include <hwy/highway.h>

#include "codecs/simd.hpp"
#include "codecs/text_window.hpp"

namespace weft {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr size_t block_bytes = 64;
static_assert(block_bytes <= block_padding_bytes);

/// A bit for each byte of a block that is `wanted`.
uint64_t find_in_block(const char* block, char wanted) {
  constexpr hn::CappedTag<uint8_t, block_bytes> lanes;
  const auto* bytes = reinterpret_cast<const uint8_t*>(block);
  const auto all = hn::Set(lanes, static_cast<uint8_t>(wanted));
  uint64_t found = 0;
  for (size_t at = 0; at < block_bytes; at += hn::Lanes(lanes))
    found |= hn::BitsFromMask(lanes, hn::Eq(hn::LoadU(lanes, bytes + at), all)) << at;
  return found;
}

uint64_t lowest(uint64_t bits) { return bits & -bits; }

/// Writes `value(bits)` for each set bit, dropping the lowest each time. It goes by `step` at once
/// to save branches, so some rubbish follows.
template <int step, class Value>
size_t write_each(uint64_t bits, uint32_t* out, const Value& value) {
  const size_t count = std::popcount(bits);
  do {
#pragma GCC unroll 16
    for (int i = 0; i < step; ++i) {
      *out++ = static_cast<uint32_t>(value(bits));
      bits &= bits - 1;
    }
  } while (bits != 0);
  return count;
}

}  // namespace

bool QuoteWalker::toggles(size_t at) {
  size_t before = at;
  if (!is_inside_) {
    while (before != 0 && text_[before - 1] == ' ' && delimiter_ != ' ') --before;
    saw_escapes_ |= at == after_closing_;
    return is_inside_ = at == after_closing_ || before == 0 || is_border(text_[before - 1]);
  }
  while (escape_ != 0 && before != 0 && text_[before - 1] == escape_) --before;
  if ((at - before) % 2 != 0) return false;
  is_inside_ = false;
  size_t after = after_closing_ = at + 1;
  if (is_border(text_[after]) || text_[after] == quote_) return true;
  while (text_[after] == ' ') ++after;
  if (!is_border(text_[after]) && !stray_) stray_ = at;
  return true;
}

std::optional<uint64_t> QuoteWalker::toggle_all(size_t at, uint64_t quotes, uint64_t borders) {
  uint64_t inside = quotes ^ uint64_t { is_inside_ };
#pragma GCC unroll 6
  for (int step = 1; step < 64; step *= 2) inside ^= inside << step;
  const uint64_t after_border = borders << 1 | uint64_t{at == 0 || is_border(text_[at - 1])};
  const bool border_follows = at + block_bytes < text_.size() && is_border(text_[at + block_bytes]);
  const uint64_t before_border = borders >> 1 | uint64_t{border_follows} << 63;
  if (escape_ != 0 || (quotes & ((inside & ~after_border) | (~inside & ~before_border))) != 0)
    return std::nullopt;
  is_inside_ = inside >> 63 != 0;
  return inside;
}

bool QuoteWalker::ends_inside() {
  for (size_t at = 0; (at = text_.find(quote_, at)) != std::string_view::npos; ++at) toggles(at);
  return is_inside_;
}

void CsvScanner::scan(std::string_view text) {
  constexpr size_t stride_bytes = size_t{16} << 10;
  text_ = text = whole_lines(text);
  QuoteWalker walker(text, options_);
  size_t cells = 0;
  uint64_t ends_inside = 0;  // All ones or all zeros.
  uint64_t ends_with_cr = 0;
  rows_ = 0;
  saw_quotes_ = false;
  for (size_t first = 0; first < text.size(); first += stride_bytes) {
    ends_.resize(std::max(ends_.size(), cells + stride_bytes + block_bytes));
    firsts_.resize(std::max(firsts_.size(), rows_ + stride_bytes + block_bytes));
    firsts_[0] = 0;
    simd::run([&] {
      const char delimiter = options_.delimiter;
      const char quote = options_.quote;
      const size_t last = std::min(first + stride_bytes, text.size());
      uint32_t* ends = ends_.data();
      uint32_t* firsts = firsts_.data() + 1;
      for (size_t at = first; at < last; at += block_bytes) {
        const char* block = text.data() + at;
        const uint64_t held = last - at < block_bytes ? (uint64_t{1} << (last - at)) - 1 : ~0ULL;
        const uint64_t crs = find_in_block(block, '\r');
        const uint64_t lfs = find_in_block(block, '\n');
        const uint64_t delimiters = find_in_block(block, delimiter);
        uint64_t inside = ends_inside;
        if (uint64_t quotes = quote == 0 ? 0 : find_in_block(block, quote) & held; quotes != 0) {
          saw_quotes_ = true;
          const auto all = walker.toggle_all(at, quotes, crs | lfs | delimiters);
          inside = all.value_or(inside);
          for (; !all && quotes != 0; quotes &= quotes - 1) {
            if (walker.toggles(at + std::countr_zero(quotes))) inside ^= -lowest(quotes);
          }
          ends_inside = -(inside >> 63);
        }
        const uint64_t breaks = (crs | (lfs & ~(crs << 1 | ends_with_cr))) & held & ~inside;
        const uint64_t borders = (delimiters & held & ~inside) | breaks;
        ends_with_cr = crs >> 63;
        rows_ += write_each<2>(breaks, firsts + rows_, [=](uint64_t left) {
          return cells + std::popcount(borders & (left ^ (left - 1)));
        });
        cells += write_each<12>(borders, ends + cells,
                                [=](uint64_t left) { return at + std::countr_zero(left); });
      }
    });
  }
  saw_escapes_ = walker.saw_escapes();
  stray_ = walker.stray();
}

std::string_view CsvScanner::unescaped(std::string_view text, Buffer<char>& room) const {
  if (text.find(options_.quote) == std::string_view::npos &&
      (options_.escape == 0 || text.find(options_.escape) == std::string_view::npos))
    return text;
  const auto is_special = [&](char c) {
    return c == options_.quote || (c != 0 && c == options_.escape);
  };
  const size_t start = room.size();
  for (size_t at = 0; at < text.size(); ++at) {
    at += is_special(text[at]) && at + 1 < text.size() && is_special(text[at + 1]);
    room.push_back(text[at]);
  }
  return {room.data() + start, room.size() - start};
}

}  // namespace weft
