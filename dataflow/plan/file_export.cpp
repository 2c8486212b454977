#include "dataflow/plan/file_export.hpp"

#include <algorithm>

#include "codecs/batch_bytes.hpp"
#include "codecs/errors.hpp"
#include "codecs/hash.hpp"
#include "codecs/text_rows.hpp"
#include "codecs/wire_types.hpp"
#include "dataflow/plan/definitions.hpp"
#include "dataflow/plan/export_options.hpp"
#include "dataflow/plan/stager.hpp"

namespace weft::plan {
namespace {

/// The columns of a query, with the names that they have in the output.
struct Layout {
  Layout(Columns columns, const ExportOptions& options) {
    const Schema schema = with_distinct_names(schema_of(columns), true);
    for (size_t i = 0; i < columns.size(); ++i) columns[i].name = schema[i].name;
    const std::vector<uint32_t> positions =
        column_positions(schema, "the query", options.partition_by);
    for (const uint32_t position : positions) {
      const Column& key = keys.emplace_back(columns[position]);
      if (key.type.is(Family::nested)) {
        throw mistake(options.partition_by[keys.size() - 1].at,
                      "{} is {}, and a nested value cannot name a folder", key.name,
                      key.type.name());
      }
    }
    for (uint32_t i = 0; i < columns.size(); ++i) {
      if (options.writes_keys || std::ranges::count(positions, i) == 0)
        written.push_back(columns[i]);
    }
    if (written.empty()) {
      throw mistake(options.partition_by[0].at, "PARTITION_BY leaves no column for the files")
          .with_remedy("add WRITE_PARTITION_COLUMNS");
    }
  }

  Message<wire::Export> added_to(wire::Export::Reader settings, bool uses_plain_folders) const {
    capnp::MallocMessageBuilder copy;
    copy.setRoot(settings);
    auto out = copy.getRoot<wire::Export>();
    write_schema(out.initColumns(written.size()), schema_of(written));
    write_schema(out.initKeys(keys.size()), schema_of(keys));
    out.setPlainFolders(uses_plain_folders);
    return Message<wire::Export>::copy_of(out.asReader());
  }

  Columns written;
  Columns keys;
};

}  // namespace

Plan FileExport::plan(const ast::CopyTo& copy, Binder& binder) {
  const std::string path(binder.setting(copy.path, types::string, "the path").text());
  ExportOptions options(path, copy.options, binder);
  options.writes_keys = options.writes_keys || uses_plain_folders_;
  NodePtr rows = binder.query(*copy.rows);
  const Layout layout(rows->columns, options);
  const Message<wire::Export> settings = layout.added_to(*options.settings, uses_plain_folders_);
  if (!target_ && !binder.imdc_use().is_dry) {
    located(copy.path.at, [&] {
      format_ = ChunkFormat::make(*settings);
      target_ =
          ExportTarget::open({path, !layout.keys.empty(), options.overwrites}, binder.paths());
      layout.keys.empty() ? begin_file({}) : void(file_name_ = options.file_name());
    });
  }
  return Stager::to_files(std::move(rows), layout.written, layout.keys, settings.bytes(),
                          binder.imdc_use());
}

void FileExport::begin_file(std::string folder) {
  if (file_) file_->finish();
  file_.reset();
  // The name comes from a worker.
  const std::filesystem::path path = folder + file_name_;
  if (path.is_absolute() || std::ranges::count(path, "..") != 0)
    throw Error(ErrorKind::damaged, "a chunk names a file outside its folder");
  file_ = format_->begin_file(target_->next_file(path));
  folder_ = std::move(folder);
}

void FileExport::write(const Bytes& piece) {
  const Batch row = decode_batch(piece);
  if (row.rows != 1 || row.columns.size() != 2 || !row.columns[0].dictionary ||
      !row.columns[1].dictionary)
    throw Error(ErrorKind::damaged, "a chunk of a file is malformed");
  has_long_key_ = has_long_key_ || row.columns[0].is_null();
  if (has_long_key_) return;
  if (const std::string_view folder = row.columns[0].text(); !file_ || folder != folder_)
    begin_file(std::string(folder));
  file_->append(bytes_of(row.columns[1].text()));
}

bool FileExport::finish() {
  if (std::exchange(has_long_key_, false)) {
    uses_plain_folders_ = true;
    file_.reset();
    target_.reset();
    return false;
  }
  if (file_) file_->finish();
  target_->publish();
  return true;
}

}  // namespace weft::plan
