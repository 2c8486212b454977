#include "actors/private_folder.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>

#include "codecs/errors.hpp"

namespace weft {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view prefix = "weft-private-";
/// Made once the folder is locked, so a folder that has it and is not locked has lost its owner.
constexpr std::string_view owned_marker = "owned";

void remove_if_abandoned(const fs::path& folder) {
  struct stat status{};
  std::error_code ignored;
  if (lstat(folder.c_str(), &status) != 0 || !S_ISDIR(status.st_mode) || status.st_uid != geteuid())
    return;
  if (!fs::exists(folder / owned_marker, ignored)) return;
  const File lock(open(folder.c_str(), O_RDONLY | O_CLOEXEC), folder);
  if (lock.try_lock_exclusive()) fs::remove_all(folder, ignored);
}

fs::path make_folder() {
  const fs::path parent = fs::absolute(fs::temp_directory_path());
  std::error_code unlistable;
  for (const auto& entry : fs::directory_iterator(parent, unlistable)) {
    if (entry.path().filename().native().starts_with(prefix)) remove_if_abandoned(entry);
  }
  std::string path = parent / fmt::format("{}XXXXXX", prefix);
  if (!mkdtemp(path.data())) throw system_failure("make a folder in", parent.native());
  return path;
}

}  // namespace

PrivateFolder::PrivateFolder() : path_(make_folder()), lock_(File::open(path_, O_RDONLY)) {
  lock_.lock(File::Lock::exclusive);
  File::open(path_ / owned_marker, O_WRONLY | O_CREAT);
}

PrivateFolder::~PrivateFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace weft
