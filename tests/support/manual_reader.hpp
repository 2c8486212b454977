#pragma once

#include <deque>
#include <mutex>
#include <optional>

#include "tests/support/markdown.hpp"
#include "tests/support/process.hpp"

namespace weft::test {

/// Does what the examples of one page say, as its reader would. While it lasts, the process works
/// in a scratch folder that has `examples/`, and the programs and plugins of `build/`.
class ManualReader {
 public:
  /// `page` must outlive it.
  explicit ManualReader(const Page& page);
  ManualReader(const ManualReader&) = delete;
  ManualReader& operator=(const ManualReader&) = delete;
  ~ManualReader();

  void save(const std::string& name, std::string_view text) const { folder_.write(name, text); }
  /// Runs a block of `sql`, `sh` or `cpp`. Give it each of the page's, in order.
  Outcome run(const CodeBlock& block);

 private:
  Outcome run_sql(const std::string& script);
  Outcome run_shell(const std::string& script) const;
  Outcome run_cpp();
  Outcome run_program(const Command& command) const;
  void print(const arrow::Table& rows);

  const Page& page_;
  std::filesystem::path home_ = std::filesystem::current_path();
  TemporaryFolder folder_;
  /// What the `cpp` blocks that have not been asked for gave. They all run at the first.
  std::deque<Outcome> cpp_outcomes_;
  std::mutex printing_;
  std::string printed_;
  std::optional<Session> session_;
};

}  // namespace weft::test
