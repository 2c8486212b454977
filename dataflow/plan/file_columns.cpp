#include <algorithm>
#include <array>

#include "codecs/cast.hpp"
#include "codecs/errors.hpp"
#include "codecs/names.hpp"
#include "dataflow/function/coercion.hpp"
#include "dataflow/plan/file_list.hpp"

namespace weft::plan {
namespace {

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
  }

  std::vector<Type> candidates_{types::boolean,      types::int64,      types::float64,
                                types::date,         types::time(),     types::timestamp(),
                                types::timestamp(9), types::timestamptz};
  std::optional<Type> first_;
};

std::vector<std::string> names_in(const InputFile& file) {
  std::vector<std::string> names;
  for (const auto& column : file.columns) names.push_back(column.name);
  for (const auto& key : file.keys) {
    if (!file.position_of(key.name)) names.push_back(key.name);
  }
  return names;
}

void guess_from_csv(const InputFile& file, const Schema& schema, std::vector<TypeGuess>& guesses,
                    const Cancellation& cancellation) {
  std::vector<uint32_t> positions;
  std::vector<TypeGuess*> targets;
  for (size_t i = 0; i < schema.size(); ++i) {
    if (const auto position = file.position_of(schema[i].name)) {
      positions.push_back(*position);
      targets.push_back(&guesses[i]);
    }
  }
  const auto reader = read_csv(file.path, *file.csv, positions);
  while (const std::optional<Batch> batch = reader->next()) {
    cancellation.check();
    for (size_t i = 0; i < targets.size(); ++i) targets[i]->admit(batch->columns[i]);
  }
}

}  // namespace

void check_columns(std::span<const InputFile> files, const Schema& wanted, bool allows_others) {
  for (const InputFile& file : files) {
    for (const Field& field : wanted) {
      const auto position = file.position_of(field.name);
      if (!position && !file.key(field.name)) {
        throw error(ErrorKind::data, "{} has no column {}", file.path, field.name)
            .with_remedy(suggest(field.name, names_in(file)));
      }
      const auto type = position ? file.columns[*position].type : types::string;
      if (!type || !can_cast(*type, field.type)) {
        throw error(ErrorKind::data, "column {} of {} is {}, which does not convert to {}",
                    field.name, file.path, type ? type->name() : "of a nested or unknown type",
                    field.type.name());
      }
    }
    for (const std::string& name : allows_others ? std::vector<std::string>{} : names_in(file)) {
      if (find_field(wanted, name) || (!file.position_of(name) && file.key(name)->above_pattern))
        continue;
      throw error(ErrorKind::data, "{} has an extra column {}", file.path,
                  name.empty() ? "with no name" : name)
          .with_remedy("list the columns to load, as in COPY t (a, b) FROM ...");
    }
  }
}

Schema infer_columns(std::span<const InputFile> files, const Cancellation& cancellation) {
  Schema schema;
  for (std::string& name : names_in(files.front())) {
    const auto position = files.front().position_of(name);
    if (position && !files.front().columns[*position].type) {
      throw error(ErrorKind::data, "column {} of {} is of a nested or unknown type", name,
                  files.front().path)
          .with_remedy("load the other columns with COPY t (a, b) FROM ...");
    }
    schema.push_back({std::move(name), types::string});
  }
  check_columns(files, schema, false);
  std::vector<TypeGuess> guesses(schema.size());
  std::vector<Type> declared(schema.size(), types::null);
  for (const InputFile& file : files) {
    if (file.csv) guess_from_csv(file, schema, guesses, cancellation);
    for (size_t i = 0; i < schema.size(); ++i) {
      const auto position = file.position_of(schema[i].name);
      if (!position) {
        if (const auto& value = file.key(schema[i].name)->value)
          guesses[i].admit(text_constant(*value));
      } else if (!file.csv) {
        const auto common =
            common_type(declared[i], file.columns[*position].type.value_or(types::null));
        if (!common)
          throw error(ErrorKind::data, "column {} has another type in {} than before it",
                      schema[i].name, file.path);
        declared[i] = *common;
      }
    }
  }
  for (size_t i = 0; i < schema.size(); ++i)
    schema[i].type = declared[i] != types::null ? declared[i] : guesses[i].type();
  return schema;
}

}  // namespace weft::plan
