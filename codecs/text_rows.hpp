#pragma once

#include <string>
#include <vector>

#include "codecs/vector.hpp"

namespace weft {

/// Turns rows into lines of CSV or JSON, a column at a time. Safe to share between threads.
class TextRows {
 public:
  /// A value that could be taken for NULL, or is empty, is quoted.
  static TextRows csv(const Schema& schema, char delimiter = ',', std::string null_text = {});
  static TextRows json(const Schema& schema);

  /// Readers pass over a CSV line of bare delimiters. From now on a row of NULLs has `""` in its
  /// first column that is not text, where that is NULL too. If there is none, such a row is an
  /// error.
  void mark_empty_rows(const Schema& schema);

  /// The line of names, which JSON does not have.
  const std::string& header() const { return header_; }
  void append(const Batch& rows, Buffer<char>& out) const;

 private:
  struct Column {
    /// All that stands between the text of the value before and that of its own.
    std::string lead;
    std::string lead_and_null;
    bool is_quoted = false;  ///< `lead` ends in a quote, which another must close.
  };

  DictionaryPtr csv_texts(const Vector& column) const;
  void append_slice(const Batch& rows, Buffer<char>& out) const;

  bool is_json_ = false;
  char delimiter_ = ',';
  std::string null_text_;
  std::string header_;
  std::string empty_row_;  ///< Unless it is empty, the line for a row of NULLs.
  bool can_mark_ = false;
  std::vector<Column> columns_;
};

/// A reader keeps one value for each name, so one that is repeated gets a number.
Schema with_distinct_names(Schema schema, bool ignores_case);

/// Appends `text` with its control characters, and `also`, escaped as in JSON.
void append_escaped(std::string& out, std::string_view text, std::string_view also = "");
void append_json_string(std::string& out, std::string_view text);

/// Like `value_texts`, as JSON. They lack their quotes if the type `is_json_string`.
DictionaryPtr json_texts(const Vector& column);
bool is_json_string(Type type);

}  // namespace weft
