#include <algorithm>
#include <array>
#include <variant>

#include <weft/plugin.hpp>

#include "plugins/bundled/bundled.hpp"
#include "plugins/bundled/clauses.hpp"

namespace weft::bundled {
namespace {

enum class Type : uint8_t { text, boolean, int32, int64, real };

using Value = std::variant<std::nullopt_t, std::string_view, bool, int64_t, double>;

Type type_named(const std::string& name) {
  using enum Type;
  static constexpr auto types =
      std::to_array<std::pair<std::string_view, Type>>({{"string", text},
                                                        {"varchar", text},
                                                        {"text", text},
                                                        {"bool", boolean},
                                                        {"boolean", boolean},
                                                        {"int", int32},
                                                        {"integer", int32},
                                                        {"long", int64},
                                                        {"bigint", int64},
                                                        {"double", real},
                                                        {"double precision", real}});
  for (const auto& [known, type] : types) {
    if (known == lower_case(name)) return type;
  }
  throw std::invalid_argument(
      "the clause COLUMN_TYPES needs STRING, BOOL, INT, LONG or DOUBLE, not " + name +
      "; unpack it as STRING and cast that");
}

Output column_of(Type type, const std::string& name) {
  if (type == Type::text) return Output().with<std::string_view>(name);
  if (type == Type::boolean) return Output().with<bool>(name);
  if (type == Type::int32) return Output().with<int32_t>(name);
  if (type == Type::int64) return Output().with<int64_t>(name);
  return Output().with<double>(name);
}

/// Nothing if the piece is not of the type.
std::optional<Value> parsed(std::string_view piece, Type type) {
  if (type == Type::text) return Value(piece);
  piece = trimmed(piece);
  if (piece.empty()) return Value(std::nullopt);
  if (type == Type::int32) return number_in<int32_t>(piece);
  if (type == Type::int64) return number_in<int64_t>(piece);
  if (type == Type::real) return number_in<double>(piece);
  const std::string word = lower_case(std::string(piece));
  if (word == "true" || word == "t" || word == "1") return Value(true);
  if (word == "false" || word == "f" || word == "0") return Value(false);
  return std::nullopt;
}

/// For a message: the start of `text`, cut between two characters.
std::string excerpt(std::string_view text) {
  size_t size = std::min<size_t>(text.size(), 80);
  while (size > 0 && size < text.size() && (text[size] & 0xc0) == 0x80) --size;
  return '\'' + std::string(text.substr(0, size)) + (size < text.size() ? "...'" : "'");
}

class Unpack {
 public:
  explicit Unpack(Contract& contract) {
    const Input input = contract.input();
    const InputColumn packed =
        input.find(use_clause(contract, "DATA_COLUMN", "InputColumn").single_value());
    packed_ = input.column<std::string_view>(packed);
    if (const auto clause = optional_clause(contract, "COLUMN_DELIMITER", "Delimiter"))
      delimiter_ = clause->single_value();
    if (delimiter_.empty())
      throw std::invalid_argument("the clause COLUMN_DELIMITER cannot be empty");
    if (const auto clause = optional_clause(contract, "IGNORE_BAD_ROWS", "IgnoreInvalid"))
      ignores_bad_rows_ = clause->single().boolean();

    const std::vector<ClauseValue> names =
        some_values(use_clause(contract, "COLUMN_NAMES", "OutputColumns"), "COLUMN_NAMES");
    const std::vector<ClauseValue> types =
        use_clause(contract, "COLUMN_TYPES", "OutputDataTypes").values();
    if (types.size() != 1 && types.size() != names.size())
      throw std::invalid_argument("the clause COLUMN_TYPES needs one type, or one for each name");
    Output output;
    for (size_t i = 0; i < names.size(); ++i) {
      const std::string type = types[i % types.size()].text();
      fields_.push_back({names[i].text(), type, type_named(type)});
      output += column_of(fields_[i].type, fields_[i].name);
    }
    std::vector<InputColumn> others = input.schema();
    others.erase(others.begin() + packed.index);
    contract.set_output(std::move(output).with(std::move(others), 0));
    contract.keeps_order();
    contract.complete();
  }

  void operate_on_some_rows(Rows rows, Emitter& out) {
    for (const Row row : rows) {
      const std::optional<std::string_view> packed = row[packed_];
      if (packed && !split(*packed)) continue;
      for (const Field& field : fields_)
        std::visit([&](auto value) { out.add(value); }, packed ? field.value : std::nullopt);
      out.add(row);
      out.end_row();
    }
  }

 private:
  struct Field {
    std::string name;
    std::string type_name;
    Type type;
    Value value = std::nullopt;
  };

  /// Sets the value of each field. False for a bad row that is to be left out.
  bool split(std::string_view packed) {
    size_t start = 0;
    for (Field& field : fields_) {
      const bool is_missing = start > packed.size();
      const size_t end = std::min(packed.find(delimiter_, start), packed.size());
      const std::optional<Value> value =
          is_missing ? std::nullopt : parsed(packed.substr(start, end - start), field.type);
      if (!value) {
        if (ignores_bad_rows_) return false;
        throw std::invalid_argument(excerpt(packed) + " has no " +
                                    (is_missing ? "piece" : field.type_name) + " for " +
                                    field.name + "; IGNORE_BAD_ROWS(true) leaves such rows out");
      }
      field.value = *value;
      start = end + delimiter_.size();
    }
    return true;
  }

  Column<std::string_view> packed_;
  std::string delimiter_ = ",";
  bool ignores_bad_rows_ = false;
  std::vector<Field> fields_;
};

}  // namespace

WeftFunction unpack() {
  return function<Unpack>(
      "unpack",
      "unpack(ON t DATA_COLUMN('c') COLUMN_NAMES('a', ...) COLUMN_TYPES('INT', ...) "
      "[COLUMN_DELIMITER(',')] [IGNORE_BAD_ROWS(false)]): splits the text of c into typed columns, "
      "which the input's other columns follow.");
}

}  // namespace weft::bundled
