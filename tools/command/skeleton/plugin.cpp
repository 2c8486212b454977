#include <weft/plugin.hpp>

/// Adds a column with the sum so far, within each key.
class RunningTotal {
 public:
  explicit RunningTotal(weft::Contract& contract)
      : amount_(contract.input().column<double>(contract.use_clause("column").single_value())) {
    contract.set_output(contract.input().columns().with<double>("total"));
    contract.complete();
  }

  void operate_on_partition(weft::Rows rows, weft::Emitter& out) const {
    double total = 0;
    for (const auto row : rows) out.emit(row, total += row[amount_].value_or(0));
  }

 private:
  weft::Column<double> amount_;
};

WEFT_PLUGIN(weft::function<RunningTotal>(
    "running_total", "running_total(ON t PARTITION BY k ORDER BY c COLUMN('amount'))"))
