#include "codecs/table_writer.hpp"

#include <algorithm>

#include <arrow/record_batch.h>
#include <weft/terminal_text.hpp>

#include "codecs/arrow_arrays.hpp"
#include "codecs/errors.hpp"
#include "codecs/file.hpp"
#include "codecs/format_value.hpp"
#include "codecs/hash.hpp"
#include "codecs/names.hpp"

namespace weft {
namespace {

constexpr size_t page_cells = 50'000;
/// With no limit on the width, one long value overflows its column, and does not pad every row.
constexpr size_t widest = 200;
/// A column is left out rather than cut to less.
constexpr size_t narrowest = 16;
constexpr std::string_view gap = "  ";
constexpr std::string_view mark = "…";

/// Holds a page of rows at a time to learn the widths, which only ever grow. With a limit on the
/// rows, that page is the first and the latest ones.
class TableWriter final : public RowWriter {
 public:
  TableWriter(int descriptor, Schema schema, TableFit fit)
      : descriptor_(descriptor), schema_(std::move(schema)), fit_(fit), widths_(schema_.size()) {
    for (const Field& field : schema_) names_.push_back(printable(field.name));
  }

  void write(const arrow::RecordBatch& batch) override {
    const auto count = static_cast<size_t>(batch.num_rows());
    if (fit_.rows == 0) {
      hold(batch);
    } else {
      const size_t first = std::min(count, head_rows() - std::min(head_rows(), rows_));
      hold(*batch.Slice(0, first));
      hold(*batch.Slice(count - std::min(count - first, fit_.rows - head_rows())));
      if (const size_t most = fit_.rows * schema_.size();
          cells_.size() / schema_.size() > fit_.rows) {
        const auto tail = cells_.begin() + head_rows() * schema_.size();
        cells_.erase(tail, tail + (cells_.size() - most));
      }
    }
    rows_ += count;
  }

  void flush() override {
    if (fit_.rows == 0) write_page();
  }

  void finish() override {
    write_page();
    const bool lacks_columns = layout_.size() < schema_.size();
    if (!lacks_rows() && !lacks_columns) return;
    std::string note = counted(rows_, "row");
    if (lacks_rows()) note += fmt::format(" ({} shown)", fit_.rows);
    if (lacks_columns)
      note += fmt::format(", {} columns ({} shown)", schema_.size(), layout_.size());
    write_text(note + '\n');
  }

 private:
  size_t head_rows() const { return fit_.rows - fit_.rows / 2; }
  bool lacks_rows() const { return fit_.rows != 0 && rows_ > fit_.rows; }
  void write_text(std::string_view text) const {
    write_all(descriptor_, bytes_of(text), "the output");
  }

  void hold(const arrow::RecordBatch& batch) {
    if (batch.num_rows() == 0) return;
    const Batch rows = from_arrow(batch);
    std::vector<DictionaryPtr> texts;
    texts.reserve(rows.columns.size());
    for (const Vector& column : rows.columns) texts.push_back(value_texts(column.flat()));
    for (size_t row = 0; row < rows.rows; ++row) {
      for (size_t i = 0; i < texts.size(); ++i)
        cells_.push_back(printable(rows.columns[i].is_null(row) ? "NULL" : (*texts[i])[row]));
      if (cells_.size() >= page_cells) flush();
    }
  }

  /// The widths of the first columns, as many as are shown.
  std::vector<size_t> layout() const {
    std::vector<size_t> wanted;
    for (size_t i = 0; i < widths_.size(); ++i)
      wanted.push_back(std::max({widths_[i], display_width(names_[i]), size_t{1}}));
    if (fit_.width == 0) {
      for (size_t& width : wanted) width = std::min(width, widest);
      return wanted;
    }
    std::vector<size_t> given;
    size_t used = 0;
    const auto room = [&](size_t columns) {
      const size_t marked = columns < wanted.size() ? gap.size() + 1 : 0;
      return fit_.width - std::min(fit_.width, (columns - 1) * gap.size() + marked + used);
    };
    for (size_t i = 0; i < wanted.size(); ++i) {
      // Part of a number or a time would mislead.
      const Type type = schema_[i].type;
      const bool stays_whole = type.is_number() || type.is_instant() || type.is(Family::time);
      const size_t least = std::min(wanted[i], std::max(narrowest, stays_whole ? widths_[i] : 0));
      if (i > 0 && least > room(i + 1)) break;
      used += given.emplace_back(std::clamp<size_t>(room(i + 1), 1, least));
    }
    for (size_t before = 0; before != used;) {
      before = used;
      for (size_t i = 0; i < given.size() && room(given.size()) > 0; ++i) {
        if (given[i] < wanted[i]) ++given[i], ++used;
      }
    }
    return given;
  }

  template <class Cell>
  void append_line(std::string& out, const Cell& cell) const {
    for (size_t i = 0; i < layout_.size(); ++i) {
      const auto& whole = cell(i);
      const std::string cut = fit_.width == 0 ? "" : cut_to_width(whole, layout_[i]);
      const std::string_view text = fit_.width == 0 ? std::string_view(whole) : cut;
      const size_t spare = layout_[i] - std::min(layout_[i], display_width(text));
      const bool last = i + 1 == schema_.size();
      const bool right = schema_[i].type.is_number();
      out.append(right ? spare : 0, ' ').append(text).append(right || last ? 0 : spare, ' ');
      if (!last) out += gap;
    }
    if (layout_.size() < schema_.size()) out += mark;
    out += '\n';
  }

  void write_page() {
    const size_t columns = schema_.size();
    for (size_t i = 0; i < cells_.size(); ++i)
      widths_[i % columns] = std::max(widths_[i % columns], display_width(cells_[i]));
    std::string out;
    if (const auto before = std::exchange(layout_, layout());
        before.empty() || (fit_.width != 0 && before != layout_)) {
      append_line(out, [&](size_t i) { return names_[i]; });
      append_line(out, [&](size_t i) { return std::string(layout_[i], '-'); });
    }
    for (size_t row = 0; row < cells_.size() / columns; ++row) {
      append_line(out, [&](size_t i) -> const std::string& { return cells_[row * columns + i]; });
      if (lacks_rows() && row + 1 == head_rows()) append_line(out, [](size_t) { return mark; });
    }
    cells_.clear();
    write_text(out);
  }

  int descriptor_;
  Schema schema_;
  TableFit fit_;
  std::vector<std::string> names_;
  std::vector<size_t> widths_;  ///< Of the widest values that have been written.
  std::vector<size_t> layout_;  ///< Of the last page.
  std::vector<std::string> cells_;
  size_t rows_ = 0;
};

}  // namespace

std::unique_ptr<RowWriter> open_table_writer(int descriptor, Schema schema, TableFit fit) {
  return std::make_unique<TableWriter>(descriptor, std::move(schema), fit);
}

}  // namespace weft
