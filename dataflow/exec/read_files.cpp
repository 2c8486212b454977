#include "dataflow/exec/read_files.hpp"

#include "codecs/csv_file.hpp"
#include "codecs/json_file.hpp"
#include "codecs/message.hpp"
#include "codecs/parquet_file.hpp"
#include "dataflow/exec/operator.hpp"

namespace weft {
namespace {

std::unique_ptr<FileReader> open_file(wire::FileSlice::Reader slice, const UserPath& path,
                                      std::vector<uint32_t> positions) {
  if (slice.isParquet()) {
    return read_parquet(path, positions, slice.getParquet().getFirstRowGroup(),
                        slice.getParquet().getRowGroupCount());
  }
  auto window = std::make_shared<TextWindow>(TextWindow::open(path));
  if (slice.isJson()) {
    return read_json(std::move(window), read_strings(slice.getJson().getNames()),
                     std::move(positions), slice.getJson().getAllowsOtherKeys());
  }
  const auto csv = slice.getCsv();
  return read_csv(
      std::move(window),
      {static_cast<char>(csv.getDelimiter()), csv.getSkippedLines(), csv.getColumnCount(),
       csv.getNamedCount(), csv.getPadded(), std::string(view(csv.getNullText()))},
      std::move(positions));
}

class ReadFiles final : public Operator {
 public:
  explicit ReadFiles(Blueprint& blueprint) : Operator(blueprint), input_(blueprint.input) {
    for (std::string& name : read_strings(blueprint.plan.getReadFiles()))
      columns_.push_back({std::move(name), types().at(columns_.size())});
  }

  std::optional<Batch> next() override {
    if (!rows_.done()) return rows_.next();
    if (!reader_) {
      const std::vector<Source>& sources = group_.sources.at(input_);
      if (next_source_ == sources.size()) return std::nullopt;
      const Message<wire::FileSlice> slice(copy_bytes(sources[next_source_++].place.getFile()));
      reader_ = open_slice(*slice, columns_);
    }
    if (std::optional<Batch> batch = reader_->next()) {
      rows_ = Slicer(std::move(*batch));
    } else {
      reader_.reset();
    }
    return Batch{};
  }

 private:
  void clear() override {
    reader_.reset();
    rows_ = {};
    next_source_ = 0;
  }

  size_t input_;
  Schema columns_;
  size_t next_source_ = 0;
  std::optional<ConvertingReader> reader_;
  Slicer rows_;
};

}  // namespace

ConvertingReader open_slice(wire::FileSlice::Reader slice, const Schema& columns) {
  std::vector<uint32_t> positions;
  std::vector<ConvertingReader::Column> targets;
  for (const auto column : slice.getColumns()) {
    ConvertingReader::Column target{columns.at(targets.size()), std::nullopt};
    if (column.isPosition()) {
      positions.push_back(column.getPosition());
    } else {
      target.folder_key = column.isFolderKey() ? text_constant(view(column.getFolderKey()))
                                               : null_constant(types::null);
    }
    targets.push_back(std::move(target));
  }
  const UserPath path = UserPath::decode(view(slice.getPath()));
  return {open_file(slice, path, std::move(positions)), path.name, std::move(targets)};
}

OperatorPtr make_read_files(Blueprint& blueprint) { return std::make_unique<ReadFiles>(blueprint); }

}  // namespace weft
