#include "dataflow/plan/path_pattern.hpp"

#include <fnmatch.h>
#include <unistd.h>

#include <algorithm>
#include <map>

#include "codecs/errors.hpp"
#include "codecs/location.hpp"
#include "codecs/user_input.hpp"

namespace weft::plan {
namespace {

namespace fs = std::filesystem;

/// Whether a file or folder is one that a folder passes over, as it does `_SUCCESS`.
bool is_passed_over(const std::string& name) {
  return name.starts_with('.') || (name.starts_with('_') && name.find('=') == std::string::npos);
}

/// Not glob(3), which would look into folders before the policy has seen them.
class Search {
 public:
  Search(const PathPolicy& policy, const Cancellation& cancellation)
      : policy_(policy), cancellation_(cancellation) {}

  void add_files(const UserPath& path) {
    if (!fs::is_directory(path.place())) {
      found.emplace(path.name, path);
      return;
    }
    for (const std::string& name : entries(path)) {
      if (!is_passed_over(name)) add_files(policy_.admit(fs::path(path.name) / name));
    }
  }

  /// Adds what `rest` matches after `start`, which is no pattern.
  void add_matches(const std::string& start, const std::string& rest) {
    std::error_code unreachable;
    const size_t special = rest.find_first_of("*?[\\");
    if (special == std::string::npos) {
      const UserPath path = policy_.admit(start + rest);
      if (fs::exists(fs::symlink_status(path.place(), unreachable))) add_files(path);
      return;
    }
    const size_t first = rest.rfind('/', special) + 1;
    const size_t end = std::min(rest.find('/', special), rest.size());
    const std::string above = start + rest.substr(0, first);
    const std::string part = rest.substr(first, end - first);
    const UserPath folder = policy_.admit(above.empty() ? "." : above);
    if (!fs::is_directory(folder.place(), unreachable) || access(folder.place().c_str(), R_OK) != 0)
      return;
    for (const std::string& name : entries(folder)) {
      if (fnmatch(part.c_str(), name.c_str(), FNM_PERIOD) == 0)
        add_matches(above + name, rest.substr(end));
    }
  }

  std::map<fs::path, UserPath> found;

 private:
  std::vector<std::string> entries(const UserPath& folder) const {
    cancellation_.check();
    const File opened = folder.open(O_RDONLY | O_DIRECTORY);
    std::vector<std::string> names;
    for (const auto& entry :
         fs::directory_iterator(fmt::format("/proc/self/fd/{}", opened.descriptor()))) {
      std::string name = entry.path().filename();
      if (!policy_.hides(folder, name)) names.push_back(std::move(name));
    }
    return names;
  }

  const PathPolicy& policy_;
  const Cancellation& cancellation_;
};

/// Whether the parts of a key match those of a pattern, or of a folder above the key.
bool fits(std::span<const std::string> pattern, std::span<const std::string> key) {
  if (pattern.empty()) return std::ranges::none_of(key, is_passed_over);
  if (key.empty()) return false;
  if (pattern[0] == "**") {
    return fits(pattern.subspan(1), key) ||
           (!is_passed_over(key[0]) && fits(pattern, key.subspan(1)));
  }
  return fnmatch(pattern[0].c_str(), key[0].c_str(), FNM_PERIOD) == 0 &&
         fits(pattern.subspan(1), key.subspan(1));
}

PathMatches expand_on_s3(const std::string& pattern, const PathPolicy& policy) {
  const size_t wildcard = pattern.find_first_of("*?[", pattern.find('/', pattern.find("//") + 2));
  const bool is_literal = wildcard == std::string::npos;
  const UserPath stem =
      policy.admit(is_literal ? pattern : pattern.substr(0, pattern.rfind('/', wildcard) + 1));
  const auto parts_below = [&](const std::string& path) {
    std::vector<std::string> parts;
    for (const fs::path& part : fs::path(path.substr(stem.name.size())).relative_path()) {
      if (!part.empty()) parts.push_back(part);
    }
    return parts;
  };
  std::vector<std::string> objects = objects_at(stem.name);
  if (is_literal && objects.empty())
    throw error(ErrorKind::data, "there is no file or folder {}", pattern);
  std::ranges::sort(objects, {}, [](const std::string& path) { return fs::path(path); });
  std::vector<std::string> wanted = parts_below(pattern);
  wanted.erase(
      std::ranges::unique(
          wanted, [](const std::string& a, const std::string& b) { return a == "**" && b == "**"; })
          .begin(),
      wanted.end());
  PathMatches matches{.stem = stem.name};
  for (const std::string& object : objects) {
    if (fits(wanted, parts_below(object)) && !policy.hides({"", object}, ""))
      matches.files.push_back(policy.admit(object));
  }
  return matches;
}

}  // namespace

PathMatches expand_pattern(const std::string& pattern, const PathPolicy& policy,
                           const Cancellation& cancellation) {
  if (is_on_s3(pattern)) return expand_on_s3(pattern, policy);
  if (is_uri(pattern))
    throw Error(ErrorKind::usage, "a file must be named by a path or as s3://BUCKET/KEY");
  Search search(policy, cancellation);
  PathMatches matches{.stem = pattern};
  size_t deep = std::string::npos;
  if (const UserPath literal = policy.admit(pattern); fs::exists(literal.place())) {
    search.add_files(literal);
  } else {
    const size_t wildcard = pattern.find_first_of("*?[");
    if (wildcard == std::string::npos)
      throw error(ErrorKind::data, "there is no file or folder {}", pattern);
    matches.stem = fs::path(pattern.substr(0, wildcard)).parent_path();
    deep = pattern.find("**/");
    search.add_matches("", deep == std::string::npos ? pattern : pattern.substr(0, deep + 1));
  }
  // ** stands for any number of folders, or none.
  const auto is_match = [&](const fs::path& file) {
    return deep == std::string::npos || fnmatch(pattern.c_str(), file.c_str(), 0) == 0 ||
           fnmatch(std::string(pattern).erase(deep, 3).c_str(), file.c_str(), FNM_PATHNAME) == 0;
  };
  for (auto& [name, file] : search.found) {
    if (is_match(name)) matches.files.push_back(std::move(file));
  }
  return matches;
}

}  // namespace weft::plan
