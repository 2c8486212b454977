#include "dataflow/plan/path_policy.hpp"

#include <algorithm>
#include <deque>
#include <functional>

#include "codecs/errors.hpp"
#include "codecs/location.hpp"
#include "codecs/user_input.hpp"

namespace weft::plan {
namespace {

namespace fs = std::filesystem;

constexpr int most_links = 40;

/// Follows links and `..` as the kernel does, and calls `visit` before it looks at each step.
fs::path resolve(const fs::path& typed, const std::function<void(const fs::path&)>& visit) {
  const fs::path whole = fs::current_path() / typed;
  std::deque<fs::path> ahead(whole.begin(), whole.end());
  fs::path reached;
  for (int links = 0; !ahead.empty();) {
    const fs::path part = std::move(ahead.front());
    ahead.pop_front();
    if (part.empty() || part == ".") continue;
    reached = part == ".." ? reached.parent_path() : reached / part;
    visit(reached);
    std::error_code not_a_link;
    const fs::path target = fs::read_symlink(reached, not_a_link);
    if (not_a_link) continue;
    if (++links > most_links)
      throw error(ErrorKind::data, "{} leads through too many links", typed.string());
    ahead.insert(ahead.begin(), target.begin(), target.end());
    reached = reached.parent_path();
  }
  return reached;
}

/// Without options, or a slash at its end.
fs::path s3_folder(const fs::path& uri) {
  const std::string location = checked_location(uri.native());
  return location.substr(0, location.find('?'));
}

bool is_under_any(const fs::path& path, const std::vector<fs::path>& folders) {
  return std::ranges::any_of(folders, [&](const fs::path& folder) {
    return std::mismatch(folder.begin(), folder.end(), path.begin(), path.end()).first ==
           folder.end();
  });
}

}  // namespace

PathPolicy::PathPolicy(const std::vector<fs::path>& allowed, const std::vector<fs::path>& hidden)
    : is_confined_(true) {
  for (const fs::path& folder : allowed) {
    if (is_on_s3(folder.native())) {
      allowed_.push_back(s3_folder(folder));
      continue;
    }
    if (!fs::is_directory(folder))
      throw error(ErrorKind::usage, "cannot allow {}: there is no such folder", folder.string());
    allowed_.push_back(resolve(folder, [&](const fs::path& step) { approaches_.insert(step); }));
  }
  resolve(".", [&](const fs::path& step) { approaches_.insert(step); });
  for (const fs::path& folder : hidden) {
    if (folder.empty()) continue;
    hidden_.push_back(is_on_s3(folder.native()) ? s3_folder(folder)
                                                : resolve(folder, [](const fs::path&) {}));
  }
}

UserPath PathPolicy::admit(const std::string& typed) const {
  if (typed.find('\0') != std::string::npos)
    throw Error(ErrorKind::usage, "a path cannot hold a zero byte");
  if (!is_confined_ || typed.empty()) return {typed};
  const auto refusal = [&] {
    return error(ErrorKind::usage, "{} is outside the folders that this server allows", typed)
        .with_remedy(
            "its operator names them with weft serve --allow DIR; links must stay inside them, and "
            "the server's own data and keys are never allowed");
  };
  if (is_on_s3(typed)) {
    // Some servers take the dots in a key as a file system would.
    const fs::path key = typed;
    if (!holds(key) || std::ranges::count(key, "..") != 0 || std::ranges::count(key, ".") != 0)
      throw refusal();
    return {typed};
  }
  const fs::path resolved = resolve(typed, [&](const fs::path& step) {
    if (!holds(step) && !approaches_.contains(step)) throw refusal();
  });
  if (!holds(resolved)) throw refusal();
  return {typed, typed.ends_with('/') ? resolved / "" : resolved};
}

bool PathPolicy::hides(const UserPath& folder, const std::string& entry) const {
  return is_confined_ && is_under_any(fs::path(folder.resolved) / entry, hidden_);
}

bool PathPolicy::holds(const fs::path& resolved) const {
  return is_under_any(resolved, allowed_) && !is_under_any(resolved, hidden_);
}

}  // namespace weft::plan
