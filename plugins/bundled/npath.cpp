#include <algorithm>

#include <weft/plugin.hpp>

#include "plugins/bundled/bundled.hpp"
#include "plugins/bundled/clauses.hpp"
#include "plugins/bundled/row_pattern.hpp"

namespace weft::bundled {
namespace {

struct Symbols {
  explicit Symbols(const Contract& contract) {
    const Input input = contract.input();
    for (const ClauseValue& item : some_values(contract.use_clause("SYMBOLS"), "SYMBOLS")) {
      const std::string name = item.alias();
      if (name.empty() || item.is_star() || !item.function().empty())
        throw std::invalid_argument("each item of SYMBOLS must be `condition AS name`");
      if (std::ranges::count(names, lower_case(name)) > 0)
        throw std::invalid_argument("the clause SYMBOLS defines " + name + " twice");
      const InputColumn condition = input.bind(item);
      if (condition.kind != WEFT_BOOLEAN)
        throw std::invalid_argument("the symbol " + name + " must be BOOL, not " + condition.type);
      names.push_back(lower_case(name));
      conditions.push_back(input.column<bool>(condition));
    }
  }

  std::vector<std::string> names;
  std::vector<Column<bool>> conditions;
};

struct Match {
  Rows rows;  ///< Of the whole key.
  size_t start;
  const std::vector<uint32_t>& symbols;
};

/// One item of RESULT.
class Aggregate {
 public:
  /// Adds its column to `output`.
  Aggregate(const Input& input, const ClauseValue& item, const Symbols& symbols, Output& output)
      : name_(item.alias()), wanted_(symbols.names.size()) {
    if (item.function().empty() || name_.empty())
      throw std::invalid_argument(
          "each item of RESULT must be `function(value OF symbol) AS name`");
    for (const std::string& symbol : item.symbols()) {
      const auto found = std::ranges::find(symbols.names, lower_case(symbol));
      if (found == symbols.names.end())
        throw wrong("names " + symbol + ", which is not in SYMBOLS");
      wanted_[found - symbols.names.begin()] = true;
    }
    output += bind(input, item);
  }

  void add_to(Emitter& out, const Match& match) {
    switch (kind_) {
      case Kind::first:
      case Kind::last: return out.add(outermost(match));
      case Kind::count: return out.add(count(match));
      case Kind::sum:
        return integer_.slot >= 0 ? out.add(sum(match, integer_)) : out.add(sum(match, real_));
      case Kind::accumulate: return out.add(accumulate(match));
    }
  }

 private:
  enum class Kind : uint8_t { first, last, count, sum, accumulate };

  std::invalid_argument wrong(const std::string& cause) const {
    return std::invalid_argument("the result " + name_ + " " + cause);
  }

  Output bind(const Input& input, const ClauseValue& item) {
    const std::vector<std::string> known{"first", "last", "count", "sum", "accumulate"};
    const auto found = std::ranges::find(known, item.function());
    if (found == known.end())
      throw wrong("needs first, last, count, sum or accumulate, not " + item.function());
    kind_ = static_cast<Kind>(found - known.begin());
    if (item.is_star()) {
      if (kind_ != Kind::count) throw wrong("needs a value, since only count takes *");
      return Output().with<int64_t>(name_);
    }
    const InputColumn value = input.bind(item);
    if (kind_ == Kind::first || kind_ == Kind::last) return Output().with(value, name_);
    if (kind_ == Kind::sum && !value.is_number()) throw wrong("needs a number, not " + value.type);

    if (kind_ == Kind::accumulate || !(value.is_number() || value.is_temporal()))
      text_ = input.column<std::string_view>(value);
    else if (value.is_temporal())
      integer_ = input.ticks(value);
    else if (value.is_integer())
      integer_ = input.column<int64_t>(value);
    else
      real_ = input.column<double>(value);

    if (kind_ == Kind::accumulate) return Output().with<std::string_view>(name_);
    if (kind_ == Kind::sum && real_.slot >= 0) return Output().with<double>(name_);
    return Output().with<int64_t>(name_);
  }

  template <class Visit>
  void for_each_row(const Match& match, const Visit& visit) const {
    for (size_t i = 0; i < match.symbols.size(); ++i) {
      if (wanted_[match.symbols[i]]) visit(match.rows[match.start + i]);
    }
  }

  std::optional<Row> outermost(const Match& match) const {
    for (size_t step = 0, size = match.symbols.size(); step < size; ++step) {
      const size_t i = kind_ == Kind::first ? step : size - 1 - step;
      if (wanted_[match.symbols[i]]) return match.rows[match.start + i];
    }
    return std::nullopt;
  }

  int64_t count(const Match& match) const {
    int64_t total = 0;
    for_each_row(match, [&](Row row) {
      total += (text_.slot < 0 || row[text_]) && (integer_.slot < 0 || row[integer_]) &&
               (real_.slot < 0 || row[real_]);
    });
    return total;
  }

  template <class T>
  std::optional<T> sum(const Match& match, Column<T> column) const {
    // As in SQL's sum, only the total can overflow.
    std::conditional_t<std::is_integral_v<T>, __int128, T> total = 0;
    bool has_value = false;
    for_each_row(match, [&](Row row) {
      const std::optional<T> value = row[column];
      total += value.value_or(0);
      has_value = has_value || value;
    });
    if (std::is_integral_v<T> && total != static_cast<T>(total))
      throw std::overflow_error("the result " + name_ + " overflows a LONG");
    return has_value ? std::optional(static_cast<T>(total)) : std::nullopt;
  }

  std::string_view accumulate(const Match& match) {
    list_ = '[';
    std::string_view separator;
    for_each_row(match, [&](Row row) {
      list_.append(std::exchange(separator, ", ")).append(row[text_].value_or("NULL"));
    });
    return list_ += ']';
  }

  std::string name_;
  std::vector<uint8_t> wanted_;  ///< By symbol.
  Kind kind_ = Kind::count;
  // At most one of the three is read.
  Column<std::string_view> text_;
  Column<int64_t> integer_;
  Column<double> real_;
  std::string list_;
};

class NPath {
 public:
  explicit NPath(Contract& contract)
      : overlapping_(
            contract.use_clause("MODE").single().choice({"overlapping", "nonoverlapping"}) == 0),
        symbols_(contract),
        pattern_(contract.use_clause("PATTERN").single_value(), symbols_.names) {
    Output output;
    for (const ClauseValue& item : some_values(contract.use_clause("RESULT"), "RESULT"))
      results_.emplace_back(contract.input(), item, symbols_, output);
    contract.set_output(output);
    contract.complete();
  }

  void operate_on_partition(Rows rows, Emitter& out) {
    pattern_.scan(rows.size(), [&](size_t row, uint32_t symbol) {
      return rows[row][symbols_.conditions[symbol]].value_or(false);
    });
    for (size_t start = 0; start < rows.size(); ++start) {
      pattern_.match(start, matched_);
      if (matched_.empty()) continue;
      for (Aggregate& result : results_) result.add_to(out, {rows, start, matched_});
      out.end_row();
      if (!overlapping_) start += matched_.size() - 1;
    }
  }

 private:
  bool overlapping_;
  Symbols symbols_;
  RowPattern pattern_;
  std::vector<Aggregate> results_;
  std::vector<uint32_t> matched_;
};

}  // namespace

WeftFunction npath() {
  return function<NPath>(
      "npath",
      "npath(ON t PARTITION BY k ORDER BY c MODE(OVERLAPPING | NONOVERLAPPING) PATTERN('A.B*') "
      "SYMBOLS(condition AS A, ...) RESULT(f(value OF A) AS name, ...)): a row for each run of "
      "rows that matches the pattern. f is first, last, count, sum or accumulate.");
}

}  // namespace weft::bundled
