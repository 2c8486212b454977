#include "dataflow/plan/file_options.hpp"

#include <algorithm>

#include "codecs/date_format.hpp"
#include "codecs/errors.hpp"
#include "codecs/names.hpp"

namespace weft::plan {
namespace {

FileFormat format_named(std::string_view name, const Location& at) {
  if (name == "csv") return FileFormat::csv;
  if (name == "parquet") return FileFormat::parquet;
  if (name == "json" || name == "jsonl" || name == "ndjson") return FileFormat::json;
  if (name == "arrow") return FileFormat::arrow;
  throw mistake(at, "FORMAT must be csv, json, parquet or arrow");
}

/// One option of a statement.
class Option {
 public:
  Option(const ast::Expr& option, Binder& binder) : option_(option), binder_(binder) {}

  const ast::Expr& value() const { return option_.args[0]; }
  bool is(std::initializer_list<std::string_view> names) const {
    return std::ranges::count(names, fold_case(option_.text)) != 0;
  }
  std::string text() const { return text_of(value()); }

  std::vector<std::string> texts() const {
    if (value().kind != ast::Expr::Kind::list) return {text()};
    std::vector<std::string> all;
    for (const ast::Expr& item : value().args) all.push_back(text_of(item));
    return all;
  }

  bool flag() const {
    return value().kind == ast::Expr::Kind::number
               ? value().text != "0"
               : binder_.setting(value(), types::boolean, option_.text).integer() != 0;
  }

  /// 0 for the empty string.
  char character() const {
    const std::string given = text() == "\\t" ? "\t" : text();
    if (given.size() > 1 || given.find_first_of("\r\n") == 0)
      throw mistake(value().at, "{} must be one character of ASCII", option_.text);
    return given[0];
  }

  char one_of(std::string_view choices, std::string_view described) const {
    if (character() == 0 || choices.find(character()) != std::string_view::npos) return character();
    throw mistake(value().at, "{} must be {}", option_.text, described);
  }

  std::string format() const {
    located(value().at, [&] { date_format::parse(text(), true); });
    return text();
  }

  std::string encoding() const {
    std::string name = fold_case(text());
    if (name == "utf-8" || name == "utf8") return "";
    if (name == "latin-1") return "latin1";
    if (!name.empty() && is_known_encoding(name)) return name;
    throw mistake(value().at, "unknown encoding '{}'", text())
        .with_remedy("give a name that iconv knows, such as 'windows-1252', 'gb18030' or 'utf-16'");
  }

 private:
  std::string text_of(const ast::Expr& given) const {
    return given.kind == ast::Expr::Kind::name && !binder_.names_a_constant(given, false)
               ? given.text
               : std::string(binder_.setting(given, types::string, option_.text).text());
  }

  const ast::Expr& option_;
  Binder& binder_;
};

/// Returns false if it is none of those.
bool take_text_option(const Option& option, TextOptions& text, Binder& binder) {
  const Location& at = option.value().at;
  if (option.is({"delimiter", "delim", "sep", "separator"})) {
    text.delimiter = option.character();
    if (text.delimiter == 0) throw mistake(at, "DELIMITER must be one character");
  } else if (option.is({"header"})) {
    text.header = option.flag();
    text.guesses_header = false;
  } else if (option.is({"null", "nullstr"})) {
    text.null_texts = option.texts();
    std::erase(text.null_texts, "");
  } else if (option.is({"skip"})) {
    const Int128 lines = binder.setting(option.value(), types::int32, "SKIP").integer();
    if (lines < 0) throw mistake(at, "SKIP cannot be negative");
    text.skipped_lines = static_cast<uint32_t>(lines);
  } else if (option.is({"quote"})) {
    text.quote = option.character();
  } else if (option.is({"escape"})) {
    text.escape = option.character();
  } else if (option.is({"keep_empty_rows"})) {
    text.keeps_empty_rows = option.flag();
  } else if (option.is({"decimal_separator"})) {
    text.notation.decimal_separator = option.one_of(".,", "a point or a comma");
  } else if (option.is({"thousands"})) {
    text.notation.thousands = option.one_of(".,' _", "a point, comma, apostrophe, space or _");
  } else if (option.is({"dateformat", "date_format"})) {
    text.notation.date_format = option.format();
  } else if (option.is({"timestampformat", "timestamp_format"})) {
    text.notation.timestamp_format = option.format();
  } else if (option.is({"encoding"})) {
    text.encoding = option.encoding();
  } else if (option.is({"compression"})) {
    // The first bytes of each file tell which it is.
    const std::string name = fold_case(option.text());
    if (name != "auto" && name != "auto_detect" && name != "gzip" && name != "zstd" &&
        name != "none")
      throw mistake(at, "COMPRESSION must be auto, gzip, zstd or none");
  } else {
    return false;
  }
  return true;
}

}  // namespace

FileOptions file_options(std::span<const ast::Expr> given, Binder& binder) {
  FileOptions options;
  TextOptions& text = options.csv;
  for (const ast::Expr& each : given) {
    const Option option(each, binder);
    if (option.is({"format"})) {
      options.format = format_named(fold_case(option.text()), option.value().at);
    } else if (!take_text_option(option, text, binder)) {
      throw mistake(each.at, "unknown option {}", each.text)
          .with_remedy(suggest(
              each.text, std::vector<std::string>{"FORMAT", "DELIMITER", "HEADER", "NULL", "SKIP",
                                                  "QUOTE", "ESCAPE", "DECIMAL_SEPARATOR",
                                                  "THOUSANDS", "DATEFORMAT", "TIMESTAMPFORMAT",
                                                  "ENCODING", "KEEP_EMPTY_ROWS", "COMPRESSION"}));
    }
  }
  if (text.escape == text.quote) text.escape = 0;
  if (text.quote == ' ' ||
      (text.delimiter != 0 && (text.delimiter == text.quote || text.delimiter == text.escape)))
    throw mistake(given[0].at,
                  "DELIMITER and a space cannot be the QUOTE, nor DELIMITER the ESCAPE");
  if (text.notation.thousands != 0 && text.notation.thousands == text.notation.decimal_separator)
    throw mistake(given[0].at, "THOUSANDS and DECIMAL_SEPARATOR must differ");
  return options;
}

}  // namespace weft::plan
