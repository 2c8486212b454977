#include "dataflow/plan/file_list.hpp"

#include <fnmatch.h>
#include <glob.h>

#include <algorithm>
#include <array>
#include <set>

#include <arrow/util/uri.h>

#include "codecs/errors.hpp"
#include "codecs/file.hpp"
#include "codecs/limits.hpp"
#include "codecs/names.hpp"
#include "codecs/parse_value.hpp"

namespace weft::plan {
namespace {

namespace fs = std::filesystem;

void add_files(const fs::path& path, std::set<fs::path>& found) {
  if (!fs::is_directory(path)) {
    found.insert(path);
    return;
  }
  for (const auto& entry : fs::directory_iterator(path)) {
    const std::string name = entry.path().filename();
    const bool hidden =
        name.starts_with('.') || (name.starts_with('_') && name.find('=') == std::string::npos);
    if (!hidden) add_files(entry, found);
  }
}

/// `typed` becomes the part of the path that holds no wildcard.
std::set<fs::path> expand(const std::string& pattern, fs::path& typed) {
  std::set<fs::path> found;
  typed = pattern;
  if (fs::exists(pattern)) {
    add_files(pattern, found);
    return found;
  }
  const size_t wildcard = pattern.find_first_of("*?[");
  if (wildcard == std::string::npos)
    throw error(ErrorKind::data, "there is no file or folder {}", pattern);
  typed = fs::path(pattern.substr(0, wildcard)).parent_path();
  const size_t deep = pattern.find("**/");
  glob_t matches{};
  glob((deep == std::string::npos ? pattern : pattern.substr(0, deep + 1)).c_str(), 0, nullptr,
       &matches);
  const std::unique_ptr<glob_t, void (*)(glob_t*)> owner(&matches, globfree);
  for (size_t i = 0; i < matches.gl_pathc; ++i) add_files(matches.gl_pathv[i], found);
  if (deep == std::string::npos) return found;
  // ** stands for any number of folders, or none.
  const std::string shallow = std::string(pattern).erase(deep, 3);
  std::erase_if(found, [&](const fs::path& file) {
    return fnmatch(pattern.c_str(), file.c_str(), 0) != 0 &&
           fnmatch(shallow.c_str(), file.c_str(), FNM_PATHNAME) != 0;
  });
  return found;
}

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

bool is_parquet(const fs::path& path) {
  std::array<char, 4> start{};
  File::open(path, O_RDONLY).read(start);
  return std::string_view(start.data(), start.size()) == "PAR1" ||
         same_name(path.extension().native(), ".parquet");
}

}  // namespace

std::optional<uint32_t> InputFile::position_of(std::string_view name) const {
  std::optional<uint32_t> found;
  for (uint32_t i = 0; i < columns.size(); ++i) {
    if (!same_name(columns[i].name, name)) continue;
    if (found) throw error(ErrorKind::data, "{} has two columns named {}", path, name);
    found = i;
  }
  return found;
}

const InputFile::FolderKey* InputFile::key(std::string_view name) const {
  const auto found =
      std::ranges::find_if(keys, [&](const FolderKey& key) { return same_name(key.name, name); });
  return found == keys.end() ? nullptr : &*found;
}

std::vector<InputFile> list_files(const std::string& pattern, const FileOptions& options,
                                  std::span<const std::string> expected,
                                  const Cancellation& cancellation) {
  fs::path typed;
  std::vector<InputFile> files;
  for (const fs::path& path : expand(pattern, typed)) {
    cancellation.check();
    // A file is opened once to plan and once to read, which a pipe would not survive.
    if (!fs::is_regular_file(path))
      throw error(ErrorKind::data, "{} is not a regular file", path.string());
    InputFile file{.path = path, .keys = folder_keys(path, typed)};
    if (options.format == FileOptions::Format::parquet ||
        (options.format == FileOptions::Format::detect && is_parquet(path))) {
      ParquetOutline outline = outline_parquet(path);
      file.columns = std::move(outline.columns);
      file.row_group_rows = std::move(outline.row_group_rows);
    } else {
      std::vector<std::string> in_file(expected.begin(), expected.end());
      if (!options.csv.header)
        std::erase_if(in_file, [&](const std::string& name) { return file.key(name) != nullptr; });
      CsvOutline outline = outline_csv(path, options.csv, in_file);
      file.csv = outline.dialect;
      for (std::string& name : outline.names)
        file.columns.push_back({std::move(name), types::string});
    }
    if (file.columns.size() > limits::columns) {
      throw error(ErrorKind::resources, "{} passes the limit of {} columns", file.path,
                  limits::columns);
    }
    files.push_back(std::move(file));
  }
  if (files.empty()) throw error(ErrorKind::data, "no file matches {}", pattern);
  return files;
}

}  // namespace weft::plan
