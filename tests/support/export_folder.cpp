#include "tests/support/export_folder.hpp"

#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace weft::test {

std::string ExportFolder::quoted(const std::string& file) const {
  return fmt::format("'{}'", place(file).string());
}

std::string ExportFolder::statement(const std::string& rows, const std::string& file,
                                    const std::string& options) const {
  return fmt::format("COPY {} TO {} {}", rows, quoted(file),
                     options.empty() ? "" : '(' + options + ')');
}

void ExportFolder::copy(const std::string& rows, const std::string& file,
                        const std::string& options) {
  session.run(statement(rows, file, options));
}

std::string ExportFolder::failure(const std::string& rows, const std::string& file,
                                  const std::string& options) {
  return failure_of(session, statement(rows, file, options));
}

std::string ExportFolder::names() const {
  std::set<std::string> all;
  for (const auto& entry : std::filesystem::directory_iterator(folder.path()))
    all.insert(entry.path().filename());
  return fmt::format("{}", fmt::join(all, " "));
}

std::string ExportFolder::polars(const std::string& expression) const {
  const Outcome outcome = Process({"env", "-C", folder.path(), "python", "-c",
                                   "import polars as pl; print(" + expression + ", end='')"})
                              .wait();
  return outcome.status == 0 ? outcome.out : outcome.err;
}

}  // namespace weft::test
