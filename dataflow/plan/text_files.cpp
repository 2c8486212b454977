#include "dataflow/plan/text_files.hpp"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "codecs/cast.hpp"
#include "codecs/errors.hpp"
#include "codecs/json_file.hpp"
#include "codecs/names.hpp"
#include "dataflow/function/coercion.hpp"

namespace weft::plan {
namespace {

constexpr int most_title_lines = 20;

FileFormat format_of(const UserPath& path, const CsvOptions& csv) {
  const std::string extension = fold_case(std::filesystem::path(path.name).extension().native());
  if (extension == ".json" || extension == ".jsonl" || extension == ".ndjson")
    return FileFormat::json;
  const bool has_csv_options =
      csv.delimiter != 0 || !csv.header || csv.skipped_lines != 0 || !csv.null_text.empty();
  if (extension == ".csv" || has_csv_options) return FileFormat::csv;
  TextWindow window = TextWindow::open(path);
  return starts_as_json(window) ? FileFormat::json : FileFormat::csv;
}

void describe_csv(InputFile& file, const CsvOptions& options, std::vector<std::string> expected) {
  if (!options.header)
    std::erase_if(expected, [&](const std::string& name) { return file.key(name) != nullptr; });
  TextWindow window = TextWindow::open(file.user_path());
  const auto outline = outline_csv(window, options, expected, most_title_lines);
  if (!outline) throw error(ErrorKind::data, "{} is empty", file.path);
  file.csv = outline->dialect;
  file.set_text_columns(outline->names);
}

/// A column that a folder gives is taken from the objects only if the first of them has it.
void describe_json(InputFile& file, std::vector<std::string> expected) {
  const std::vector<JsonKey> first =
      file.keys.empty() ? std::vector<JsonKey>{}
                        : json_keys(TextWindow::open(file.user_path()), [] { return false; });
  std::erase_if(expected, [&](const std::string& name) {
    return file.key(name) && std::ranges::none_of(first, [&](const JsonKey& key) {
             return same_name(key.name, name);
           });
  });
  file.set_text_columns(expected);
}

/// Finds the first type that holds every text of a column with nothing lost.
class TypeGuess {
 public:
  void admit(const Vector& text) {
    for (size_t row = 0; row < text.size; ++row) {
      if (!text.is_null(row)) admit_spelling(trim(text.text(row)));
    }
    // Only the leader is tried, so one that takes over has not seen the earlier rows.
    while (!candidates_.empty() &&
           first_lost_row(text, try_cast(text, candidates_.front(), CastMode::storing))) {
      drop(candidates_.front());
    }
    if (!candidates_.empty() && first_lost_row(text, null_constant(types::null, text.size))) {
      if (!first_) first_ = candidates_.front();
    }
  }

  /// The file marks some values as text, which may yet be dates or times.
  void admit_quoted() {
    quoted_ = true;
    for (const Type type : {types::boolean, types::int64, types::float64}) drop(type);
  }

  /// A later leader holds the earlier rows only if it widens the first one.
  Type type() const {
    if (candidates_.empty() || !first_) return types::string;
    const Type last = candidates_.front();
    const bool drops_zone = last == types::timestamptz && *first_ == types::timestamp(9);
    return *first_ == last ||
                   (*first_ != types::boolean && common_type(*first_, last) && !drops_zone)
               ? last
               : types::string;
  }

 private:
  void drop(Type type) { std::erase(candidates_, type); }

  /// What would convert, but is not written as that type is: 1 as a BOOL, 2.0 as a LONG, and codes.
  void admit_spelling(std::string_view text) {
    if (candidates_.empty()) return;
    if (candidates_.front() == types::boolean && !same_name(text, "true") &&
        !same_name(text, "false"))
      drop(types::boolean);
    if (text.starts_with('-')) text.remove_prefix(1);
    const size_t digits =
        std::ranges::find_if(text, [](char c) { return c < '0' || c > '9'; }) - text.begin();
    if (digits != text.size()) drop(types::int64);
    const bool padded = digits > 1 && text.front() == '0';
    if (padded) drop(types::int64);
    if (padded || (digits > 15 && digits == text.size())) drop(types::float64);
    // Eight digits would pass for a date.
    if ((padded || quoted_) && digits == text.size()) candidates_.clear();
  }

  std::vector<Type> candidates_{types::boolean,      types::int64,      types::float64,
                                types::date,         types::time(),     types::timestamp(),
                                types::timestamp(9), types::timestamptz};
  std::optional<Type> first_;
  bool quoted_ = false;
};

void guess_from_text(const InputFile& file, const Schema& schema, std::vector<TypeGuess>& guesses,
                     const Cancellation& cancellation) {
  std::vector<uint32_t> positions;
  std::vector<TypeGuess*> targets;
  for (size_t i = 0; i < schema.size(); ++i) {
    if (const auto position = file.position_of(schema[i].name)) {
      positions.push_back(*position);
      targets.push_back(&guesses[i]);
    }
  }
  const auto reader =
      file.read_text(std::make_shared<TextWindow>(TextWindow::open(file.user_path())), positions);
  while (const std::optional<Batch> batch = reader->next()) {
    cancellation.check();
    for (size_t i = 0; i < targets.size(); ++i) targets[i]->admit(batch->columns[i]);
  }
}

/// Gives each JSON file the keys of them all, since a key may be absent from any object. Returns
/// those keys.
std::vector<JsonKey> unite_json_keys(std::span<InputFile> files, const Cancellation& cancellation) {
  std::vector<JsonKey> all;
  std::unordered_map<std::string, size_t> places;
  for (InputFile& file : files) {
    if (file.format != FileFormat::json) continue;
    const auto goes_on = [&] {
      cancellation.check();
      return true;
    };
    std::vector<std::string> names;
    for (const JsonKey& key : json_keys(TextWindow::open(file.user_path()), goes_on)) {
      const auto [place, added] = places.try_emplace(fold_case(key.name), all.size());
      if (added) all.push_back(key);
      all[place->second].has_text |= key.has_text;
      names.push_back(key.name);
    }
    file.set_text_columns(names);
  }
  for (InputFile& file : files) {
    if (file.format != FileFormat::json) continue;
    std::vector<std::string> names;
    for (const JsonKey& key : all) {
      if (!file.key(key.name) || file.position_of(key.name)) names.push_back(key.name);
    }
    file.set_text_columns(names);
  }
  return all;
}

}  // namespace

void describe_text(InputFile& file, const FileOptions& options,
                   std::span<const std::string> expected) {
  if (file.format == FileFormat::detect) file.format = format_of(file.user_path(), options.csv);
  if (file.format == FileFormat::csv)
    return describe_csv(file, options.csv, {expected.begin(), expected.end()});
  if (options.csv.skipped_lines != 0 || !options.csv.null_text.empty())
    throw error(ErrorKind::usage, "{} is JSON, but SKIP and NULL are for CSV", file.path);
  describe_json(file, {expected.begin(), expected.end()});
}

Schema infer_text_columns(std::span<InputFile> files, const ColumnChoices& choices,
                          const Cancellation& cancellation) {
  for (InputFile& file : files) file.allows_other_keys = choices.has_no_others;
  if (choices.has_no_others) return {};
  const std::vector<JsonKey> json = unite_json_keys(files, cancellation);
  Schema schema;
  std::unordered_set<std::string> seen;
  for (const Field& given : choices.types) seen.insert(fold_case(given.name));
  for (const InputFile& file : files) {
    for (const FileOutline::Column& column : file.columns) {
      if (file.is_text() && seen.insert(fold_case(column.name)).second)
        schema.push_back({column.name, types::string});
    }
  }
  if (choices.all_text || schema.empty()) return schema;
  std::vector<TypeGuess> guesses(schema.size());
  for (const JsonKey& key : json) {
    const auto position = find_field(schema, key.name);
    if (position && key.has_text) guesses[*position].admit_quoted();
  }
  for (const InputFile& file : files) {
    if (file.is_text()) guess_from_text(file, schema, guesses, cancellation);
  }
  for (size_t i = 0; i < schema.size(); ++i) schema[i].type = guesses[i].type();
  return schema;
}

}  // namespace weft::plan
