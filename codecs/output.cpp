#include <algorithm>

#include <arrow/ipc/writer.h>
#include <arrow/record_batch.h>
#include <weft/output.hpp>

#include "codecs/arrow_arrays.hpp"
#include "codecs/callback_stream.hpp"
#include "codecs/errors.hpp"
#include "codecs/file.hpp"
#include "codecs/hash.hpp"
#include "codecs/side_by_side.hpp"
#include "codecs/table_writer.hpp"
#include "codecs/text_rows.hpp"

namespace weft {
namespace {

constexpr std::string_view output_name = "the output";

class LineWriter final : public RowWriter {
 public:
  LineWriter(int descriptor, TextRows lines)
      : descriptor_(descriptor), lines_(std::move(lines)), parts_(1) {
    parts_[0].assign(lines_.header().begin(), lines_.header().end());
  }

  void write(const arrow::RecordBatch& batch) override {
    const auto rows = static_cast<size_t>(batch.num_rows());
    const size_t count = std::clamp<size_t>(rows * batch.num_columns() / part_cells, 1, most_parts);
    if (parts_.size() < count) parts_.resize(count);
    side_by_side(count, [&](size_t part) {
      const size_t first = rows * part / count;
      lines_.append(from_arrow(*batch.Slice(first, rows * (part + 1) / count - first)),
                    parts_[part]);
    });
    flush();
  }
  void flush() override {
    for (Buffer<char>& part : parts_) {
      write_all(descriptor_, bytes_of({part.data(), part.size()}), output_name);
      part.clear();
    }
  }
  void finish() override { flush(); }

 private:
  /// Enough to repay a thread of its own.
  static constexpr size_t part_cells = 20'000;
  static constexpr size_t most_parts = 8;

  int descriptor_;
  TextRows lines_;
  std::vector<Buffer<char>> parts_;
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
                                           const std::shared_ptr<arrow::Schema>& schema,
                                           TableFit fit) {
  Schema fields = from_arrow(*schema);
  if (fields.empty()) throw Error(ErrorKind::usage, "a result without columns cannot be written");
  switch (format) {
    case Format::table: return open_table_writer(descriptor, std::move(fields), fit);
    case Format::csv: return std::make_unique<LineWriter>(descriptor, TextRows::csv(fields));
    case Format::json: return std::make_unique<LineWriter>(descriptor, TextRows::json(fields));
    case Format::arrow: break;
  }
  return std::make_unique<ArrowWriter>(descriptor, schema);
}

}  // namespace weft
