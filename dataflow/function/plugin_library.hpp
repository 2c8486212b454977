#pragma once

#include <filesystem>
#include <span>
#include <string>

#include <weft/plugin_abi.h>

namespace weft {

/// A plugin's code, which stays loaded for as long as the process lives.
struct PluginLibrary {
  /// For messages: the path that it was loaded from. Empty for the bundled functions.
  std::string name;
  /// Where any process of this user on this host finds this very build, whatever becomes of the
  /// file.
  std::string place;
  std::span<const WeftFunction> functions;
  uint64_t build = 0;  ///< A hash of its code, known where it was first loaded.

  static PluginLibrary bundled();
  /// Takes a copy of the file and loads that. Throws `ErrorKind::usage`, naming it, if it is no
  /// plugin for this version of Weft.
  static PluginLibrary load(const std::filesystem::path& file);
  /// The library that `load` gave, perhaps in another process.
  static PluginLibrary at(std::string place, std::string name);

  const WeftFunction& function(std::string_view wanted) const;
  /// Such as "the function f of the plugin lib.so", or just "sessionize".
  std::string title_of(std::string_view function) const;
};

}  // namespace weft
