#pragma once

#include <histedit.h>

#include <filesystem>
#include <memory>
#include <string>

namespace weft::command {

/// What has been entered, in this run and earlier ones. Its file, which only the user can read, is
/// $WEFT_HISTORY, or weft/history in $XDG_STATE_HOME or ~/.local/state. If that cannot be used, it
/// says so once, and lasts for this run.
class StatementHistory {
 public:
  StatementHistory();

  History* entries() const { return entries_.get(); }
  /// The file keeps what other shells have added meanwhile.
  void add(const std::string& entry);

 private:
  using Entries = std::unique_ptr<History, void (*)(History*)>;

  static Entries no_entries();
  /// Reads the file into `entries`. Then, unless `entry` is null, adds that and writes it again.
  void use_file(History* entries, const char* entry);

  std::filesystem::path file_;
  Entries entries_ = no_entries();
};

}  // namespace weft::command
