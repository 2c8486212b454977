#include "dataflow/function/plugin_library.hpp"

#include <dlfcn.h>
#include <elf.h>

#include <cstring>
#include <mutex>
#include <set>

#include "codecs/errors.hpp"
#include "codecs/hash.hpp"
#include "codecs/names.hpp"
#include "codecs/parse_value.hpp"
#include "dataflow/function/plugin_crash.hpp"
#include "plugins/bundled/bundled.hpp"

namespace weft {
namespace {

constexpr size_t most_library_bytes = size_t{256} << 20;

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

Error refusal(std::string_view plugin, std::string_view why) {
  return error(ErrorKind::usage, "cannot load the plugin {}: {}", plugin, why);
}

std::string title(std::string_view plugin, std::string_view function) {
  return plugin.empty() ? std::string(function)
                        : fmt::format("function {} of the plugin {}", function, plugin);
}

template <class Functions>
const auto& named(const Functions& functions, std::string_view wanted, std::string_view plugin) {
  for (const auto& candidate : functions) {
    if (same_name(candidate.name, wanted)) return candidate;
  }
  throw error(ErrorKind::usage, "there is no {}", title(plugin, wanted));
}

/// The loader knows a library by its path, so an image that it has seen keeps that path for good.
std::string lasting_place(const std::string& hash, std::string_view plugin) {
  static std::mutex mutex;
  static std::set<LibraryImage::Ptr> seen;
  const LibraryImage::Ptr image = LibraryImage::find(hash);
  if (!image)
    throw error(ErrorKind::internal, "the plugin {} has not reached this process", plugin);
  const std::lock_guard lock(mutex);
  seen.insert(image);
  return image->place();
}

const WeftPlugin& load(const std::string& hash, const std::string& name) {
  const std::string place = lasting_place(hash, name);
  InsidePlugin::watch_for_crashes();
  const std::string who = fmt::format("the plugin {}, while it was being loaded", name);
  const InsidePlugin inside(who);
  void* handle = dlopen(place.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!handle) {
    const std::string_view why = dlerror();
    throw refusal(name, why.starts_with(place) ? why.substr(place.size() + 2) : why);
  }
  const auto entry = reinterpret_cast<decltype(&weft_plugin)>(dlsym(handle, "weft_plugin"));
  const WeftPlugin* plugin = entry ? entry() : nullptr;
  if (!plugin)
    throw refusal(name, "it is not a Weft plugin")
        .with_remedy("a plugin exports weft_plugin, as WEFT_PLUGIN(...) makes it do");
  if (plugin->abi_version != WEFT_ABI_VERSION) {
    throw refusal(name, fmt::format("it has ABI version {}, and this Weft has version {}",
                                    plugin->abi_version, WEFT_ABI_VERSION))
        .with_remedy("build it again with weft plugin build");
  }
  return *plugin;
}

}  // namespace

PluginLibrary PluginLibrary::bundled() {
  return {.functions = PluginCode("", "").listing(), .build = hash_text(WEFT_VERSION)};
}

PluginLibrary PluginLibrary::read(const UserPath& file) {
  if (std::filesystem::is_directory(file.place()))
    throw refusal(file.name, "it is a folder, not a .so file");
  if (!std::filesystem::is_regular_file(file.place()))
    throw refusal(file.name, "there is no such file");
  const File original = file.open();
  if (original.size() > most_library_bytes)
    throw refusal(file.name, fmt::format("it passes the limit of {} MB", most_library_bytes >> 20));
  // Not mapped, since a build that shortens the file would then end this process.
  std::vector<uint8_t> contents(original.size());
  size_t size = 0;
  while (const size_t more = original.read(
             {reinterpret_cast<char*>(contents.data()) + size, contents.size() - size}))
    size += more;
  if (size < contents.size() || is_cut_short(contents))
    throw refusal(file.name, "the file is cut short")
        .with_remedy("let its build or its copy finish");
  return {.name = file.name, .image = LibraryImage::of(contents), .build = hash_bytes(contents)};
}

void PluginLibrary::set_functions(std::vector<PluginFunction> listed) {
  if (listed.empty()) throw refusal(name, "it has no function");
  std::set<std::string> names;
  for (PluginFunction& function : listed) {
    if (function.methods == 0) throw refusal(name, "one of its functions is incomplete");
    if (!is_utf8(function.name))
      throw refusal(name, "the name of one of its functions is not UTF-8");
    if (!is_utf8(function.usage)) function.usage.clear();
    if (!names.insert(fold_case(function.name)).second)
      throw refusal(name, fmt::format("it has the duplicate function name {}", function.name));
  }
  functions = std::move(listed);
}

const PluginFunction& PluginLibrary::function(std::string_view wanted) const {
  return named(functions, wanted, name);
}

std::string PluginLibrary::title_of(std::string_view function) const {
  return title(name, function);
}

PluginCode::PluginCode(const std::string& hash, std::string name) : name_(std::move(name)) {
  const WeftPlugin& plugin = hash.empty() ? bundled::plugin() : load(hash, name_);
  if (plugin.function_count > 0 && plugin.functions)
    functions_ = {plugin.functions, static_cast<size_t>(plugin.function_count)};
  for (const WeftFunction& function : functions_) {
    if (!function.name || !function.create || !function.operate || !function.destroy)
      throw refusal(name_, "one of its functions is incomplete");
  }
}

std::vector<PluginFunction> PluginCode::listing() const {
  std::vector<PluginFunction> listed;
  for (const WeftFunction& function : functions_) {
    listed.push_back({function.name, function.usage ? function.usage : "", function.methods,
                      function.drain != nullptr});
  }
  return listed;
}

const WeftFunction& PluginCode::function(std::string_view wanted) const {
  return named(functions_, wanted, name_);
}

std::string PluginCode::title_of(std::string_view function) const { return title(name_, function); }

}  // namespace weft
