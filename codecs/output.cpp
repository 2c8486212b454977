#include <algorithm>

#include <arrow/ipc/writer.h>
#include <weft/output.hpp>

#include "codecs/arrow_arrays.hpp"
#include "codecs/callback_stream.hpp"
#include "codecs/errors.hpp"
#include "codecs/file.hpp"
#include "codecs/format_value.hpp"
#include "codecs/hash.hpp"
#include "codecs/text_rows.hpp"

namespace weft {
namespace {

constexpr std::string_view output_name = "the output";

class LineWriter final : public RowWriter {
 public:
  LineWriter(int descriptor, TextRows lines)
      : descriptor_(descriptor),
        lines_(std::move(lines)),
        out_(lines_.header().begin(), lines_.header().end()) {}

  void write(const arrow::RecordBatch& batch) override {
    lines_.append(from_arrow(batch), out_);
    flush();
  }
  void flush() override {
    write_all(descriptor_, bytes_of({out_.data(), out_.size()}), output_name);
    out_.clear();
  }
  void finish() override { flush(); }

 private:
  int descriptor_;
  TextRows lines_;
  Buffer<char> out_;
};

/// Holds a page of rows at a time to learn the widths, which only ever grow.
class TableWriter final : public RowWriter {
 public:
  TableWriter(int descriptor, Schema schema)
      : descriptor_(descriptor), schema_(std::move(schema)), widths_(schema_.size()) {
    for (const Field& field : schema_) add_cell(field.name);
  }

  void write(const arrow::RecordBatch& batch) override {
    const Batch rows = from_arrow(batch);
    if (rows.rows == 0) return;
    std::vector<DictionaryPtr> texts;
    texts.reserve(rows.columns.size());
    for (const Vector& column : rows.columns) texts.push_back(value_texts(column.flat()));
    for (size_t row = 0; row < rows.rows; ++row) {
      for (size_t i = 0; i < texts.size(); ++i)
        add_cell(rows.columns[i].is_null(row) ? "NULL" : (*texts[i])[row]);
      if (cells_.size() >= page_cells) flush();
    }
  }
  void flush() override {
    append_page();
    write_all(descriptor_, bytes_of(out_), output_name);
    out_.clear();
  }
  void finish() override { flush(); }

 private:
  static constexpr size_t page_cells = 50'000;
  /// One long value overflows its column, and does not pad every other row.
  static constexpr size_t widest = 200;

  static size_t width_of(std::string_view text) {
    return std::ranges::count_if(text, [](char c) { return (c & 0xc0) != 0x80; });
  }

  void add_cell(std::string_view text) {
    size_t& width = widths_[cells_.size() % widths_.size()];
    append_escaped(cells_.emplace_back(), text);
    width = std::clamp(width_of(cells_.back()), width, widest);
  }

  void append_page() {
    for (size_t i = 0; i < cells_.size(); ++i) {
      const size_t column = i % widths_.size();
      const bool last = column + 1 == widths_.size();
      const bool right = schema_[column].type.is_number();
      const size_t gap = widths_[column] - std::min(widths_[column], width_of(cells_[i]));
      out_.append(right ? gap : 0, ' ').append(cells_[i]).append(right || last ? 0 : gap, ' ');
      out_ += last ? "\n" : "  ";
      if (last && !std::exchange(ruled_, true)) {
        for (const size_t width : widths_) out_.append(width, '-').append("  ");
        out_.replace(out_.size() - 2, 2, "\n");
      }
    }
    cells_.clear();
  }

  int descriptor_;
  std::string out_;
  Schema schema_;
  std::vector<size_t> widths_;
  std::vector<std::string> cells_;
  bool ruled_ = false;
};

class ArrowWriter final : public RowWriter {
 public:
  ArrowWriter(int descriptor, const std::shared_ptr<arrow::Schema>& schema)
      : writer_(checked(arrow::ipc::MakeStreamWriter(
            std::make_shared<CallbackStream>([descriptor](std::span<const uint8_t> bytes) {
              write_all(descriptor, bytes, output_name);
            }),
            schema))) {}

  void write(const arrow::RecordBatch& batch) override { check(writer_->WriteRecordBatch(batch)); }
  void finish() override { check(writer_->Close()); }

 private:
  std::shared_ptr<arrow::ipc::RecordBatchWriter> writer_;
};

}  // namespace

std::unique_ptr<RowWriter> RowWriter::open(Format format, int descriptor,
                                           const std::shared_ptr<arrow::Schema>& schema) {
  Schema fields = from_arrow(*schema);
  if (fields.empty()) throw Error(ErrorKind::usage, "a result without columns cannot be written");
  switch (format) {
    case Format::table: return std::make_unique<TableWriter>(descriptor, std::move(fields));
    case Format::csv: return std::make_unique<LineWriter>(descriptor, TextRows::csv(fields));
    case Format::json: return std::make_unique<LineWriter>(descriptor, TextRows::json(fields));
    case Format::arrow: break;
  }
  return std::make_unique<ArrowWriter>(descriptor, schema);
}

}  // namespace weft
