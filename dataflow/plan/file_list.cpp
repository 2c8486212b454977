#include "dataflow/plan/file_list.hpp"

#include <algorithm>

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>
#include <arrow/util/uri.h>

#include "codecs/arrow_arrays.hpp"
#include "codecs/arrow_file.hpp"
#include "codecs/errors.hpp"
#include "codecs/limits.hpp"
#include "codecs/names.hpp"
#include "codecs/parse_value.hpp"
#include "dataflow/plan/path_pattern.hpp"
#include "dataflow/plan/text_files.hpp"

namespace weft::plan {
namespace {

namespace fs = std::filesystem;

std::vector<InputFile::FolderKey> folder_keys(const fs::path& file, const fs::path& typed) {
  std::vector<InputFile::FolderKey> keys;
  auto typed_parts =
      std::ranges::count_if(typed, [](const fs::path& part) { return !part.empty(); });
  for (const fs::path& folder : file.parent_path()) {
    const bool above = typed_parts-- > 0;
    const std::string& text = folder.native();
    const size_t equals = text.find('=');
    if (equals == 0 || equals == std::string::npos) continue;
    const std::string raw = text.substr(equals + 1);
    InputFile::FolderKey key{arrow::util::UriUnescape(text.substr(0, equals)),
                             arrow::util::UriUnescape(raw), above};
    if (!is_utf8(key.name + key.value.value_or("")))
      throw error(ErrorKind::data, "the folder of {} is not named in UTF-8", file.string());
    if (raw == "NULL" || raw == "__HIVE_DEFAULT_PARTITION__") key.value.reset();
    std::erase_if(keys, [&](const auto& outer) { return same_name(outer.name, key.name); });
    keys.push_back(std::move(key));
  }
  return keys;
}

/// `detect` still, if it is text.
FileFormat format_of(const UserInput& input) {
  const std::string extension = fold_case(fs::path(input.path.name).extension().native());
  const std::string start = checked(input.file->ReadAt(0, 8))->ToString();
  if (start.starts_with("PAR1")) return FileFormat::parquet;
  if (starts_as_arrow(start) || extension == ".arrow" || extension == ".arrows" ||
      extension == ".feather")
    return FileFormat::arrow;
  return extension == ".parquet" ? FileFormat::parquet : FileFormat::detect;
}

InputFile describe(const UserPath& path, const fs::path& stem, const FileOptions& options,
                   std::span<const std::string> expected, const Cancellation& cancellation) {
  const UserInput input = UserInput::open(path);
  InputFile file{
      .path = path.name,
      .resolved = path.resolved,
      .size = input.size,
      .version = input.version,
      .format = options.format == FileFormat::detect ? format_of(input) : options.format};
  if (options.reads_folder_keys) file.keys = folder_keys(path.name, stem);
  if (file.is_text()) {
    describe_text(file, input, options.csv, expected, cancellation);
  } else {
    FileOutline outline =
        file.format == FileFormat::parquet ? outline_parquet(input) : outline_arrow(input);
    file.columns = std::move(outline.columns);
    file.row_group_rows = std::move(outline.row_group_rows);
  }
  if (file.columns.size() > limits::columns)
    throw error(ErrorKind::resources, "{} passes the limit of {} columns", file.path,
                limits::columns);
  return file;
}

}  // namespace

std::vector<InputFile> list_files(const std::string& pattern, const PathPolicy& policy,
                                  const FileOptions& options, std::span<const std::string> expected,
                                  const Cancellation& cancellation) {
  const PathMatches matches = expand_pattern(pattern, policy, cancellation);
  if (matches.files.empty()) throw error(ErrorKind::data, "no file matches {}", pattern);
  std::vector<InputFile> files(matches.files.size());
  for_each_file(files.size(), is_on_s3(pattern), [&](size_t i) {
    cancellation.check();
    files[i] = describe(matches.files[i], matches.stem, options, expected, cancellation);
  });
  return files;
}

}  // namespace weft::plan
