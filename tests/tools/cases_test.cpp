// Runs the scripts under tests/cases, and the examples. A case ends in comments: one
// `-- row [JSON values]` for each expected row, in order, and `-- error WORD...` if it must fail
// with a message that holds those words.

#include <algorithm>
#include <cmath>
#include <set>
#include <sstream>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <boost/test/unit_test.hpp>

#include "codecs/names.hpp"
#include "tests/support/fleet.hpp"

namespace weft::test {
namespace {

namespace fs = std::filesystem;
namespace json = boost::json;

struct Case {
  std::string script;
  std::vector<json::array> rows;
  std::vector<std::string> error_words;
};

Case read_case(const fs::path& file) {
  constexpr std::string_view row = "-- row ";
  constexpr std::string_view error = "-- error ";
  Case read;
  std::istringstream lines(contents_of(file));
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with(row)) read.rows.push_back(json::parse(line.substr(row.size())).as_array());
    std::istringstream words(line.starts_with(error) ? line.substr(error.size()) : "");
    for (std::string word; words >> word;) read.error_words.push_back(word);
    // Without its comments, an error that quotes the script cannot supply the words.
    if (!line.starts_with("--")) read.script += line;
    read.script += '\n';
  }
  return read;
}

std::vector<json::array> read_rows(const std::string& output) {
  std::vector<json::array> rows;
  std::istringstream lines(output);
  for (std::string line; std::getline(lines, line);) {
    const json::value object = json::parse(line);
    rows.emplace_back();
    for (const auto& member : object.as_object()) rows.back().push_back(member.value());
  }
  return rows;
}

bool same_value(const json::value& got, const json::value& wanted) {
  if (!got.is_number() || !wanted.is_number()) return got == wanted;
  if (!got.is_double() && !wanted.is_double()) return got == wanted;
  const auto number = wanted.to_number<double>();
  const double tolerance = wanted.is_double() ? std::max(1e-9 * std::abs(number), 1e-12) : 0;
  return std::abs(got.to_number<double>() - number) <= tolerance;
}

void check_case(const Case& wanted, const Command& flags) {
  Command command = weft_run({"-", "--format", "json"});
  command.insert(command.end(), flags.begin(), flags.end());
  const Outcome outcome = Process(command, wanted.script).wait();
  BOOST_TEST_INFO(outcome.err);
  BOOST_TEST(outcome.status == (wanted.error_words.empty() ? 0 : 1));
  for (const std::string& word : wanted.error_words)
    CHECK_CONTAINS(fold_case(outcome.err), fold_case(word));
  const std::vector<json::array> rows = read_rows(outcome.out);
  BOOST_TEST(rows.size() == wanted.rows.size());
  for (size_t i = 0; i < std::min(rows.size(), wanted.rows.size()); ++i) {
    BOOST_CHECK_MESSAGE(std::ranges::equal(rows[i], wanted.rows[i], same_value),
                        "row " << i + 1 << " is " << json::serialize(rows[i]) << ", not "
                               << json::serialize(wanted.rows[i]));
  }
}

void for_each_case(const std::function<void(const Case&)>& check) {
  std::set<fs::path> files;
  for (const char* folder : {"tests/cases", "examples/factors"}) {
    for (const auto& entry : fs::recursive_directory_iterator(folder)) {
      if (entry.path().extension() == ".sql") files.insert(entry);
    }
  }
  BOOST_REQUIRE(!files.empty());
  for (const fs::path& file : files) {
    BOOST_TEST_INFO_SCOPE(file);
    check(read_case(file));
  }
}

void check_every_case(const Command& flags) {
  for_each_case([&](const Case& wanted) { check_case(wanted, flags); });
}

}  // namespace

BOOST_AUTO_TEST_SUITE(cases_test)

BOOST_AUTO_TEST_CASE(every_case_passes_on_one_thread) { check_every_case({"--threads", "1"}); }

BOOST_AUTO_TEST_CASE(every_case_passes_with_no_flags) { check_every_case({}); }

BOOST_AUTO_TEST_CASE(every_case_passes_on_three_workers) { check_every_case({"--workers", "3"}); }

BOOST_AUTO_TEST_CASE(every_case_passes_on_a_new_server_whose_workers_are_on_other_hosts) {
  const auto network = Network::if_permitted(2);
  for_each_case([&](const Case& wanted) {
    const Fleet fleet(2, network.get());
    check_case(wanted, {"--connect", fleet.endpoint(), "--keys", fleet.keys()});
  });
}

BOOST_AUTO_TEST_CASE(the_example_script_gives_the_known_ratios) {
  const Outcome outcome =
      Process(weft_run({"examples/cancel_ratio.sql", "--format", "csv"})).wait();
  BOOST_TEST(outcome.status == 0);
  BOOST_TEST(outcome.out ==
             "TradeDate,SecurityID,cancelRatio\n"
             "2026-01-02,AAPL,0.25\n2026-01-02,MSFT,1.0\n"
             "2026-01-03,AAPL,1.0\n2026-01-03,MSFT,0.0\n");
}

BOOST_AUTO_TEST_CASE(the_examples_of_functions_and_files_give_the_rows_that_they_end_with) {
  for (const char* file : {"examples/funnel.sql", "examples/kmeans.sql",
                           "examples/least_squares.sql", "examples/load_csv.sql"})
    check_case(read_case(file), {});
  auto plugin = read_case("examples/cancel_ratio_plugin.sql");
  const std::string_view usual = "build/lib";
  plugin.script.replace(plugin.script.find(usual), usual.size(),
                        fs::path(built_program("../lib")).string());
  check_case(plugin, {"--workers", "2"});
}

BOOST_AUTO_TEST_CASE(the_examples_of_streams_give_the_rows_that_they_end_with) {
  for (const char* file : {"examples/moving_average.sql", "examples/volume_bands.sql",
                           "examples/cancel_ratio_live.sql"}) {
    BOOST_TEST_INFO_SCOPE(file);
    check_case(read_case(file), {});
  }
}

BOOST_AUTO_TEST_CASE(the_example_program_gives_the_known_ratios_with_and_without_workers) {
  for (const char* workers : {"0", "2"}) {
    const Outcome outcome = Process({built_program("cancel_ratio"), workers}).wait();
    BOOST_TEST(outcome.status == 0);
    BOOST_TEST(outcome.out ==
               "2026-01-02 AAPL 0.25\n2026-01-02 MSFT 1\n2026-01-03 AAPL 1\n2026-01-03 MSFT 0\n");
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace weft::test
