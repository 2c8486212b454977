#include "dataflow/function/plugin_library.hpp"

#include <dlfcn.h>
#include <elf.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <map>
#include <mutex>
#include <set>

#include "codecs/errors.hpp"
#include "codecs/file.hpp"
#include "codecs/hash.hpp"
#include "codecs/names.hpp"
#include "dataflow/function/plugin_crash.hpp"
#include "plugins/bundled/bundled.hpp"

namespace weft {
namespace {

/// Whether it is a library that ends before its segments do, as while it is being written. The
/// loader would crash on that, and refuses any other broken header itself.
bool is_cut_short(std::span<const uint8_t> file) {
  Elf64_Ehdr header{};
  if (file.size() < sizeof header) return false;
  std::memcpy(&header, file.data(), sizeof header);
  if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64)
    return false;
  const auto holds = [&](uint64_t offset, uint64_t size) {
    return offset <= file.size() && size <= file.size() - offset;
  };
  if (!holds(header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr))) return true;
  for (size_t i = 0; i < header.e_phnum; ++i) {
    Elf64_Phdr segment{};
    std::memcpy(&segment, file.data() + header.e_phoff + i * sizeof segment, sizeof segment);
    if (segment.p_type == PT_LOAD && !holds(segment.p_offset, segment.p_filesz)) return true;
  }
  return false;
}

/// A copy of the file that no build can change under a running job. Equal contents share one.
std::string snapshot_of(const std::filesystem::path& path, uint64_t& hash) {
  static std::mutex mutex;
  static std::map<uint64_t, File> snapshots;
  const File original = File::open(path, O_RDONLY);
  const Bytes contents = original.map(original.size());
  if (is_cut_short(contents.span())) {
    throw error(ErrorKind::usage, "cannot load the plugin {}: the file is cut short", path.string())
        .with_remedy("let its build or its copy finish");
  }
  hash = hash_bytes(contents.span());
  const std::lock_guard lock(mutex);
  if (!snapshots.contains(hash)) {
    File copy(memfd_create(path.filename().native().substr(0, 200).c_str(), MFD_CLOEXEC),
              "a copy of " + path.string());
    if (copy.descriptor() < 0) throw system_failure("copy", path.native());
    copy.write(contents.span());
    snapshots.emplace(hash, std::move(copy));
  }
  return fmt::format("/proc/{}/fd/{}", getpid(), snapshots.at(hash).descriptor());
}

}  // namespace

PluginLibrary PluginLibrary::bundled() {
  const WeftPlugin& plugin = bundled::plugin();
  return {"",
          "",
          {plugin.functions, static_cast<size_t>(plugin.function_count)},
          hash_text(WEFT_VERSION)};
}

PluginLibrary PluginLibrary::load(const std::filesystem::path& file) {
  if (!std::filesystem::is_regular_file(file))
    throw error(ErrorKind::usage, "cannot load the plugin {}: there is no such file",
                file.string());
  uint64_t build = 0;
  PluginLibrary library = at(snapshot_of(file, build), file);
  library.build = build;
  return library;
}

PluginLibrary PluginLibrary::at(std::string place, std::string name) {
  if (place.empty()) return bundled();
  const auto refusal = [&](std::string_view why) {
    return error(ErrorKind::usage, "cannot load the plugin {}: {}", name, why);
  };
  InsidePlugin::watch_for_crashes();
  const std::function<std::string()> describe = [&] {
    return "while it was being loaded, the plugin " + name;
  };
  const InsidePlugin inside(describe);
  void* handle = dlopen(place.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!handle) {
    const std::string_view why = dlerror();
    throw refusal(why.starts_with(place) ? why.substr(place.size() + 2) : why);
  }
  const auto entry = reinterpret_cast<decltype(&weft_plugin)>(dlsym(handle, "weft_plugin"));
  const WeftPlugin* plugin = entry ? entry() : nullptr;
  if (!plugin)
    throw refusal("it is not a Weft plugin")
        .with_remedy("a plugin exports weft_plugin, as WEFT_PLUGIN(...) makes it do");
  if (plugin->abi_version != WEFT_ABI_VERSION) {
    throw refusal(fmt::format("it has ABI version {}, and this Weft has version {}",
                              plugin->abi_version, WEFT_ABI_VERSION))
        .with_remedy("build it again with weft plugin build");
  }
  if (plugin->function_count < 1 || !plugin->functions) throw refusal("it has no function");
  const std::span functions(plugin->functions, plugin->function_count);
  std::set<std::string> names;
  for (const WeftFunction& function : functions) {
    if (!function.name || !function.create || !function.operate || !function.destroy ||
        function.methods == 0) {
      throw refusal("one of its functions is incomplete");
    }
    if (!names.insert(fold_case(function.name)).second)
      throw refusal(fmt::format("it has the duplicate function name {}", function.name));
  }
  return {std::move(name), std::move(place), functions};
}

const WeftFunction& PluginLibrary::function(std::string_view wanted) const {
  for (const WeftFunction& candidate : functions) {
    if (same_name(candidate.name, wanted)) return candidate;
  }
  throw error(ErrorKind::usage, "there is no {}", title_of(wanted));
}

std::string PluginLibrary::title_of(std::string_view function) const {
  return name.empty() ? std::string(function)
                      : fmt::format("function {} of the plugin {}", function, name);
}

}  // namespace weft
