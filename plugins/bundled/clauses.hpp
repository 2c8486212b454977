#pragma once

#include <algorithm>
#include <charconv>

#include <weft/plugin.hpp>

/// What the bundled functions share in reading their clauses.
namespace weft::bundled {

inline std::string lower_case(std::string text) {
  for (char& c : text) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return text;
}

inline std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

/// Nothing unless all of `text` is a number that fits `T`.
template <class T>
std::optional<T> number_in(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

/// A clause that Aster renamed between releases. If a call has both, the second is left unused.
inline std::optional<Clause> optional_clause(const Contract& contract, const std::string& name,
                                             const std::string& later_name) {
  const auto clause = contract.optional_clause(name);
  return clause ? clause : contract.optional_clause(later_name);
}

inline Clause use_clause(const Contract& contract, const std::string& name,
                         const std::string& later_name) {
  const auto clause = optional_clause(contract, name, later_name);
  return clause ? *clause : contract.use_clause(name);
}

/// The items of a clause that must have some.
inline std::vector<ClauseValue> some_values(const Clause& clause, const std::string& name) {
  std::vector<ClauseValue> values = clause.values();
  if (values.empty()) throw std::invalid_argument("the clause " + name + " cannot be empty");
  return values;
}

}  // namespace weft::bundled
