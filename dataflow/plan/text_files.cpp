#include "dataflow/plan/text_files.hpp"

#include <algorithm>

#include "codecs/csv_outline.hpp"
#include "codecs/errors.hpp"
#include "codecs/json_file.hpp"
#include "codecs/names.hpp"
#include "codecs/text_pieces.hpp"

namespace weft::plan {
namespace {

FileFormat format_of(TextWindow& window, const TextOptions& options) {
  std::filesystem::path name = fold_case(window.name());
  if (name.extension() == ".gz" || name.extension() == ".zst") name = name.stem();
  const std::string extension = name.extension();
  if (extension == ".json" || extension == ".jsonl" || extension == ".ndjson")
    return FileFormat::json;
  if (extension == ".csv" || options.are_for_csv()) return FileFormat::csv;
  return starts_as_json(window) ? FileFormat::json : FileFormat::csv;
}

void describe_csv(InputFile& file, TextWindow& window, const TextOptions& options,
                  std::vector<std::string> expected) {
  if (!options.header)
    std::erase_if(expected, [&](const std::string& name) { return file.key(name) != nullptr; });
  const auto outline = outline_csv(window, options, expected);
  if (!outline) throw error(ErrorKind::data, "{} is empty", file.path);
  file.csv = outline->dialect;
  file.set_text_columns(outline->names);
}

/// A column that a folder gives is taken from the objects only if the first of them has it.
void describe_json(InputFile& file, TextWindow window, const TextOptions& options,
                   std::vector<std::string> expected) {
  if (options.skipped_lines != 0 || !options.null_texts.empty())
    throw error(ErrorKind::usage, "{} is JSON, but SKIP and NULL are for CSV", file.path);
  const auto first = file.keys.empty() ? std::vector<GuessedColumn>{}
                                       : survey_json(std::move(window), {}, [] { return false; });
  std::erase_if(expected, [&](const std::string& name) {
    return file.key(name) && std::ranges::none_of(first, [&](const GuessedColumn& key) {
             return same_name(key.name, name);
           });
  });
  file.set_text_columns(expected);
  file.csv.options = {.quote = 0, .notation = options.notation, .encoding = options.encoding};
}

}  // namespace

void describe_text(InputFile& file, const UserInput& input, const TextOptions& options,
                   std::span<const std::string> expected, const Cancellation& cancellation) {
  TextWindow window = TextWindow::open(input, options.encoding);
  if (file.format == FileFormat::detect) file.format = format_of(window, options);
  if (file.format == FileFormat::csv) {
    describe_csv(file, window, options, {expected.begin(), expected.end()});
  } else {
    describe_json(file, std::move(window), options, {expected.begin(), expected.end()});
  }
  // Each piece of a load leaves segments of its own, so they must not be small.
  const size_t piece_bytes = std::clamp<size_t>(input.size / 8, 8 << 20, 32 << 20);
  file.pieces =
      cut_into_pieces(input, file.csv.options, piece_bytes, [&] { cancellation.check(); });
}

}  // namespace weft::plan
