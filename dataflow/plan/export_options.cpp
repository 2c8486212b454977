#include "dataflow/plan/export_options.hpp"

#include <algorithm>
#include <array>
#include <map>

#include <arrow/util/compression.h>
#include <fmt/ranges.h>

#include "codecs/arrow_arrays.hpp"
#include "codecs/errors.hpp"
#include "codecs/names.hpp"

namespace weft::plan {
namespace {

using Format = wire::Export::Format;

struct FormatTraits {
  std::vector<std::string> names;         ///< For FORMAT and as extensions. Files get the first.
  std::vector<std::string> compressions;  ///< The first is the default.
  uint32_t chunk_rows;
};

constexpr size_t format_count = 5;

const FormatTraits& traits_of(Format format) {
  // In the order of `Format`.
  static const std::array<FormatTraits, format_count> formats{{
      {{"csv"}, {"uncompressed", "gzip", "zstd"}, 16'384},
      {{"json", "jsonl", "ndjson"}, {"uncompressed", "gzip", "zstd"}, 8'192},
      {{"parquet"}, {"snappy", "uncompressed", "gzip", "zstd", "brotli", "lz4_raw"}, 122'880},
      {{"arrow", "feather", "ipc"}, {"uncompressed", "zstd", "lz4"}, 65'536},
      {{"arrows"}, {"uncompressed", "zstd", "lz4"}, 65'536},
  }};
  return formats[static_cast<size_t>(format)];
}

bool is_text(Format format) { return format == Format::CSV || format == Format::JSON; }

std::optional<Format> format_named(const std::string& name) {
  for (size_t i = 0; i < format_count; ++i) {
    if (std::ranges::count(traits_of(static_cast<Format>(i)).names, name) != 0)
      return static_cast<Format>(i);
  }
  return std::nullopt;
}

/// What the end of a path says.
struct Extensions {
  explicit Extensions(std::string_view path) {
    const auto take_last = [&] {
      const size_t dot = path.rfind('.');
      if (dot == std::string_view::npos) return std::string();
      return fold_case(std::exchange(path, path.substr(0, dot)).substr(dot + 1));
    };
    format = take_last();
    compression = format == "gz" ? "gzip" : format == "zst" ? "zstd" : "";
    if (!compression.empty()) format = take_last();
  }

  std::string format;
  std::string compression;
};

/// The options of a statement, by their usual names.
class Given {
 public:
  Given(std::span<const ast::Expr> options, Binder& binder) : binder_(binder) {
    const std::map<std::string, std::string> aliases{{"delim", "delimiter"},
                                                     {"sep", "delimiter"},
                                                     {"nullstr", "null"},
                                                     {"codec", "compression"}};
    const std::vector<std::string> known{"FORMAT",         "HEADER",
                                         "DELIMITER",      "NULL",
                                         "COMPRESSION",    "COMPRESSION_LEVEL",
                                         "OVERWRITE",      "PARTITION_BY",
                                         "ROW_GROUP_SIZE", "WRITE_PARTITION_COLUMNS"};
    for (const ast::Expr& option : options) {
      std::string name = fold_case(option.text);
      if (aliases.contains(name)) name = aliases.at(name);
      if (std::ranges::none_of(known, [&](const auto& each) { return same_name(each, name); })) {
        throw mistake(option.at, "COPY TO does not support the option {}", option.text)
            .with_remedy(fmt::format("it has {}", fmt::join(known, ", ")));
      }
      if (!options_.emplace(name, &option).second)
        throw mistake(option.at, "the option {} is given twice", option.text);
    }
  }

  const ast::Expr* find(const std::string& name) const {
    return options_.contains(name) ? options_.at(name) : nullptr;
  }

  std::optional<std::string> text(const std::string& name) const {
    const ast::Expr* option = find(name);
    if (!option) return std::nullopt;
    const ast::Expr& value = option->args[0];
    if (value.kind == ast::Expr::Kind::name) return value.text;
    return std::string(binder_.setting(value, types::string, option->text).text());
  }

  bool flag(const std::string& name, bool otherwise) const {
    const ast::Expr* option = find(name);
    if (!option) return otherwise;
    const ast::Expr& value = option->args[0];
    if (value.kind == ast::Expr::Kind::number) return value.text != "0";
    return binder_.setting(value, types::boolean, option->text).integer() != 0;
  }

  int32_t number(const ast::Expr& option, int32_t least, int32_t greatest) const {
    const auto value = binder_.setting(option.args[0], types::int32, option.text).at<int32_t>();
    if (value < least || value > greatest)
      throw mistake(option.at, "{} must be from {} to {}", option.text, least, greatest);
    return value;
  }

  void allow_only_if(bool suits, const std::string& name, std::string_view format) const {
    if (const ast::Expr* option = find(name); option && !suits)
      throw mistake(option->at, "the option {} is only for {}", option->text, format);
  }

 private:
  Binder& binder_;
  std::map<std::string, const ast::Expr*> options_;
};

Format format_of(const Given& given, const Extensions& extensions) {
  const std::optional<std::string> name = given.text("format");
  if (!name) return format_named(extensions.format).value_or(Format::CSV);
  if (const auto format = format_named(fold_case(*name))) return *format;
  throw mistake(given.find("format")->at, "FORMAT must be csv, json, parquet, arrow or arrows");
}

void set_compression(wire::Export::Builder out, const Given& given, const Extensions& extensions) {
  const FormatTraits& traits = traits_of(out.getFormat());
  std::string name = fold_case(given.text("compression").value_or("auto"));
  if (name == "auto") {
    const bool is_told = is_text(out.getFormat()) && !extensions.compression.empty();
    name = is_told ? extensions.compression : traits.compressions[0];
  }
  if (name == "none") name = "uncompressed";
  if (name == "lz4" && out.getFormat() == Format::PARQUET) name = "lz4_raw";
  if (std::ranges::count(traits.compressions, name) == 0) {
    throw mistake(given.find("compression")->at, "the COMPRESSION of {} must be one of {}",
                  traits.names[0], fmt::join(traits.compressions, ", "));
  }
  out.setCompression(as_text(name));

  using arrow::util::Codec;
  const auto codec = checked(Codec::GetCompressionType(name));
  given.allow_only_if(Codec::SupportsCompressionLevel(codec), "compression_level",
                      "a COMPRESSION that has levels, such as zstd");
  if (const ast::Expr* level = given.find("compression_level")) {
    out.setLevel(given.number(*level, checked(Codec::MinimumCompressionLevel(codec)),
                              checked(Codec::MaximumCompressionLevel(codec))));
  } else if (name == "gzip") {
    out.setLevel(6);  // As gzip's own. Arrow's takes several times as long.
  }
}

void set_dialect(wire::Export::Builder out, const Given& given, const Extensions& extensions) {
  for (const char* name : {"header", "delimiter", "null"})
    given.allow_only_if(out.getFormat() == Format::CSV, name, "CSV");
  std::string delimiter = given.text("delimiter").value_or(extensions.format == "tsv" ? "\t" : ",");
  if (delimiter == "\\t") delimiter = "\t";
  if (delimiter.size() != 1 || delimiter.find_first_of("\"\r\n") == 0)
    throw mistake(given.find("delimiter")->at, "DELIMITER must be one character, and not a quote");
  const std::string null_text = given.text("null").value_or("");
  if (null_text.find_first_of(delimiter + "\"\r\n") != std::string::npos)
    throw mistake(given.find("null")->at,
                  "NULL cannot hold the delimiter, a quote or a line break");
  out.setHeader(given.flag("header", true));
  out.setDelimiter(delimiter[0]);
  out.setNullText(as_text(null_text));
}

std::vector<ast::Name> names_in(const ast::Expr& value) {
  using Kind = ast::Expr::Kind;
  std::vector<ast::Name> names;
  for (const ast::Expr& item : value.kind == Kind::list ? value.args : std::vector{value}) {
    if ((item.kind != Kind::name && item.kind != Kind::string) || !item.args.empty())
      throw mistake(item.at, "PARTITION_BY takes the names of columns");
    names.push_back({item.text, item.at});
  }
  if (names.empty()) throw mistake(value.at, "PARTITION_BY names no column");
  return names;
}

}  // namespace

ExportOptions::ExportOptions(std::string_view path, std::span<const ast::Expr> options,
                             Binder& binder) {
  const Given given(options, binder);
  const Extensions extensions(path);
  settings = Message<wire::Export>::build([&](wire::Export::Builder out) {
    out.setFormat(format_of(given, extensions));
    set_compression(out, given, extensions);
    set_dialect(out, given, extensions);
    given.allow_only_if(!is_text(out.getFormat()), "row_group_size", "Parquet and Arrow");
    const ast::Expr* size = given.find("row_group_size");
    out.setChunkRows(size ? given.number(*size, 1, INT32_MAX)
                          : traits_of(out.getFormat()).chunk_rows);
  });
  if (const ast::Expr* keys = given.find("partition_by")) partition_by = names_in(keys->args[0]);
  writes_keys = given.flag("write_partition_columns", false);
  overwrites = given.flag("overwrite", false);
}

std::string ExportOptions::file_name() const {
  const std::string_view compression =
      is_text(settings->getFormat()) ? view(settings->getCompression()) : "";
  return fmt::format("data_0.{}{}", traits_of(settings->getFormat()).names[0],
                     compression == "gzip"   ? ".gz"
                     : compression == "zstd" ? ".zst"
                                             : "");
}

}  // namespace weft::plan
