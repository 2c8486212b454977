#pragma once

#include <string>
#include <string_view>
#include <type_traits>

#include <fmt/format.h>

namespace weft::command {

/// Markup. It comes only from this program's own templates, so what is put into one stays text.
class Html {
 public:
  Html() = default;

  /// Fills in a template, as fmt does. Arguments other than numbers and `Html` are escaped, and may
  /// stand between tags or in an attribute's double quotes.
  template <size_t Size, class... Args>
  explicit Html(const char (&markup)[Size], const Args&... args)
      : markup_(fmt::format(fmt::runtime(markup), inserted(args)...)) {}

  template <size_t Size, class... Args>
  void add(const char (&markup)[Size], const Args&... args) {
    markup_ += Html(markup, args...).markup_;
  }

  const std::string& markup() const { return markup_; }

 private:
  static std::string_view inserted(const Html& html) { return html.markup_; }
  template <class Number>
    requires std::is_arithmetic_v<Number>
  static Number inserted(Number number) {
    return number;
  }
  static std::string inserted(std::string_view text) {
    std::string escaped;
    for (const char c : text) {
      if (c == '\0') {
        escaped += "&#xfffd;";
      } else if (std::string_view("&<>\"'").find(c) != std::string_view::npos) {
        escaped += fmt::format("&#{};", static_cast<int>(c));
      } else {
        escaped += c;
      }
    }
    return escaped;
  }

  std::string markup_;
};

}  // namespace weft::command
