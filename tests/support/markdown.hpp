#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

namespace weft::test {

struct CodeBlock {
  size_t line = 0;  ///< Of its opening fence.
  std::string language;
  std::string role;  ///< What follows the language on that line.
  std::string text;
};

struct Link {
  size_t line = 0;
  std::string target;
};

/// What a test can check in a Markdown file.
struct Page {
  std::vector<CodeBlock> blocks;
  std::vector<Link> links;
  /// Those that GitHub makes of the headings.
  std::set<std::string> anchors;
};

/// Throws if the page has code that is not between fences of three backticks at the margin.
Page read_page(const std::filesystem::path& file);

}  // namespace weft::test
