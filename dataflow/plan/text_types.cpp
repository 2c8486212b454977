#include "dataflow/plan/text_types.hpp"

#include <algorithm>
#include <unordered_map>

#include "codecs/json_file.hpp"
#include "codecs/names.hpp"
#include "codecs/notation.hpp"
#include "codecs/side_by_side.hpp"

namespace weft::plan {
namespace {

struct Piece {
  InputFile* file;
  ByteRange range;
  std::vector<GuessedColumn> columns;
};

/// Columns by name, in order of first appearance.
class Guesses {
 public:
  void add(const GuessedColumn& column) {
    const auto [place, is_new] = places_.try_emplace(fold_case(column.name), columns.size());
    if (is_new) columns.push_back(column);
    columns[place->second].guess.merge(column.guess);
  }
  bool has(const std::string& name) const { return places_.contains(fold_case(name)); }

  std::vector<GuessedColumn> columns;

 private:
  std::unordered_map<std::string, size_t> places_;
};

void survey(Piece& piece, const Guesses& given, bool all_text, const Cancellation& cancellation) {
  const InputFile& file = *piece.file;
  const auto open = [&] {
    return TextWindow::open(UserInput::open(file.user_path()), file.csv.options.encoding,
                            piece.range);
  };
  if (file.format == FileFormat::json) {
    piece.columns = survey_json(open(), file.csv.options.notation, [&] {
      cancellation.check();
      return true;
    });
    return;
  }
  std::vector<uint32_t> undecided;
  for (const FileOutline::Column& column : file.columns) {
    if (!all_text && !given.has(column.name)) undecided.push_back(piece.columns.size());
    piece.columns.push_back({column.name});
  }
  const NotationReader notation(file.csv.options.notation);
  const auto reader = read_csv(std::make_shared<TextWindow>(open()), file.csv);
  while (!undecided.empty() && reader->next_rows()) {
    cancellation.check();
    for (const uint32_t at : undecided) piece.columns[at].guess.admit(reader->cells(at), notation);
    std::erase_if(undecided,
                  [&](uint32_t at) { return piece.columns[at].guess.is_text_for_good(); });
  }
}

/// Gives each JSON file the keys of them all, since a key may be absent from any object.
void unite_json_keys(std::span<InputFile> files, std::span<const Piece> pieces) {
  Guesses all;
  std::unordered_map<InputFile*, Guesses> own;
  for (const Piece& piece : pieces) {
    if (piece.file->format != FileFormat::json) continue;
    Guesses& of_file = own[piece.file];
    for (const GuessedColumn& column : piece.columns) {
      all.add(column);
      if (piece.file->key(column.name)) of_file.add(column);
    }
  }
  for (InputFile& file : files) {
    if (file.format != FileFormat::json) continue;
    std::vector<std::string> names;
    for (const GuessedColumn& key : all.columns) {
      if (!file.key(key.name) || own[&file].has(key.name)) names.push_back(key.name);
    }
    file.set_text_columns(names);
  }
}

}  // namespace

Schema infer_text_columns(std::span<InputFile> files, const ColumnChoices& choices,
                          const Cancellation& cancellation) {
  for (InputFile& file : files) file.allows_other_keys = choices.has_no_others;
  if (choices.has_no_others) return {};
  std::vector<Piece> pieces;
  for (InputFile& file : files) {
    if (!file.is_text()) continue;
    for (const ByteRange range : file.pieces) pieces.push_back({&file, range});
  }
  Guesses given;
  for (const Field& field : choices.types) given.add({field.name});
  side_by_side(pieces.size(),
               [&](size_t i) { survey(pieces[i], given, choices.all_text, cancellation); });
  unite_json_keys(files, pieces);
  Guesses all;
  for (const Piece& piece : pieces) {
    for (const GuessedColumn& column : piece.columns) all.add(column);
  }
  Schema schema;
  for (const auto& [name, guess] : all.columns) {
    if (!given.has(name)) schema.push_back({name, choices.all_text ? types::string : guess.type()});
  }
  return schema;
}

}  // namespace weft::plan
