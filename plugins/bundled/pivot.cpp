#include <algorithm>
#include <map>

#include <weft/plugin.hpp>

#include "plugins/bundled/bundled.hpp"
#include "plugins/bundled/clauses.hpp"

namespace weft::bundled {
namespace {

class Pivot {
 public:
  explicit Pivot(Contract& contract) {
    const Input input = contract.input();
    Output output;
    if (const auto clause = optional_clause(contract, "PARTITIONS", "PartitionColumns")) {
      output += Output().with(columns_in(input, *clause, "PARTITIONS"), 0);
      copies_first_row_ = true;
    } else {
      output += Output().with_keys();
    }
    const std::vector<InputColumn> metrics =
        columns_in(input, use_clause(contract, "METRICS", "TargetColumns"), "METRICS");
    for (const std::string& suffix : suffixes(contract, metrics.size())) {
      std::vector<InputColumn> renamed = metrics;
      for (InputColumn& column : renamed) column.name += '_' + suffix;
      output += Output().with(std::move(renamed), 0);
      chosen_.emplace_back();
    }
    contract.set_output(output);
    contract.complete();
  }

  void operate_on_partition(Rows rows, Emitter& out) {
    if (rows.empty()) return;
    std::ranges::fill(chosen_, std::nullopt);
    if (keys_.empty()) {
      for (size_t i = 0; i < std::min(rows.size(), chosen_.size()); ++i) chosen_[i] = rows[i];
    } else {
      for (const Row row : rows) {
        const auto key = row[pivot_];
        const auto found = key ? keys_.find(*key) : keys_.end();
        if (found != keys_.end()) chosen_[found->second] = row;
      }
    }
    if (copies_first_row_) out.add(rows.front());
    for (const std::optional<Row>& row : chosen_) out.add(row);
    out.end_row();
  }

 private:
  static constexpr size_t most_columns = 10'000;

  static std::vector<InputColumn> columns_in(const Input& input, const Clause& clause,
                                             const std::string& name) {
    std::vector<InputColumn> columns;
    for (const ClauseValue& value : some_values(clause, name))
      columns.push_back(input.find(value.text()));
    return columns;
  }

  /// One for each set of metrics in the output.
  std::vector<std::string> suffixes(const Contract& contract, size_t metric_count) {
    const auto rows = optional_clause(contract, "ROWS", "NumberOfRows");
    const auto keys = optional_clause(contract, "PIVOT_KEYS", "PivotKeys");
    if (rows.has_value() == keys.has_value())
      throw std::invalid_argument("it needs either ROWS, or PIVOT_COLUMN and PIVOT_KEYS");
    const int64_t count = rows ? rows->single().integer() : std::ssize(keys->values());
    if (rows && count < 1) throw std::invalid_argument("the clause ROWS must be at least 1");
    if (static_cast<size_t>(count) > most_columns / metric_count)
      throw std::invalid_argument("its output would pass the limit of 10,000 columns");

    std::vector<std::string> all;
    if (rows) {
      for (int64_t i = 0; i < count; ++i) all.push_back(std::to_string(i));
      return all;
    }
    pivot_ = contract.input().column<std::string_view>(
        use_clause(contract, "PIVOT_COLUMN", "PivotColumn").single_value());
    for (const ClauseValue& key : some_values(*keys, "PIVOT_KEYS")) {
      if (!keys_.emplace(key.text(), all.size()).second)
        throw std::invalid_argument("the clause PIVOT_KEYS lists " + key.text() + " twice");
      all.push_back(key.alias().empty() ? key.text() : key.alias());
    }
    return all;
  }

  bool copies_first_row_ = false;
  Column<std::string_view> pivot_;
  std::map<std::string, size_t, std::less<>> keys_;
  std::vector<std::optional<Row>> chosen_;
};

}  // namespace

WeftFunction pivot() {
  return function<Pivot>(
      "pivot",
      "pivot(ON t PARTITION BY k [ORDER BY c] [PARTITIONS('k', ...)] METRICS('m', ...) {ROWS(n) | "
      "PIVOT_COLUMN('p') PIVOT_KEYS('a', ...)}): one row for each key, with the metrics of its "
      "first n rows as m_0, m_1, ..., or those of the row whose p is 'a' as m_a.");
}

}  // namespace weft::bundled
