#include <cmath>

#include <weft/plugin.hpp>

#include "plugins/bundled/bundled.hpp"

namespace weft::bundled {
namespace {

class Sessionize {
 public:
  explicit Sessionize(Contract& contract) {
    const Input input = contract.input();
    const InputColumn time = input.find(contract.use_clause("TIMECOLUMN").single_value());
    timeout_ = contract.use_clause("TIMEOUT").single().number();
    if (timeout_ < 0) throw std::invalid_argument("the clause TIMEOUT cannot be negative");
    if (time.is_temporal()) {
      ticks_ = input.ticks(time);
      // Rounded to a nanosecond first, so that 0.3 seconds is not a hair under 300 ms.
      timeout_ = std::round(timeout_ * 1e9) / static_cast<double>(time.nanos_per_tick);
    } else if (time.is_integer()) {
      ticks_ = input.column<int64_t>(time);
    } else {
      fractional_ = input.column<double>(time);
    }
    input.needs_order(time.name);
    contract.set_output(input.columns().with<int64_t>("sessionid"));
    contract.keeps_order();
    contract.complete();
  }

  void operate_on_partition(Rows rows, Emitter& out) const {
    if (ticks_.slot < 0)
      return number(rows, fractional_, out,
                    [&](double a, double b) { return std::abs(a - b) > timeout_; });
    number(rows, ticks_, out,
           [most = timeout_ < 0x1p63 ? static_cast<uint64_t>(timeout_) : UINT64_MAX](int64_t a,
                                                                                     int64_t b) {
             return static_cast<uint64_t>(std::max(a, b)) - static_cast<uint64_t>(std::min(a, b)) >
                    most;
           });
  }

 private:
  /// A row with no time belongs to no session.
  template <class T, class IsGap>
  static void number(Rows rows, Column<T> column, Emitter& out, const IsGap& is_gap) {
    int64_t session = 0;
    std::optional<T> last;
    for (const Row row : rows) {
      const std::optional<T> time = row[column];
      if (!time) {
        out.emit(row, std::nullopt);
        continue;
      }
      session += last && is_gap(*time, *last);
      last = time;
      out.emit(row, session);
    }
  }

  Column<int64_t> ticks_;
  Column<double> fractional_;
  double timeout_;  ///< In the column's own steps.
};

}  // namespace

WeftFunction sessionize() {
  return function<Sessionize>("sessionize",
                              "sessionize(ON t PARTITION BY k ORDER BY c TIMECOLUMN('c') "
                              "TIMEOUT(seconds)): adds sessionid, from 0 "
                              "in each key. A gap longer than the timeout starts a new session.");
}

}  // namespace weft::bundled
