#include "tests/support/markdown.hpp"

#include <cctype>
#include <sstream>

#include "codecs/errors.hpp"
#include "tests/support/process.hpp"

namespace weft::test {
namespace {

constexpr std::string_view fence = "```";

void add_anchor(std::string_view heading, Page& page) {
  std::string name;
  for (const unsigned char c : heading.substr(heading.find(' ') + 1)) {
    if (c == ' ') name += '-';
    if (std::isalnum(c) || c == '-' || c == '_') name += static_cast<char>(std::tolower(c));
  }
  std::string anchor = name;
  for (int repeat = 1; !page.anchors.insert(anchor).second; ++repeat)
    anchor = fmt::format("{}-{}", name, repeat);
}

void add_links(std::string_view text, size_t line, Page& page) {
  bool in_code = false;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '`') in_code = !in_code;
    if (in_code || !text.substr(at).starts_with("](")) continue;
    page.links.push_back({line, std::string(text.substr(at + 2, text.find(')', at) - at - 2))});
  }
}

}  // namespace

Page read_page(const std::filesystem::path& file) {
  Page page;
  std::istringstream lines(contents_of(file));
  bool in_block = false;
  bool in_paragraph = false;
  size_t line = 0;
  for (std::string text; std::getline(lines, text);) {
    ++line;
    if (in_block) {
      in_block = text != fence;
      if (in_block) page.blocks.back().text += text + '\n';
    } else if (text.starts_with(fence)) {
      CodeBlock& block = page.blocks.emplace_back(CodeBlock{line});
      std::istringstream words(text.substr(fence.size()));
      std::getline(words >> block.language >> std::ws, block.role);
      in_block = true;
    } else if (text.find(fence) != std::string::npos || text.find("~~~") != std::string::npos ||
               (!in_paragraph && (text.starts_with("    ") || text.starts_with('\t')))) {
      throw error(ErrorKind::usage, "{}:{}: code must stand between {} at the margin",
                  file.string(), line, fence);
    } else {
      if (text.starts_with('#')) add_anchor(text, page);
      add_links(text, line, page);
    }
    in_paragraph = !text.empty() && text != fence && !text.starts_with('#');
  }
  if (in_block) throw error(ErrorKind::usage, "{}: its last block is not closed", file.string());
  return page;
}

}  // namespace weft::test
