#pragma once

#include <optional>
#include <string>

#include "codecs/date_format.hpp"
#include "codecs/text_options.hpp"

namespace weft {

/// Reads numbers and dates in a file's own notation.
class NotationReader {
 public:
  /// Throws `ErrorKind::usage` for a format that is wrong.
  explicit NotationReader(const Notation& notation = {});

  char point() const { return point_; }
  bool has_sql_numbers() const { return point_ == '.' && thousands_ == 0; }
  /// A number as SQL writes it. Nothing if its separators are not ours, or are misplaced.
  std::optional<std::string> respell_number(std::string_view text) const;

  bool has_formats() const { return !date_.empty() || !timestamp_.empty(); }
  /// Whether a DATE or a TIMESTAMP may also be written as in SQL. It may unless it has a format
  /// that starts with the year too, and so might read the same text in another way.
  bool takes_sql_form(Type type) const;

  struct Moment {
    Int128 nanos;  ///< Since 1970.
    bool has_clock;
    bool has_zone;
  };
  /// By the format of timestamps, or by that of dates, which a time of day may follow.
  std::optional<Moment> read_moment(std::string_view text) const;

  /// The options under which `text` would be a value of `type`, as a remedy. Empty if none would.
  std::string remedy(std::string_view text, Type type) const;

 private:
  Notation given_;
  char point_;
  char thousands_;
  date_format::Format date_;
  date_format::Format timestamp_;
};

/// Whether it is a number in some usual notation with a comma, as are 12,5 and 1,234.5.
bool is_number_with_comma(std::string_view text);
/// Whether it is a number in which `mark` is the decimal separator, and could not divide thousands.
bool shows_decimal_separator(std::string_view text, char mark);
/// The usual formats with the year last in which it is a date, perhaps with a time of day.
std::vector<std::string_view> year_last_formats(std::string_view text);

}  // namespace weft
