// Runs the examples of the manual, and checks its links. docs/developing.md has the rules.

#include <algorithm>
#include <cstdlib>
#include <map>
#include <span>
#include <sstream>

#include <boost/test/unit_test.hpp>
#include <fmt/format.h>

#include "tests/support/manual_reader.hpp"

namespace weft::test {
namespace {

namespace fs = std::filesystem;

enum class Use : uint8_t { run, save, output, error, unchecked, unknown };

constexpr std::string_view file_role = "file=";

Use use_of(const CodeBlock& block) {
  static const std::map<std::string, Use> uses{{"sql ", Use::run},
                                               {"sh ", Use::run},
                                               {"cpp ", Use::run},
                                               {"text output", Use::output},
                                               {"text error", Use::error},
                                               {"text syntax", Use::unchecked},
                                               {"text sample", Use::unchecked},
                                               {"sh untested", Use::unchecked}};
  if (block.role.starts_with(file_role)) return Use::save;
  const auto found = uses.find(block.language + ' ' + block.role);
  return found == uses.end() ? Use::unknown : found->second;
}

std::set<std::string> page_files() {
  std::set<std::string> files{"README.md", "CHANGELOG.md"};
  for (const auto& entry : fs::recursive_directory_iterator("docs")) {
    if (entry.path().extension() == ".md") files.insert(entry.path());
  }
  return files;
}

/// Runs the first block, and compares what it gives with the blocks after it that show that.
/// Returns how many of those there are.
size_t check_example(ManualReader& reader, std::span<const CodeBlock> blocks) {
  const Outcome outcome = reader.run(blocks[0]);
  bool must_fail = false;
  size_t shown = 0;
  for (const CodeBlock& block : blocks.subspan(1)) {
    if (use_of(block) == Use::output) {
      BOOST_CHECK_MESSAGE(outcome.out == block.text, "it prints\n" << outcome.out);
    } else if (use_of(block) == Use::error) {
      CHECK_CONTAINS(outcome.err, block.text);
      must_fail = true;
    } else {
      break;
    }
    ++shown;
  }
  BOOST_CHECK_MESSAGE((outcome.status != 0) == must_fail, "its status is " << outcome.status << "\n"
                                                                           << outcome.err);
  return shown;
}

void save_example(const ManualReader& reader, std::span<const CodeBlock> blocks) {
  const fs::path name = blocks[0].role.substr(file_role.size());
  reader.save(name, blocks[0].text);
  const auto uses_it = [&](const CodeBlock& later) {
    return use_of(later) == Use::run && later.text.find(*name.begin()) != std::string::npos;
  };
  BOOST_CHECK_MESSAGE(std::ranges::any_of(blocks, uses_it), "no later example uses " << name);
}

void check_examples(const std::string& file) {
  const Page page = read_page(file);
  ManualReader reader(page);
  for (size_t at = 0; at < page.blocks.size(); ++at) {
    const auto blocks = std::span(page.blocks).subspan(at);
    BOOST_TEST_INFO_SCOPE(file << ":" << blocks[0].line);
    const Use use = use_of(blocks[0]);
    if (use == Use::run) {
      at += check_example(reader, blocks);
    } else if (use == Use::save) {
      save_example(reader, blocks);
    } else if (blocks[0].language == "sh") {
      const Outcome parsed = Process({"bash", "-n"}, blocks[0].text).wait();
      BOOST_CHECK_MESSAGE(use == Use::unchecked && parsed.status == 0, "bad block: " << parsed.err);
    } else {
      BOOST_CHECK_MESSAGE(use == Use::unchecked,
                          "the block is of no known kind, or is the output of no example");
    }
  }
}

/// Checks that `reference` names each option and subcommand that the help of `command` lists.
void check_described(const std::string& reference, const std::string& command) {
  const Outcome help =
      Process({"sh", "-c", "\"$0\" $1 --help", built_program("weft"), command}).wait();
  BOOST_REQUIRE(help.status == 0);
  CHECK_CONTAINS(reference, "weft" + command);
  std::istringstream lines(help.out);
  bool in_subcommands = false;
  for (std::string line; std::getline(lines, line);) {
    std::istringstream words(line);
    std::string word;
    if (in_subcommands && line.find_first_not_of(' ') == 2 && words >> word)
      check_described(reference, fmt::format("{} {}", command, word));
    while (words >> word) {
      const std::string option = word.substr(0, word.find_first_of(",;.={"));
      BOOST_CHECK_MESSAGE(!option.starts_with("--") || reference.find(option) != std::string::npos,
                          "docs/command.md lacks weft" << command << " " << option);
    }
    in_subcommands = in_subcommands || line == "SUBCOMMANDS:";
  }
}

}  // namespace

BOOST_AUTO_TEST_SUITE(manual_test)

BOOST_AUTO_TEST_CASE(examples_run_and_print_what_their_page_shows) {
  const char* only = std::getenv("WEFT_TEST_PAGE");
  for (const std::string& file : only ? std::set<std::string>{only} : page_files()) {
    BOOST_REQUIRE_MESSAGE(fs::exists(file), "there is no page " << file);
    check_examples(file);
  }
}

BOOST_AUTO_TEST_CASE(blocks_that_are_not_run_are_counted) {
  std::map<std::string, long> listed;
  std::istringstream lines(contents_of("tests/manual/unchecked.txt"));
  for (std::string file; lines >> file;) lines >> listed[file];
  for (const std::string& file : page_files()) {
    const long count = std::ranges::count(read_page(file).blocks, Use::unchecked, use_of);
    BOOST_CHECK_MESSAGE(count == listed[file],
                        "tests/manual/unchecked.txt should say: " << file << " " << count);
    listed.erase(file);
  }
  for (const auto& [file, count] : listed) BOOST_ERROR("there is no page " << file);
}

BOOST_AUTO_TEST_CASE(links_and_anchors_resolve) {
  for (const fs::path file : page_files()) {
    for (const auto& [line, target] : read_page(file).links) {
      if (target.starts_with("https://")) continue;
      const size_t hash = target.find('#');
      const fs::path linked = hash == 0 ? file : file.parent_path() / target.substr(0, hash);
      const bool resolves =
          fs::exists(linked) && (hash == std::string::npos ||
                                 read_page(linked).anchors.contains(target.substr(hash + 1)));
      BOOST_CHECK_MESSAGE(resolves, file.string() << ":" << line << ": there is no " << target);
    }
  }
}

BOOST_AUTO_TEST_CASE(the_readme_links_to_every_page) {
  std::set<std::string> unlinked = page_files();
  unlinked.erase("README.md");
  for (const Link& link : read_page("README.md").links) unlinked.erase(link.target);
  BOOST_CHECK_MESSAGE(unlinked.empty(), "it lacks " << (unlinked.empty() ? "" : *unlinked.begin()));
}

BOOST_AUTO_TEST_CASE(the_reference_has_every_command_and_option) {
  check_described(contents_of("docs/command.md"), "");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace weft::test
