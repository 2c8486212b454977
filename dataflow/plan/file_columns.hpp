#pragma once

#include "codecs/cancellation.hpp"
#include "codecs/input_file.hpp"

namespace weft::plan {

/// What a query says about the columns of its files.
struct ColumnChoices {
  Schema types;                ///< These are not inferred.
  bool has_no_others = false;  ///< The files' other columns are left out, though not folder keys.
  bool all_text = false;       ///< Nothing is inferred for CSV and JSON.
  bool infers_key_types = true;
};

struct FileColumns {
  Schema columns;
  std::vector<uint32_t> keys;  ///< Those that every file has from a folder, outermost first.
};

/// The columns of all the files by name, in order of first appearance and then the folder keys, in
/// types that hold the values of all. It reads text files whole. Each JSON file is given the keys
/// of them all as its columns, and each of the `keys` hides a file's own column of that name.
FileColumns unite_columns(std::span<InputFile> files, const ColumnChoices& choices,
                          const Cancellation& cancellation);

}  // namespace weft::plan
