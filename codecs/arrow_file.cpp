#include "codecs/arrow_file.hpp"

#include <algorithm>

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>
#include <arrow/ipc/reader.h>

#include "codecs/arrow_arrays.hpp"
#include "codecs/arrow_pool.hpp"
#include "codecs/errors.hpp"
#include "codecs/type_mark.hpp"

namespace weft {
namespace {

constexpr std::string_view file_mark = "ARROW1";
constexpr std::string_view message_mark = "\xff\xff\xff\xff";

template <class Work>
auto reading(const std::string& path, const Work& work) {
  try {
    return work();
  } catch (const Error& failure) {
    if (failure.kind() != ErrorKind::data) throw;
    throw error(ErrorKind::data, "cannot read {} as Arrow: {}", path, failure.cause());
  }
}

/// One of the two is set.
struct Opened {
  /// `fields` ascend. If there are none, all are read.
  Opened(const UserInput& input, std::vector<int> fields) {
    const arrow::ipc::IpcReadOptions options{
        .memory_pool = arrow_pool(), .included_fields = std::move(fields), .use_threads = false};
    const auto has_mark_at = [&](size_t offset) {
      return checked(input.file->ReadAt(static_cast<int64_t>(offset), file_mark.size()))
                 ->ToString() == file_mark;
    };
    if (!has_mark_at(0)) {
      stream = checked(arrow::ipc::RecordBatchStreamReader::Open(
          checked(arrow::io::RandomAccessFile::GetStream(input.file, 0,
                                                         static_cast<int64_t>(input.size))),
          options));
    } else if (has_mark_at(input.size - file_mark.size())) {
      file = checked(arrow::ipc::RecordBatchFileReader::Open(input.file, options));
    } else {
      throw Error(ErrorKind::data, "it is cut short, or is still being written");
    }
  }

  std::shared_ptr<arrow::ipc::RecordBatchFileReader> file;
  std::shared_ptr<arrow::RecordBatchReader> stream;
};

/// Rows are counted from the first column, if none is wanted.
std::vector<int> fields_for(const std::vector<uint32_t>& columns) {
  std::vector<int> fields(columns.begin(), columns.end());
  std::ranges::sort(fields);
  return fields.empty() ? std::vector{0} : fields;
}

class ArrowReader final : public FileReader {
 public:
  ArrowReader(const UserInput& input, const std::vector<uint32_t>& columns, uint32_t first,
              uint32_t count)
      : path_(input.path.name),
        opened_(input, fields_for(columns)),
        next_batch_(first),
        end_batch_(first + count) {
    const std::vector<int> fields = fields_for(columns);
    for (const uint32_t column : columns) {
      order_.push_back(static_cast<int>(std::ranges::lower_bound(fields, static_cast<int>(column)) -
                                        fields.begin()));
    }
  }

  std::optional<Batch> next() override {
    return reading(path_, [&]() -> std::optional<Batch> {
      if (opened_.file && next_batch_ == end_batch_) return std::nullopt;
      auto read = opened_.file ? opened_.file->ReadRecordBatch(static_cast<int>(next_batch_))
                               : opened_.stream->Next();
      if (!read.ok() && !read.status().IsOutOfMemory())
        throw error(ErrorKind::data, "it is cut short or damaged ({})", read.status().message());
      const auto batch = checked(std::move(read));
      if (!batch) return std::nullopt;
      ++next_batch_;
      return from_users_arrow(*checked(batch->SelectColumns(order_)));
    });
  }

  std::string place_of(size_t row) const override {
    return fmt::format("row {} of record batch {}", row + 1, next_batch_);
  }

 private:
  std::string path_;
  Opened opened_;
  std::vector<int> order_;
  uint32_t next_batch_;
  uint32_t end_batch_;
};

}  // namespace

bool starts_as_arrow(std::string_view start) {
  return start.starts_with(std::string(file_mark) + '\0') || start.starts_with(message_mark);
}

FileOutline outline_arrow(const UserInput& input) {
  return reading(input.path.name, [&] {
    const Opened opened(input, {});
    const auto schema = opened.file ? opened.file->schema() : opened.stream->schema();
    FileOutline outline;
    for (const auto& field : schema->fields())
      outline.columns.push_back({field->name(), marked_type(*field, from_arrow(*field->type()))});
    const size_t batches = opened.file ? opened.file->num_record_batches() : 1;
    constexpr size_t guessed_value_bytes = 8;
    const size_t rows =
        input.size / guessed_value_bytes / std::max<size_t>(outline.columns.size(), 1);
    outline.row_group_rows.assign(batches, rows / std::max<size_t>(batches, 1) + 1);
    return outline;
  });
}

std::unique_ptr<FileReader> read_arrow(const UserInput& input, const std::vector<uint32_t>& columns,
                                       uint32_t first_row_group, uint32_t row_group_count) {
  return reading(input.path.name, [&] {
    return std::make_unique<ArrowReader>(input, columns, first_row_group, row_group_count);
  });
}

}  // namespace weft
