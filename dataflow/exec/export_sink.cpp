#include "dataflow/exec/export_sink.hpp"

#include <algorithm>

#include "codecs/chunk_format.hpp"
#include "codecs/hive_folder.hpp"
#include "codecs/wire_types.hpp"

namespace weft {
namespace {

constexpr size_t most_chunk_bytes = size_t{256} << 20;
/// Encoding takes some times the memory of the rows.
constexpr size_t holding_per_chunk = 4;

Vector blob_of(const Bytes& bytes) {
  return entries_of(std::make_shared<Dictionary>(
                        Dictionary{1,
                                   share(Buffer<uint64_t>{0, bytes.size}),
                                   {bytes.data, reinterpret_cast<const char*>(bytes.data.get())}}),
                    types::blob);
}

class ExportSink final : public Sink {
 public:
  explicit ExportSink(const SinkBlueprint& blueprint)
      : with_(blueprint),
        settings_(copy_bytes(blueprint.plan.getExport())),
        keys_(read_schema(settings_->getKeys())),
        format_(ChunkFormat::make(*settings_)),
        most_bytes_(
            std::min(most_chunk_bytes, with_.group.budget->holding_bytes() / holding_per_chunk)) {}

  void push(Batch rows) override {
    if (!has_long_key_ && !std::exchange(in_group_, true)) enter_folder();
    if (has_long_key_) return;
    const size_t most_rows = std::max<size_t>(1, settings_->getChunkRows());
    for (size_t first = 0, count = 0; first < rows.rows; first += count) {
      count = std::min(rows.rows - first, most_rows - held_rows_);
      held_bytes_ += held_.emplace_back(rows.slice(first, count)).byte_count();
      held_rows_ += count;
      if (held_rows_ == most_rows || held_bytes_ >= most_bytes_) flush();
    }
  }
  void end_group() override { in_group_ = false; }
  void end_task() override { flush(); }

 private:
  void enter_folder() {
    std::string folder;
    for (size_t level = 0; level < keys_.size(); ++level) {
      const auto& [column, type] = keys_[level];
      const Vector value = decode_key(with_.group.key.at(level), type);
      const std::optional<std::string> name =
          settings_->getPlainFolders() ? plain_folder(column, value) : hive_folder(column, value);
      folder += name.value_or("") + '/';
      has_long_key_ = has_long_key_ || !name;
    }
    if (folder != folder_) flush();
    folder_ = std::move(folder);
    if (has_long_key_)
      with_.output.add_piece({}, {{null_constant(types::blob), null_constant(types::blob)}, 1});
  }

  void flush() {
    if (held_.empty()) return;
    held_rows_ = held_bytes_ = 0;
    const Bytes chunk = format_->encode(std::exchange(held_, {}));
    with_.output.add_piece({}, {{text_constant(folder_, types::blob), blob_of(chunk)}, 1});
  }

  SinkBlueprint with_;
  Message<wire::Export> settings_;
  Schema keys_;
  std::unique_ptr<ChunkFormat> format_;
  size_t most_bytes_;
  bool in_group_ = false;
  bool has_long_key_ = false;
  std::string folder_;
  std::vector<Batch> held_;
  size_t held_rows_ = 0;
  size_t held_bytes_ = 0;
};

}  // namespace

std::unique_ptr<Sink> make_export_sink(const SinkBlueprint& blueprint) {
  return std::make_unique<ExportSink>(blueprint);
}

}  // namespace weft
