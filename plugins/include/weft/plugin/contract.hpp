#pragma once

#include <charconv>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include <weft/plugin/rows.hpp>

namespace weft::inline sdk {
namespace detail {

/// Weft knows the reason already, and reports that.
inline int32_t checked(int32_t result) {
  if (result < 0) throw std::runtime_error("Weft refused a request");
  return result;
}

struct Native {
  int32_t layout;
  const char* type;
};

template <class T>
constexpr Native native() {
  if constexpr (std::is_same_v<T, bool>)
    return {WEFT_BITS, "BOOL"};
  else if constexpr (std::is_same_v<T, int32_t>)
    return {WEFT_INT32, "INT"};
  else if constexpr (std::is_same_v<T, int64_t>)
    return {WEFT_INT64, "LONG"};
  else if constexpr (std::is_same_v<T, double>)
    return {WEFT_DOUBLE, "DOUBLE"};
  else {
    static_assert(std::is_same_v<T, std::string_view> || std::is_same_v<T, std::string>,
                  "a column is bool, int32_t, int64_t, double or std::string_view");
    return {WEFT_TEXT, "STRING"};
  }
}

inline std::string lower(std::string text) {
  for (char& c : text) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return text;
}

}  // namespace detail

/// A column of an input, or an expression that Weft computes from the input, before it is asked
/// for.
struct InputColumn {
  std::string name;
  std::string type;  ///< As in SQL, such as "TIME(3)".
  int32_t kind = WEFT_OTHER;
  int64_t nanos_per_tick = 0;  ///< One step of a date or a time; else 0.
  int32_t input = 0;
  int32_t index = 0;

  bool is_text() const { return kind == WEFT_TEXTUAL; }
  bool is_integer() const { return kind == WEFT_INTEGER; }
  bool is_number() const { return kind == WEFT_INTEGER || kind == WEFT_FRACTIONAL; }
  bool is_temporal() const { return kind == WEFT_TEMPORAL; }
};

/// One item of a clause. Each getter throws if the item is not of its kind.
class ClauseValue {
 public:
  ClauseValue(const WeftClause& clause, int32_t clause_index, int32_t index)
      : clause_(&clause), clause_index_(clause_index), index_(index) {}

  /// A literal's value, or a bare word as it is written. Anything else is "an expression".
  std::string text() const {
    if (raw().kind == WEFT_NULL) throw wrong("a value");
    return raw().text;
  }
  /// An INTERVAL counts as its seconds.
  double number() const {
    if (raw().number != raw().number) throw wrong("a number");
    return raw().number;
  }
  int64_t integer() const {
    // The digits come first, since a double holds only 53 bits of them.
    const std::string_view digits = raw().text;
    int64_t exact = 0;
    const auto [end, failure] =
        std::from_chars(digits.data(), digits.data() + digits.size(), exact);
    if (raw().kind == WEFT_LITERAL && failure == std::errc() && *end == '\0') return exact;
    const double value = raw().number;
    if (!(value > -0x1p53 && value < 0x1p53) ||
        value != static_cast<double>(static_cast<int64_t>(value)))
      throw wrong("a whole number");
    return static_cast<int64_t>(value);
  }
  bool boolean() const { return choice({"false", "true"}) == 1; }
  /// Which of some lower-case words it is, in any case.
  size_t choice(const std::vector<std::string>& words) const {
    std::string listed;
    for (size_t i = 0; i < words.size(); ++i) {
      if (words[i] == detail::lower(raw().text)) return i;
      listed += (i == 0 ? "" : i + 1 == words.size() ? " or " : ", ") + words[i];
    }
    throw wrong(listed);
  }

  bool is_star() const { return raw().kind == WEFT_STAR; }
  /// The parts of `function(value OF symbol) AS alias`. Each is empty if it is not there.
  std::string alias() const { return raw().alias ? raw().alias : ""; }
  std::string function() const { return raw().function ? raw().function : ""; }
  std::vector<std::string> symbols() const {
    return {raw().symbols, raw().symbols + raw().symbol_count};
  }

 private:
  friend class Input;

  const WeftValue& raw() const { return clause_->values[index_]; }
  std::invalid_argument wrong(const std::string& wanted) const {
    return std::invalid_argument(std::string("the clause ") + clause_->name + " needs " + wanted +
                                 ", not " + raw().text);
  }

  const WeftClause* clause_;
  int32_t clause_index_;
  int32_t index_;
};

/// An argument clause, such as `TIMEOUT(60)`. Like all of a contract, it is valid in the
/// constructor.
class Clause {
 public:
  Clause(const WeftClause& clause, int32_t index) : clause_(&clause), index_(index) {}

  std::vector<ClauseValue> values() const {
    std::vector<ClauseValue> all;
    for (int32_t i = 0; i < clause_->value_count; ++i) all.emplace_back(*clause_, index_, i);
    return all;
  }
  /// Throws unless there is just one.
  ClauseValue single() const {
    if (clause_->value_count != 1)
      throw std::invalid_argument(std::string("the clause ") + clause_->name + " needs one value");
    return {*clause_, index_, 0};
  }
  std::string single_value() const { return single().text(); }

 private:
  const WeftClause* clause_;
  int32_t index_;
};

/// The columns of an output, in order. `Emitter::emit` takes one argument for each call of `with`:
/// a value for a computed column, or a `Row` for columns that are copied from one.
class Output {
 public:
  /// `type` may name any SQL type that is laid out as `T`, such as "DATE" for `int32_t`.
  template <class T>
  Output&& with(std::string name, std::string type = detail::native<T>().type) && {
    parts_.push_back(
        {Kind::computed, std::move(name), std::move(type), detail::native<T>().layout});
    return std::move(*this);
  }
  /// Columns of one input, of any type, under their `name`s. Weft copies them, or shares their
  /// memory.
  Output&& with(std::vector<InputColumn> columns, int32_t input) && {
    parts_.push_back({Kind::copied, {}, {}, input, std::move(columns)});
    return std::move(*this);
  }
  Output&& with(const InputColumn& column, std::string name) && {
    std::vector<InputColumn> one{column};
    one[0].name = std::move(name);
    return std::move(*this).with(std::move(one), column.input);
  }
  /// The PARTITION BY values. They fill themselves, and take no argument of `emit`.
  Output&& with_keys() && {
    parts_.push_back({Kind::keys});
    return std::move(*this);
  }
  Output&& with(const Output& more) && {
    parts_.insert(parts_.end(), more.parts_.begin(), more.parts_.end());
    return std::move(*this);
  }
  /// For building an output in a loop: `output += weft::Output().with<double>(name)`.
  Output& operator+=(const Output& more) { return std::move(*this).with(more), *this; }

 private:
  friend class Contract;
  friend class Collection;
  friend class Emitter;

  enum class Kind : uint8_t { computed, copied, keys };

  struct Part {
    Kind kind;
    std::string name = {};
    std::string type = {};
    int32_t layout_or_input = 0;
    std::vector<InputColumn> columns = {};
  };

  std::vector<Part> parts_;
};

/// One ON clause of the call. Only the columns that a function asks for, or copies, are read.
class Input {
 public:
  Input(WeftContract& contract, int32_t index) : contract_(&contract), index_(index) {}

  size_t index() const { return static_cast<size_t>(index_); }
  std::string name() const { return raw().name; }
  bool is_dimension() const { return raw().kind == WEFT_DIMENSION; }
  bool is_partitioned() const { return raw().kind == WEFT_KEYED; }
  bool is_ordered() const { return raw().order_count > 0; }

  std::vector<InputColumn> schema() const {
    std::vector<InputColumn> all;
    for (int32_t i = 0; i < raw().column_count; ++i) all.push_back(described(raw().columns[i], i));
    return all;
  }
  /// An output of all of them.
  Output columns() const { return Output().with(schema(), index_); }

  /// By name, in any case. The error for an unknown one suggests the nearest.
  InputColumn find(const std::string& name) const {
    WeftField field{};
    const int32_t index =
        detail::checked(contract_->find_column(contract_, index_, name.c_str(), &field));
    return described(field, index);
  }
  /// An expression in a clause, which Weft then computes for each row.
  InputColumn bind(const ClauseValue& value) const {
    WeftField field{};
    const int32_t index = detail::checked(
        contract_->bind(contract_, index_, value.clause_index_, value.index_, &field));
    return described(field, index);
  }

  /// Asks for a column, converted to `type`, which must be laid out as `T`. Any number converts to
  /// another, and anything to text; a value that does not fit an integer or a time fails the
  /// statement.
  template <class T>
  Column<T> column(const InputColumn& column,
                   const std::string& type = detail::native<T>().type) const {
    return {detail::checked(contract_->read(contract_, index_, column.index, type.c_str(),
                                            detail::native<T>().layout))};
  }
  template <class T>
  Column<T> column(const std::string& name,
                   const std::string& type = detail::native<T>().type) const {
    return column<T>(find(name), type);
  }
  /// A date or a time in its own steps, each of `column.nanos_per_tick`.
  Column<int64_t> ticks(const InputColumn& column) const {
    return this->column<int64_t>(column, "TICKS");
  }

  /// What applies if the call has no PARTITION BY, or no ORDER BY, for this input, as in `mr`.
  void needs_partitioning(const std::string& name) const {
    detail::checked(contract_->need_partitioning(contract_, index_, find(name).index));
  }
  /// Lets a group of `mr` come a batch at a time, if this is the only input that is no DIMENSION.
  void takes_any_rows() const {
    detail::checked(contract_->need_partitioning(contract_, index_, -1));
  }
  void needs_order(const std::string& name, bool descending = false) const {
    detail::checked(contract_->need_order(contract_, index_, find(name).index, descending));
  }

 private:
  const WeftInput& raw() const { return contract_->inputs[index_]; }
  InputColumn described(const WeftField& field, int32_t index) const {
    return {field.name, field.type, field.kind, field.nanos_per_tick, index_, index};
  }

  WeftContract* contract_;
  int32_t index_;
};

/// When an IMDC that exists is filled again.
enum class Refresh : uint8_t {
  stale = WEFT_REFRESH_STALE,  ///< The groups whose inputs have changed.
  always = WEFT_REFRESH_ALWAYS,
  never = WEFT_REFRESH_NEVER,
};

struct ImdcOptions {
  int64_t memory_mb = -1;  ///< Rows beyond it go to disk. -1 is the default.
  Refresh refresh = Refresh::stale;
};

/// What a function and Weft agree on before any row is read. The constructor of a function reads
/// its inputs and clauses, sets its output and completes. It runs again for each instance.
class Contract {
 public:
  explicit Contract(WeftContract& contract) : contract_(contract) {}

  size_t input_count() const { return static_cast<size_t>(contract_.input_count); }
  Input input(size_t index = 0) const {
    if (index >= input_count())
      throw std::invalid_argument("it needs at least " + std::to_string(index + 1) + " inputs");
    return {contract_, static_cast<int32_t>(index)};
  }
  /// By its alias.
  std::optional<Input> find_input(const std::string& name) const {
    for (size_t i = 0; i < input_count(); ++i) {
      if (detail::lower(input(i).name()) == detail::lower(name)) return input(i);
    }
    return std::nullopt;
  }

  /// A clause that the call has and the function never asks for is an error.
  std::optional<Clause> optional_clause(const std::string& name) const {
    const int32_t index = contract_.use_clause(&contract_, name.c_str());
    return index < 0 ? std::nullopt : std::optional(Clause(contract_.clauses[index], index));
  }
  Clause use_clause(const std::string& name) const {
    if (const auto clause = optional_clause(name)) return *clause;
    throw std::invalid_argument("the clause " + name + " is missing");
  }

  /// Call it once.
  void set_output(const Output& output) {
    for (const Output::Part& part : output.parts_) {
      if (part.kind == Output::Kind::keys) detail::checked(contract_.add_keys(&contract_));
      if (part.kind == Output::Kind::computed) {
        detail::checked(contract_.add_output(&contract_, part.name.c_str(), part.type.c_str(),
                                             part.layout_or_input));
      }
      if (part.kind != Output::Kind::copied) continue;
      const int32_t cursor =
          detail::checked(contract_.add_cursor(&contract_, part.layout_or_input));
      for (const InputColumn& column : part.columns) {
        if (column.input != part.layout_or_input)
          throw std::invalid_argument("the column " + column.name + " is of another input");
        detail::checked(contract_.add_copy(&contract_, column.name.c_str(), cursor, column.index));
      }
    }
    output_ += output;
  }

  /// The same, tied to an IMDC. While that is usable, no method runs and the input is not read.
  void set_output(const Output& output, const std::string& imdc, ImdcOptions options = {}) {
    set_output(output);
    detail::checked(contract_.tie_output(&contract_, imdc.c_str(), options.memory_mb,
                                         static_cast<int32_t>(options.refresh)));
  }
  /// Makes the function's IMDCs last for the session, and not just the statement.
  void uses_session_scope() const { detail::checked(contract_.use_session_scope(&contract_)); }
  /// The names and types of an IMDC's columns, or nothing if it is absent.
  std::optional<std::vector<InputColumn>> imdc_columns(const std::string& imdc) const {
    const WeftField* fields = nullptr;
    const int32_t count = detail::checked(contract_.find_imdc(&contract_, imdc.c_str(), &fields));
    std::vector<InputColumn> columns;
    for (int32_t i = 0; i < count; ++i)
      columns.push_back(
          {fields[i].name, fields[i].type, fields[i].kind, fields[i].nanos_per_tick, -1, i});
    return count == 0 ? std::nullopt : std::optional(columns);
  }
  /// An IMDC as a further DIMENSION input, after those of the call.
  Input imdc_input(const std::string& imdc) const {
    return {contract_, detail::checked(contract_.add_imdc_input(&contract_, imdc.c_str()))};
  }
  /// Says that equal inputs may give other rows, so that an IMDC of them is always computed again.
  void is_volatile() const { detail::checked(contract_.set_volatile(&contract_)); }

  /// Promises that the first `Row` of each `emit` is a row of the input, never nothing. Its copied
  /// columns are then known to be partitioned as they were, which can save a shuffle.
  void keeps_partitioning() const {
    detail::checked(contract_.keep(&contract_, WEFT_KEEPS_PARTITIONING));
  }
  /// Promises, too, that those rows come in their order, which can save a sort.
  void keeps_order() const {
    detail::checked(contract_.keep(&contract_, WEFT_KEEPS_PARTITIONING | WEFT_KEEPS_ORDER));
  }
  /// Names a partition function, perhaps this one, to run on each part of the input before the
  /// parts meet, so that fewer rows move. It gets the same clauses, and its output becomes the
  /// input.
  void set_combiner(const std::string& function) const {
    detail::checked(contract_.set_combiner(&contract_, function.c_str()));
  }

  void complete() const { detail::checked(contract_.complete(&contract_)); }

  const Output& output() const { return output_; }

 private:
  WeftContract& contract_;
  Output output_;
};

}  // namespace weft::inline sdk
