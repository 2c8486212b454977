#include "codecs/cast.hpp"
#include "codecs/csv_file.hpp"
#include "codecs/errors.hpp"
#include "codecs/message.hpp"
#include "codecs/names.hpp"
#include "codecs/parquet_file.hpp"
#include "dataflow/exec/operator.hpp"

namespace weft {
namespace {

/// Reads users' files, and converts their columns as a write does: no digit is lost.
class ReadFiles final : public Operator {
 public:
  explicit ReadFiles(Blueprint& blueprint)
      : Operator(blueprint),
        input_(blueprint.input),
        names_(read_strings(blueprint.plan.getReadFiles())) {}

  std::optional<Batch> next() override {
    if (!rows_.done()) return rows_.next();
    if (!reader_) {
      const std::vector<Source>& sources = group_.sources.at(input_);
      if (next_source_ == sources.size()) return std::nullopt;
      open(sources[next_source_++].place.getFile());
    }
    if (const std::optional<Batch> raw = reader_->next()) {
      rows_ = Slicer(converted(*raw));
    } else {
      reader_.reset();
    }
    return Batch{};
  }

 private:
  void open(wire::FileSlice::Reader file) {
    file_ = file;
    std::vector<uint32_t> positions;
    for (const auto column : file.getColumns()) {
      if (column.isPosition()) positions.push_back(column.getPosition());
    }
    const std::string path(view(file.getPath()));
    if (file.isParquet()) {
      reader_ = read_parquet(path, positions, file.getParquet().getFirstRowGroup(),
                             file.getParquet().getRowGroupCount());
    } else {
      const auto csv = file.getCsv();
      reader_ = read_csv(
          path,
          {static_cast<char>(csv.getDelimiter()), csv.getSkippedLines(), csv.getColumnCount(),
           csv.getNamedCount(), csv.getPadded(), std::string(view(csv.getNullText()))},
          std::move(positions));
    }
  }

  Batch converted(const Batch& raw) const {
    Batch batch{{}, raw.rows};
    size_t next_raw = 0;
    for (const auto column : file_.getColumns()) {
      const Vector given = column.isPosition() ? raw.columns.at(next_raw++)
                           : column.isFolderKey()
                               ? text_constant(view(column.getFolderKey())).repeat(0, raw.rows)
                               : null_constant(types::null, raw.rows);
      batch.columns.push_back(converted(given, batch.columns.size(), column.isFolderKey()));
    }
    return batch;
  }

  Vector converted(const Vector& given, size_t column, bool from_folder) const {
    const Type type = types()[column];
    const auto failure = [&](std::string_view place, const Error& why) {
      return error(ErrorKind::data, "{}, {}, column {}: {}", view(file_.getPath()), place,
                   names_[column], why.cause())
          .with_remedy(why.remedy());
    };
    if (!can_cast(given.type, type)) {
      throw error(ErrorKind::data, "{} has changed since the statement began",
                  view(file_.getPath()));
    }
    Vector result = try_cast(given, type, CastMode::storing);
    for (size_t row = first_lost_row(given, result).value_or(given.size); row < given.size; ++row) {
      if (!result.is_null(row) || given.is_null(row)) continue;
      if (file_.isCsv() && trim(given.text(row)).empty()) continue;  // A blank cell, though quoted.
      throw failure(from_folder ? "in the name of its folder" : reader_->place_of(row),
                    cast_failure(given, row, type));
    }
    return result;
  }

  void clear() override {
    reader_.reset();
    rows_ = {};
    next_source_ = 0;
  }

  size_t input_;
  std::vector<std::string> names_;
  size_t next_source_ = 0;
  wire::FileSlice::Reader file_;
  std::unique_ptr<FileReader> reader_;
  Slicer rows_;
};

}  // namespace

OperatorPtr make_read_files(Blueprint& blueprint) { return std::make_unique<ReadFiles>(blueprint); }

}  // namespace weft
