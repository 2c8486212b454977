#include "plugin.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <fstream>
#include <sstream>
#include <system_error>

#include <fmt/format.h>

#include "embedded_file.hpp"
#include "run.hpp"

namespace weft::command {
namespace {

namespace fs = std::filesystem;

constexpr auto sdk_files = std::to_array<EmbeddedFile>({
#include "sdk_files.inc"
});
constexpr auto skeleton_files = std::to_array<EmbeddedFile>({
#include "skeleton_files.inc"
});

/// A file that is as it should be is left alone, so that nothing is rebuilt for it.
void write_file(const fs::path& path, std::string_view contents) {
  std::ostringstream present;
  present << std::ifstream(path).rdbuf();
  if (present.view() == contents) return;
  fs::create_directories(path.parent_path());
  if (!(std::ofstream(path) << contents << std::flush))
    throw std::system_error(errno, std::generic_category(), "cannot write " + path.string());
}

void write_sdk(const fs::path& folder) {
  for (const EmbeddedFile& file : sdk_files)
    write_file(folder / "build" / "sdk" / file.name, file.contents);
}

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  for (size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size())
    text.replace(at, from.size(), to);
  return text;
}

/// Runs a program with no shell between. What it prints goes to standard error.
bool succeeds(std::vector<std::string> command) {
  std::vector<char*> arguments;
  for (std::string& word : command) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  pid_t process = 0;
  const int failure =
      posix_spawnp(&process, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (failure != 0)
    throw std::system_error(failure, std::generic_category(), "cannot run " + command[0]);
  int status = 0;
  return waitpid(process, &status, 0) == process && status == 0;
}

}  // namespace

int new_plugin(const fs::path& folder) {
  if (fs::exists(folder) && !(fs::is_directory(folder) && fs::is_empty(folder))) {
    throw std::runtime_error(folder.string() + " exists already and is not an empty folder");
  }
  fs::create_directories(folder);
  const fs::path whole = fs::canonical(folder);
  std::string name = whole.filename();
  std::ranges::replace_if(name, [](unsigned char c) { return !std::isalnum(c); }, '_');
  const std::string library = replaced(whole / "build" / ("lib" + name + ".so"), "'", "''");
  for (const EmbeddedFile& file : skeleton_files) {
    write_file(folder / file.name, replaced(replaced(std::string(file.contents), "@NAME@", name),
                                            "@LIBRARY@", library));
  }
  write_file(folder / ".gitignore", "/build/\n");
  write_sdk(folder);
  fmt::print(stderr, "Made a plugin. Next:\n  weft plugin build {}\n  weft run {}\n",
             folder.string(), (folder / "example.sql").string());
  return 0;
}

int build_plugin(const fs::path& folder) {
  if (!fs::exists(folder / "CMakeLists.txt")) {
    throw std::runtime_error(folder.string() +
                             " has no CMakeLists.txt; weft plugin new makes a folder that has");
  }
  write_sdk(folder);
  const fs::path source = fs::canonical(folder);
  const bool built = succeeds({"cmake", "-S", source, "-B", source / "build",
                               "-DCMAKE_BUILD_TYPE=Release", "--log-level=WARNING"}) &&
                     succeeds({"cmake", "--build", source / "build"});
  return built ? 0 : failed_statement;
}

int inspect_plugin(const fs::path& library) {
  return run({.text = "LOAD $file; SELECT name, kind, usage, description FROM system.functions "
                      "WHERE plugin = $file",
              .parameters = {{"file", fs::absolute(library)}}});
}

}  // namespace weft::command
