#pragma once

#include <functional>
#include <string>

namespace weft {

/// Marks this thread as running a plugin's code while it lives. If that code crashes or calls exit,
/// the process says whose it was and ends with status 1. Stored data is as safe as after any crash.
class InsidePlugin {
 public:
  /// `describe` must outlive it, and names the plugin and what it was working on.
  explicit InsidePlugin(const std::function<std::string()>& describe);
  InsidePlugin(const InsidePlugin&) = delete;
  InsidePlugin& operator=(const InsidePlugin&) = delete;
  ~InsidePlugin();

  /// Installs the handlers, once. Outside a plugin, a signal goes where it went before.
  static void watch_for_crashes();

 private:
  const std::function<std::string()>* outer_;
};

}  // namespace weft
