#include "dataflow/exec/read_files.hpp"

#include "codecs/arrow_file.hpp"
#include "codecs/input_file.hpp"
#include "codecs/message.hpp"
#include "codecs/wire_text_options.hpp"
#include "dataflow/exec/operator.hpp"

namespace weft {
namespace {

Schema named(std::vector<std::string> names, const std::vector<Type>& types) {
  Schema columns;
  for (std::string& name : names) columns.push_back({std::move(name), types.at(columns.size())});
  return columns;
}

class ReadFiles final : public Operator {
 public:
  explicit ReadFiles(Blueprint& blueprint)
      : Operator(blueprint),
        input_(blueprint.input),
        reader_(named(read_strings(blueprint.plan.getReadFiles()), types())) {}

  std::optional<Batch> next() override {
    if (!rows_.done()) return rows_.next();
    if (!reader_.is_open()) {
      const std::vector<Source>& sources = group_.sources.at(input_);
      if (next_source_ == sources.size()) return std::nullopt;
      reader_.open(*Message<wire::FileSlice>(copy_bytes(sources[next_source_++].place.getFile())));
    }
    rows_ = {};
    if (std::optional<Batch> batch = reader_.next()) rows_ = Slicer(std::move(*batch));
    return Batch{};
  }

 private:
  void clear() override {
    reader_.close();
    rows_ = {};
    next_source_ = 0;
  }

  size_t input_;
  size_t next_source_ = 0;
  SliceReader reader_;
  Slicer rows_;
};

}  // namespace

std::unique_ptr<FileReader> SliceReader::open_file(wire::FileSlice::Reader slice,
                                                   const UserInput& input,
                                                   const std::vector<uint32_t>& positions) {
  if (slice.isParquet()) {
    return read_parquet(input, footer_, positions, slice.getParquet().getFirst(),
                        slice.getParquet().getCount());
  }
  if (slice.isArrow())
    return read_arrow(input, positions, slice.getArrow().getFirst(), slice.getArrow().getCount());
  InputFile file{.path = input.path.name, .csv = {read_text_options(slice.getOptions())}};
  if (slice.isJson()) {
    file.format = FileFormat::json;
    file.set_text_columns(read_strings(slice.getJson().getNames()));
    file.allows_other_keys = slice.getJson().getAllowsOtherKeys();
  } else {
    file.csv.column_count = slice.getCsv().getColumnCount();
    file.csv.named_count = slice.getCsv().getNamedCount();
    file.csv.padded = slice.getCsv().getPadded();
  }
  std::vector<TextColumn> wanted;
  for (size_t i = 0; i < slice.getColumns().size(); ++i) {
    if (slice.getColumns()[i].isPosition())
      wanted.push_back({positions[wanted.size()], columns_.at(i)});
  }
  return file.read_text(std::make_shared<TextWindow>(TextWindow::open(
                            input, file.csv.options.encoding, {slice.getBegin(), slice.getEnd()})),
                        std::move(wanted));
}

void SliceReader::open(wire::FileSlice::Reader slice) {
  std::vector<uint32_t> positions;
  std::vector<ConvertingReader::Column> targets;
  for (const auto column : slice.getColumns()) {
    ConvertingReader::Column target{columns_.at(targets.size()), std::nullopt};
    if (column.isPosition()) {
      positions.push_back(column.getPosition());
    } else {
      target.folder_key = column.isFolderKey() ? text_constant(view(column.getFolderKey()))
                                               : null_constant(types::null);
    }
    targets.push_back(std::move(target));
  }
  const UserInput input = UserInput::open(UserPath::decode(view(slice.getPath())));
  const bool may_be_copy = !is_on_s3(input.path.name) && view(slice.getHost()) != this_host();
  input.require_unchanged(input.size == slice.getSize() &&
                          (may_be_copy || input.version == slice.getVersion()));
  if (input.path.name != path_.name || input.version != version_) footer_ = nullptr;
  path_ = input.path;
  version_ = input.version;
  rows_.emplace(open_file(slice, input, positions), path_.name, std::move(targets));
}

std::optional<Batch> SliceReader::next() {
  try {
    if (std::optional<Batch> batch = rows_->next()) return batch;
  } catch (const Error&) {
    check_version();
    throw;
  }
  close();
  check_version();
  return std::nullopt;
}

void SliceReader::check_version() const {
  const UserInput now = UserInput::open(path_);
  now.require_unchanged(now.version == version_);
}

OperatorPtr make_read_files(Blueprint& blueprint) { return std::make_unique<ReadFiles>(blueprint); }

}  // namespace weft
