// Runs the script on standard input in an embedded session, and times it as `weft run --timer`
// does. usage: embedded_bench DATA_FOLDER table|csv|json|arrow

#include <unistd.h>

#include <chrono>
#include <iostream>
#include <map>
#include <sstream>

#include <fmt/format.h>
#include <weft/output.hpp>
#include <weft/session.hpp>

int main(int count, char** arguments) try {
  using Clock = std::chrono::steady_clock;
  if (count != 3) throw std::invalid_argument("give a data folder and a format");
  const std::map<std::string, weft::Format> formats{{"table", weft::Format::table},
                                                    {"csv", weft::Format::csv},
                                                    {"json", weft::Format::json},
                                                    {"arrow", weft::Format::arrow}};
  const weft::Format format = formats.at(arguments[2]);
  std::ostringstream script;
  script << std::cin.rdbuf();
  weft::Session session = weft::Session::open({.data = arguments[1]});
  Clock::time_point start = Clock::now();
  session.run_each(script.view(), "<stdin>", [&](weft::Result& result) {
    if (result.schema()) {
      const auto writer = weft::RowWriter::open(format, STDOUT_FILENO, result.schema());
      while (const auto rows = result.next()) writer->write(*rows);
      writer->finish();
    }
    fmt::print(stderr, "{:.6f} s\n", std::chrono::duration<double>(Clock::now() - start).count());
    start = Clock::now();
  });
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
