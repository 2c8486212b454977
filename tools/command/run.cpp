#include "run.hpp"

#include <unistd.h>

#include <array>
#include <chrono>
#include <cstdio>
#include <system_error>

#include <fmt/format.h>

#include "interrupts.hpp"
#include "printer.hpp"
#include "profile_page.hpp"

namespace weft::command {
namespace {

using Clock = std::chrono::steady_clock;

std::string script_name(const RunRequest& request) {
  return request.text ? "<command>" : request.file == "-" ? "<stdin>" : request.file;
}

void run_script(const RunRequest& request, const std::string& script, Printer& printer,
                std::optional<ProfilePage>& page) {
  block_interrupts();
  Session session = open_session(request);
  const InterruptWatch watch(session);
  printer.bar().watch(session);
  session.on_subscribe(
      [&](std::string_view, const auto& schema) { return printer.subscribe(schema); });
  if (page) session.on_profile([&](const Profile& profile) { page->add(profile); });
  int number = 0;
  Clock::time_point start = Clock::now();
  session.run_each(script, script_name(request), [&](Result& result) {
    if (result.schema()) printer.print(result);
    printer.bar().erase();
    const std::chrono::duration<double> taken = Clock::now() - start;
    if (request.timer) fmt::print(stderr, "statement {}: {:.6f} s\n", ++number, taken.count());
    start = Clock::now();
  });
  if (session.in_transaction()) {
    throw Error(ErrorKind::usage, "the script ends inside a transaction, which is rolled back",
                "end it with COMMIT");
  }
  if (request.follow) session.follow();
}

/// Says why if it cannot, and does not throw, which would hide the script's own failure.
bool write_page(ProfilePage& page, const std::optional<Error>& failure) {
  try {
    page.write(failure);
    return true;
  } catch (const std::system_error& fault) {
    fmt::print(stderr, "weft: {}\n", fault.what());
    return false;
  }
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
  std::optional<ProfilePage> page;
  try {
    script = request.text ? *request.text : read_script(request.file);
    if (request.profile) page.emplace(*request.profile, script_name(request));
  } catch (const std::system_error& failure) {
    fmt::print(stderr, "weft: {}\n", failure.what());
    return wrong_call;
  }
  std::optional<Error> failure;
  try {
    Printer printer(request.format);
    run_script(request, script, printer, page);
    printer.finish();
  } catch (...) {
    failure = Error::current();
  }
  const bool is_written = !page || write_page(*page, failure);
  if (!failure) return is_written ? 0 : failed_statement;
  end_quietly_if_output_closed();
  fmt::print(stderr, "{}{}\n", failure->location().line == 0 ? "weft: " : "", failure->what());
  return failed_statement;
}

}  // namespace weft::command
