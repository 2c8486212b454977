#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <weft/output.hpp>
#include <weft/session.hpp>

namespace weft::command {

inline constexpr int failed_statement = 1;
inline constexpr int wrong_call = 2;

struct RunRequest {
  std::string file = "-";
  std::optional<std::string> text;
  Options options;
  /// If set, the script runs on this server and `options` are not used.
  std::optional<std::string> server;
  ConnectOptions connection;
  Format format = Format::table;
  std::vector<std::pair<std::string, std::string>> parameters;
  bool follow = false;
  bool timer = false;
  std::optional<std::string> profile;  ///< Where the page goes.
};

const std::map<std::string, Format>& format_names();
/// All of a file or, for "-", of standard input. Throws `std::system_error`.
std::string read_script(const std::string& path);
/// Embedded or connected, with its parameters set.
Session open_session(const RunRequest& request);

/// `weft run`. Returns the exit status.
int run(const RunRequest& request);

}  // namespace weft::command
