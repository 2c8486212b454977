#include "tests/support/manual_reader.hpp"

#include <cstdlib>
#include <fstream>
#include <sstream>
#include <utility>

#include <arrow/table.h>
#include <fmt/format.h>
#include <weft/output.hpp>

#include "codecs/file.hpp"
#include "tests/support/s3_server.hpp"

namespace weft::test {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view usual_port = "7411";
/// Ends what each `cpp` block prints.
constexpr char block_end = '\f';

fs::path build_folder() { return fs::canonical(built_program("..")); }

/// The `cpp` blocks as the body of `main`, with their includes above it.
std::string program_of(const Page& page) {
  std::string includes = "#include <iostream>\n";
  std::string body;
  for (const CodeBlock& block : page.blocks) {
    if (block.language != "cpp" || !block.role.empty()) continue;
    body += fmt::format("#line {} \"page\"\n", block.line + 1);
    std::istringstream lines(block.text);
    for (std::string line; std::getline(lines, line); body += '\n')
      line.starts_with("#include") ? includes += line + '\n' : body += line;
    body += fmt::format("std::cout << char({}) << std::flush;\n", int{block_end});
  }
  return includes + "int main() {\n" + body + "}\n";
}

}  // namespace

ManualReader::ManualReader(const Page& page) : page_(page) {
  fs::copy("examples", folder_.path() / "examples", fs::copy_options::recursive);
  fs::create_directory(folder_.path() / "build");
  for (const char* part : {"bin", "lib"})
    fs::create_directory_symlink(build_folder() / part, folder_.path() / "build" / part);
  fs::current_path(folder_.path());
}

ManualReader::~ManualReader() {
  session_.reset();
  std::error_code ignored;
  fs::current_path(home_, ignored);
}

Outcome ManualReader::run(const CodeBlock& block) {
  if (block.language == "sql") return run_sql(block.text);
  return block.language == "sh" ? run_shell(block.text) : run_cpp();
}

Outcome ManualReader::run_sql(const std::string& script) {
  if (!session_) {
    session_ = Session::open({.data = "demo"});
    session_->on_subscribe([this](std::string_view, const auto&) -> Subscriber {
      return [this](const auto& rows) { print(**arrow::Table::FromRecordBatches({rows})); };
    });
  }
  Outcome outcome;
  try {
    session_->run_each(script, "example.sql", [this](Result& result) {
      if (result.schema()) print(*result.table());
    });
  } catch (const Error& failure) {
    outcome = {.status = 1, .err = std::string(failure.what()) + '\n'};
  }
  const std::lock_guard lock(printing_);
  outcome.out = std::exchange(printed_, {});
  return outcome;
}

void ManualReader::print(const arrow::Table& rows) {
  const std::lock_guard lock(printing_);
  const File file = File::open(folder_.write(".rows", ""), O_WRONLY);
  const auto writer = RowWriter::open(Format::table, file.descriptor(), rows.schema());
  for (const auto& batch : arrow::TableBatchReader(rows)) writer->write(**batch);
  writer->finish();
  printed_ += (printed_.empty() ? "" : "\n") + contents_of(folder_.path() / ".rows");
}

Outcome ManualReader::run_shell(const std::string& script) const {
  // Someone's real server may have the usual port.
  const std::string port = std::to_string(free_ports(1)[0]);
  std::string text = "trap 'kill $(jobs -p) 2>/dev/null || true; wait' EXIT\n" + script;
  for (size_t at = 0; (at = text.find(usual_port, at)) != std::string::npos; at += port.size())
    text.replace(at, usual_port.size(), port);
  return run_program({"bash", "-e", "-o", "pipefail", "-c", text});
}

Outcome ManualReader::run_cpp() {
  if (cpp_outcomes_.empty()) {
    std::ofstream(build_folder() / "tests/manual_program.cpp") << program_of(page_);
    const Outcome build =
        Process({"cmake", "--build", build_folder(), "--target", "manual_program"}).wait();
    if (build.status != 0) return {.status = build.status, .err = build.out + build.err};
    const Outcome whole = run_program({built_program("manual_program")});
    std::istringstream parts(whole.out);
    for (std::string part; std::getline(parts, part, block_end);)
      cpp_outcomes_.push_back({whole.status, part, whole.err});
    if (cpp_outcomes_.empty()) return {.status = 1, .err = whole.err};
  }
  const Outcome first = cpp_outcomes_.front();
  cpp_outcomes_.pop_front();
  return first;
}

Outcome ManualReader::run_program(const Command& command) const {
  Command whole{"env", fmt::format("PATH={}:{}", built_program("."), std::getenv("PATH")),
                "WEFT_KEYS=" + (folder_.path() / ".keys").string(),
                "AWS_EC2_METADATA_DISABLED=true"};
  whole.insert(whole.end(), command.begin(), command.end());
  return Process(whole).wait();
}

}  // namespace weft::test
