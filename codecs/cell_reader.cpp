#include "codecs/cell_reader.hpp"

#include "codecs/cast.hpp"
#include "codecs/errors.hpp"
#include "codecs/format_value.hpp"
#include "codecs/names.hpp"
#include "codecs/notation.hpp"
#include "codecs/parse_value.hpp"
#include "codecs/plain_values.hpp"
#include "codecs/simd.hpp"

namespace weft {
namespace {

using Text = std::string_view;

Vector text_vector(Cells cells, Type type) {
  constexpr size_t short_bytes = 32;
  static_assert(short_bytes <= block_padding_bytes);
  size_t total = 0;
  for (const Text cell : cells) total += cell.size();
  auto bytes = allocate_array<char>(total + 1);
  auto offsets = allocate_array<uint64_t>(cells.size() + 2);
  auto [result, codes] = make_vector<int32_t>(type, cells.size());
  uint8_t* valid = make_validity(result);
  uint64_t* ends = offsets.get();
  char* out = bytes.get();
  uint64_t end = 0;
  *ends++ = 0;
  *ends = 0;
  for (size_t row = 0; row < cells.size(); ++row) {
    const Text cell = cells[row];
    if (cell.size() > short_bytes) {
      std::memcpy(out + end, cell.data(), cell.size());
    } else if (!cell.empty()) {
      std::memcpy(out + end, cell.data(), short_bytes);
    }
    ends[row] = end += cell.size();
    codes[row] = static_cast<int32_t>(row);
    valid[row] = cell.data() != nullptr;
  }
  if (!std::memchr(valid, 0, cells.size())) result.valid = nullptr;
  result.dictionary = std::make_shared<Dictionary>(
      Dictionary{std::max<size_t>(cells.size(), 1), std::move(offsets), std::move(bytes)});
  return result;
}

/// Converts the cells of one column: by a shortcut where there is one, and the rest by `try_cast`.
class Conversion {
 public:
  Conversion(Cells cells, Type type, const NotationReader& notation)
      : cells_(cells), type_(type), notation_(notation) {}

  Vector run() {
    switch (type_.family()) {
      case Family::text: return text_vector(cells_, type_);
      case Family::integer: return integers();
      case Family::decimal: return decimals();
      case Family::floating: return floats();
      case Family::time: return times();
      case Family::date:
      case Family::timestamp: return notation_.has_formats() ? formatted() : moments();
      case Family::boolean:
        return fill<uint8_t>([](Text cell, uint8_t& value) {
          value = cell == "true";
          return value || cell == "false";
        });
      default: return fill_integers([](Text, int64_t&) { return false; });
    }
  }

  /// The first row that did not convert.
  std::optional<size_t> bad_row() const { return bad_row_; }

  Error failure(size_t row) const {
    const Vector given = text_constant(cells_[row]);
    const auto number = type_.is_number() ? sql_text(cells_[row]) : std::nullopt;
    Error why = cast_failure(given, 0, type_);
    if (!sql_text(cells_[row])) {
      why = error(ErrorKind::data, "cannot convert {} to {}", value_literal(given), type_.name());
    } else if (number && parse_double(*number)) {
      why = cast_failure(text_constant(*number), 0, type_);
    }
    const std::string remedy = notation_.remedy(cells_[row], type_);
    return remedy.empty() ? why : why.with_remedy(remedy);
  }

 private:
  std::optional<std::string> sql_text(Text cell) const {
    if (type_.is_number() && !notation_.has_sql_numbers()) return notation_.respell_number(cell);
    if (type_.is_instant() && !takes_sql_form_) return std::nullopt;
    return std::string(cell);
  }

  template <class Out, class Shortcut>
  Vector fill(Shortcut shortcut) {
    auto [result, out] = make_vector<Out>(type_, cells_.size());
    uint8_t* valid = make_validity(result);
    const size_t done = simd::run([cells = cells_, out = out, valid, shortcut] {
      Shortcut read = shortcut;
      size_t count = 0;
      for (size_t row = 0; row < cells.size(); ++row) {
        Out value{};
        const bool is_read = cells[row].data() && read(cells[row], value);
        out[row] = is_read ? value : Out{};
        valid[row] = is_read;
        count += is_read;
      }
      return count;
    });
    if (done != cells_.size()) cast_others(result, out, valid);
    if (!std::memchr(valid, 0, cells_.size())) result.valid = nullptr;
    return result;
  }

  template <class Out>
  void cast_others(Vector& result, Out* out, uint8_t* valid) {
    Buffer<size_t> rows;
    DictionaryBuilder texts;
    for (size_t row = 0; row < cells_.size(); ++row) {
      if (valid[row] || !cells_[row].data()) continue;
      rows.push_back(row);
      texts.add(sql_text(cells_[row]).value_or(""));
    }
    const Vector cast =
        try_cast(entries_of(std::move(texts).finish(), types::string), type_, CastMode::storing)
            .flat();
    result.dictionary = cast.dictionary;
    for (size_t i = 0; i < rows.size(); ++i) {
      valid[rows[i]] = !cast.is_null(i);
      out[rows[i]] = cast.at<Out>(i);
      if (!valid[rows[i]] && !bad_row_ && !trim(cells_[rows[i]]).empty()) bad_row_ = rows[i];
    }
  }

  /// For a type of any width, whose shortcut gives a LONG that has yet to be checked for range.
  template <class Shortcut>
  Vector fill_integers(Shortcut shortcut) {
    const ValueRange range = type_ == types::blob ? ValueRange{} : value_range(type_);
    const auto least = static_cast<int64_t>(std::max<Int128>(range.least, INT64_MIN));
    const auto greatest = static_cast<int64_t>(std::min<Int128>(range.greatest, INT64_MAX));
    return visit_bits(type_.layout(), [&]<class Out>(Out) {
      return fill<Out>([=](Text cell, Out& value) mutable {
        int64_t wide = 0;
        const bool is_read = shortcut(cell, wide);
        value = static_cast<Out>(wide);
        return is_read && wide >= least && wide <= greatest;
      });
    });
  }

  Vector integers() {
    return fill_integers([](Text cell, int64_t& value) {
      plain::Number number;
      const bool is_read = plain::read_integer(cell, number);
      value = number.with_sign(number.digits);
      return is_read;
    });
  }

  Vector decimals() {
    return fill_integers(
        [point = notation_.point(), scale = size_t{type_.scale}](Text cell, int64_t& value) {
          plain::Number number;
          if (scale > plain::most_digits || !plain::read_number(cell, point, number)) return false;
          if (number.places <= scale) {
            return !__builtin_mul_overflow(number.with_sign(number.digits),
                                           plain::powers[scale - number.places], &value);
          }
          const uint64_t step = plain::powers[number.places - scale];
          value = number.with_sign((number.digits + step / 2) / step);
          return true;
        });
  }

  Vector floats() {
    return type_ == types::float64 ? floats<double>(parse_double) : floats<float>(parse_float);
  }

  template <class T>
  Vector floats(std::optional<T> (*parse)(Text)) {
    return fill<double>([parse, point = notation_.point()](Text cell, double& value) {
      // A division is correctly rounded while both of its sides are exact.
      constexpr uint64_t exact_below = uint64_t{1} << std::numeric_limits<T>::digits;
      constexpr size_t exact_places = std::is_same_v<T, float> ? 10 : plain::most_digits;
      if (plain::Number number; plain::read_number(cell, point, number) &&
                                number.digits < exact_below && number.places <= exact_places) {
        const T size = static_cast<T>(static_cast<int64_t>(number.digits)) /
                       static_cast<T>(static_cast<int64_t>(plain::powers[number.places]));
        value = number.negative ? -size : size;
        return true;
      }
      const std::optional<T> parsed = point == '.' ? parse(cell) : std::nullopt;
      value = parsed.value_or(0);
      return parsed.has_value();
    });
  }

  Vector times() {
    return fill_integers([scale = type_.scale](Text cell, int64_t& value) {
      plain::Clock clock;
      return plain::read_clock(cell, clock) && clock.to_ticks(scale, value);
    });
  }

  Vector moments() {
    if (type_ == types::date) {
      return fill_integers([dates = plain::DateReader()](Text cell, int64_t& value) mutable {
        return cell.size() == plain::DateReader::size && dates.read(&cell.front(), value);
      });
    }
    return fill_integers(
        [dates = plain::DateReader(), scale = type_.scale](Text cell, int64_t& value) mutable {
          plain::Clock clock;
          return plain::read_moment(cell, dates, clock) && clock.to_ticks(scale, value);
        });
  }

  Vector formatted() {
    return fill_integers(
        [this, tick = nanos_per_tick(type_), last = Text(),
         moment = std::optional<NotationReader::Moment>()](Text cell, int64_t& value) mutable {
          if (std::exchange(last, cell) != cell) moment = notation_.read_moment(cell);
          if (!moment) return false;
          value = static_cast<int64_t>(moment->nanos / tick);
          return Int128{value} * tick == moment->nanos;
        });
  }

  Cells cells_;
  Type type_;
  const NotationReader& notation_;
  bool takes_sql_form_ = notation_.takes_sql_form(type_);
  std::optional<size_t> bad_row_;
};

class CellConverter final : public FileReader {
 public:
  CellConverter(std::unique_ptr<CellReader> cells, std::string name,
                std::vector<TextColumn> columns, const Notation& notation)
      : cells_(std::move(cells)),
        name_(std::move(name)),
        columns_(std::move(columns)),
        notation_(notation) {}

  std::optional<Batch> next() override {
    if (fault_) throw Error(*fault_);
    const std::optional<size_t> rows = cells_->next_rows();
    if (!rows) return std::nullopt;
    Batch batch{{}, *rows};
    size_t good_rows = *rows;
    for (const auto& [position, field] : columns_) {
      Conversion conversion(cells_->cells(position), field.type, notation_);
      batch.columns.push_back(conversion.run());
      const size_t row = conversion.bad_row().value_or(good_rows);
      if (row >= good_rows) continue;
      const Error why = conversion.failure(row);
      fault_ = error(ErrorKind::data, "{}, {}, column {}: {}", name_, place_of(row), field.name,
                     why.cause())
                   .with_remedy(why.remedy());
      good_rows = row;
    }
    return fault_ ? batch.slice(0, good_rows) : batch;
  }

  std::string place_of(size_t row) const override {
    return fmt::format("line {}", cells_->line_of(row));
  }

 private:
  std::unique_ptr<CellReader> cells_;
  std::string name_;
  std::vector<TextColumn> columns_;
  NotationReader notation_;
  std::optional<Error> fault_;
};

}  // namespace

std::unique_ptr<FileReader> convert_cells(std::unique_ptr<CellReader> cells, std::string name,
                                          std::vector<TextColumn> columns,
                                          const Notation& notation) {
  return std::make_unique<CellConverter>(std::move(cells), std::move(name), std::move(columns),
                                         notation);
}

}  // namespace weft
