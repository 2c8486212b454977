#include "codecs/user_path.hpp"

#include "codecs/errors.hpp"
#include "codecs/user_input.hpp"

namespace weft {
namespace {

constexpr std::string_view resolved_scheme = "resolved:";

}  // namespace

File UserPath::open(int flags) const {
  if (resolved.empty()) return File::open(name, flags);
  // A step at a time, since O_NOFOLLOW guards only the last and many clusters lack openat2.
  File reached = File::open("/", O_PATH);
  const auto enter = [&](const std::filesystem::path& part, int how) {
    const int descriptor = openat(reached.descriptor(), part.empty() ? "." : part.c_str(),
                                  how | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (descriptor < 0) throw system_failure("open", name);
    reached = File(descriptor, name);
  };
  const std::filesystem::path path = resolved;
  for (const auto& folder : path.parent_path().relative_path()) enter(folder, O_PATH | O_DIRECTORY);
  enter(path.filename(), flags | O_NONBLOCK);  // A pipe put in its place must not hold a thread.
  return reached;
}

std::string UserPath::encoded() const {
  if (is_on_s3(name)) return name;
  return resolved.empty() ? std::filesystem::absolute(name).string()
                          : std::string(resolved_scheme) + resolved;
}

UserPath UserPath::decode(std::string_view text) {
  if (!text.starts_with(resolved_scheme)) return {std::string(text)};
  const std::string path(text.substr(resolved_scheme.size()));
  return {path, path};
}

}  // namespace weft
