#include "codecs/type_guess.hpp"

#include "codecs/names.hpp"
#include "codecs/notation.hpp"
#include "codecs/parse_value.hpp"
#include "codecs/plain_values.hpp"
#include "codecs/simd.hpp"

namespace weft {
namespace {

using Text = std::string_view;

/// The ways in which a cell may be written.
constexpr uint32_t words = 1 << 0;
constexpr uint32_t code = 1 << 1;  ///< Digits that a number would not keep, as in 000001.
constexpr uint32_t boolean = 1 << 2;
constexpr uint32_t integer = 1 << 3;
constexpr uint32_t long_integer = 1 << 4;  ///< Too long for a DOUBLE.
constexpr uint32_t fraction = 1 << 5;
constexpr uint32_t date = 1 << 6;
constexpr uint32_t clock = 1 << 7;
constexpr uint32_t moment = 1 << 8;
constexpr uint32_t nanoseconds = 1 << 9;
constexpr uint32_t zoned = 1 << 10;
constexpr uint32_t year_last = 1 << 11;
constexpr uint32_t quoted = 1 << 12;
constexpr uint32_t blank = 1 << 13;
constexpr uint32_t numbers = integer | long_integer | fraction;
constexpr uint32_t instants = date | moment | nanoseconds | zoned | year_last;
constexpr size_t double_digits = 15;

uint32_t number_form(Text text) {
  if (!parse_double(text)) return 0;
  const Text size = text.substr(text.starts_with('-'));
  const size_t digits = std::min(size.find_first_not_of("0123456789"), size.size());
  if (digits > 1 && size.front() == '0') return code;
  if (digits != size.size()) return fraction;
  if (digits <= double_digits) return integer;
  const auto value = parse_scaled(text, 0);
  return value && value_range(types::int64).holds(value->value) ? long_integer : code;
}

uint32_t instant_form(Text text, const NotationReader& notation) {
  if (const auto read = notation.read_moment(text)) {
    return (read->has_clock ? moment : date) | (read->has_zone ? zoned : 0U) |
           (read->nanos % 1000 != 0 ? nanoseconds : 0U);
  }
  const auto fits = [&](Type type) {
    const auto parsed = parse_temporal(text, type);
    return parsed && parsed->exact && value_range(type).holds(parsed->value);
  };
  if (text.find(':') == Text::npos) return fits(types::date) ? date : 0U;
  return fits(types::timestamp())    ? moment
         : fits(types::timestamp(9)) ? nanoseconds
         : fits(types::timestamptz)  ? zoned
         : fits(types::time())       ? clock
                                     : 0U;
}

uint32_t form_of(Text text, const NotationReader& notation) {
  text = trim(text);
  if (text.empty()) return blank;
  if (same_name(text, "true") || same_name(text, "false")) return boolean;
  // A format such as %Y%m%d comes before numbers.
  if (notation.read_moment(text)) return instant_form(text, notation);
  if (const uint32_t form = notation.has_sql_numbers()
                                ? number_form(text)
                                : number_form(notation.respell_number(text).value_or("")))
    return form;
  if (const uint32_t form = instant_form(text, notation)) return form;
  if (is_number_with_comma(text) || parse_double(text)) return fraction;
  if (year_last_formats(text).empty()) return words;
  return year_last | (text.find(':') == Text::npos ? date : moment);
}

bool is_padded(Text cell, const plain::Number& number) {
  const char* digits = cell.data() + number.negative;
  return digits[0] == '0' && cell.size() > 1U + number.negative && digits[1] >= '0';
}

/// How many of the first cells are NULL or pass `is_known`.
template <class Test>
size_t count_while(Cells cells, Test is_known) {
  return simd::run([=] {
    Test test = is_known;
    size_t row = 0;
    while (row < cells.size() && (!cells[row].data() || test(cells[row]))) ++row;
    return row;
  });
}

/// How many of the first cells plainly add nothing to the `forms` that have been seen.
size_t count_known(Cells cells, uint32_t forms, const NotationReader& notation) {
  plain::Number number;
  plain::Clock time;
  plain::DateReader dates;
  const size_t longest = (forms & long_integer) != 0 ? plain::most_digits : double_digits;
  if ((forms & fraction) != 0) {
    return count_while(cells, [=, point = notation.point()](Text cell) mutable {
      return plain::read_number(cell, point, number) && !is_padded(cell, number) &&
             (number.places != 0 || cell.size() <= longest);
    });
  }
  if ((forms & numbers) != 0) {
    return count_while(cells, [=](Text cell) mutable {
      return plain::read_integer(cell, number) && !is_padded(cell, number) &&
             cell.size() <= longest;
    });
  }
  if ((forms & boolean) != 0)
    return count_while(cells, [](Text cell) { return cell == "true" || cell == "false"; });
  if ((forms & clock) != 0)
    return count_while(cells, [=](Text cell) mutable { return plain::read_clock(cell, time); });
  if ((forms & (moment | nanoseconds)) != 0) {
    return count_while(cells, [=, scale = (forms & nanoseconds) != 0 ? 9 : 6](Text cell) mutable {
      int64_t ticks = 0;
      return plain::read_moment(cell, dates, time) && time.to_ticks(scale, ticks);
    });
  }
  return count_while(cells, [=](Text cell) mutable {
    int64_t days = 0;
    return (forms & date) != 0 && cell.size() == plain::DateReader::size &&
           dates.read(&cell.front(), days);
  });
}

/// Nothing if no further cell could make the column other than text.
std::optional<Type> type_of(uint32_t forms) {
  if ((forms & quoted) != 0 && (forms & (boolean | numbers | year_last | blank)) != 0)
    return std::nullopt;
  forms &= ~(quoted | blank);
  if (forms == 0) return types::string;
  if (forms == boolean) return types::boolean;
  if (forms == clock) return types::time();
  if ((forms & ~(integer | long_integer)) == 0) return types::int64;
  if ((forms & ~(integer | fraction)) == 0) return types::float64;
  if ((forms & ~instants) != 0 || (forms & (nanoseconds | zoned)) == (nanoseconds | zoned))
    return std::nullopt;
  return (forms & zoned) != 0         ? types::timestamptz
         : (forms & nanoseconds) != 0 ? types::timestamp(9)
         : (forms & moment) != 0      ? types::timestamp()
                                      : types::date;
}

}  // namespace

void TypeGuess::admit(Cells cells, const NotationReader& notation) {
  std::string_view last;
  while (type_of(forms_)) {
    cells = cells.subspan(count_known(cells, forms_, notation));
    if (cells.empty()) return;
    if (cells.front() != last || last.empty()) admit(last = cells.front(), notation);
    cells = cells.subspan(1);
  }
}

void TypeGuess::admit(Text text, const NotationReader& notation) {
  forms_ |= form_of(text, notation);
}

void TypeGuess::admit_quoted() { forms_ |= quoted; }

Type TypeGuess::type() const { return type_of(forms_).value_or(types::string); }

bool TypeGuess::is_text_for_good() const { return !type_of(forms_); }

bool TypeGuess::has_values() const { return (forms_ & ~blank) != 0; }

bool TypeGuess::has_words() const { return (forms_ & words) != 0; }

}  // namespace weft
