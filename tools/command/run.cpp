#include "run.hpp"

#include <unistd.h>

#include <array>
#include <chrono>
#include <cstdio>
#include <system_error>

#include <fmt/format.h>

#include "interrupts.hpp"
#include "printer.hpp"

namespace weft::command {
namespace {

using Clock = std::chrono::steady_clock;

void run_script(const RunRequest& request, const std::string& script, Printer& printer) {
  block_interrupts();
  Session session = open_session(request);
  const InterruptWatch watch(session);
  printer.bar().watch(session);
  session.on_subscribe(
      [&](std::string_view, const auto& schema) { return printer.subscribe(schema); });
  int number = 0;
  Clock::time_point start = Clock::now();
  session.run_each(script,
                   request.text          ? "<command>"
                   : request.file == "-" ? "<stdin>"
                                         : request.file,
                   [&](Result& result) {
                     if (result.schema()) printer.print(result);
                     printer.bar().erase();
                     const std::chrono::duration<double> taken = Clock::now() - start;
                     if (request.timer)
                       fmt::print(stderr, "statement {}: {:.6f} s\n", ++number, taken.count());
                     start = Clock::now();
                   });
  if (session.in_transaction()) {
    throw Error(ErrorKind::usage, "the script ends inside a transaction, which is rolled back",
                "end it with COMMIT");
  }
  if (request.follow) session.follow();
}

}  // namespace

std::string read_script(const std::string& path) {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(
      path == "-" ? stdin : std::fopen(path.c_str(), "rbe"), std::fclose);
  std::string script;
  std::array<char, 65'536> block;
  while (file && !std::feof(file.get()) && !std::ferror(file.get())) {
    script.append(block.data(), std::fread(block.data(), 1, block.size(), file.get()));
  }
  if (!file || std::ferror(file.get()))
    throw std::system_error(errno, std::generic_category(), "cannot read " + path);
  return script;
}

const std::map<std::string, Format>& format_names() {
  static const std::map<std::string, Format> names{{"table", Format::table},
                                                   {"csv", Format::csv},
                                                   {"json", Format::json},
                                                   {"arrow", Format::arrow}};
  return names;
}

Session open_session(const RunRequest& request) {
  Session session = request.server ? Session::connect(*request.server, request.connection)
                                   : Session::open(request.options);
  for (const auto& [name, value] : request.parameters) session.set(name, value);
  return session;
}

int run(const RunRequest& request) {
  std::string script;
  try {
    script = request.text ? *request.text : read_script(request.file);
  } catch (const std::system_error& failure) {
    fmt::print(stderr, "weft: {}\n", failure.what());
    return wrong_call;
  }
  try {
    Printer printer(request.format);
    run_script(request, script, printer);
    printer.finish();
    return 0;
  } catch (...) {
    const Error failure = Error::current();
    end_quietly_if_output_closed();
    fmt::print(stderr, "{}{}\n", failure.location().line == 0 ? "weft: " : "", failure.what());
    return failed_statement;
  }
}

}  // namespace weft::command
