// The cancel ratio as a function of two inputs: one stock's orders and trades of one day.

#include <algorithm>

#include <weft/plugin.hpp>

namespace {

constexpr int32_t open_ms = (9 * 60 + 30) * 60'000;
constexpr int32_t close_ms = (14 * 60 + 57) * 60'000;

bool in_hours(int32_t ms) { return (ms >= open_ms) & (ms <= close_ms); }

class CancelRatio {
 public:
  explicit CancelRatio(weft::Contract& contract)
      : order_time_(contract.input(0).column<int32_t>("TradeTime", "TIME(3)")),
        order_id_(contract.input(0).column<int64_t>("OrderNO")),
        quantity_(contract.input(0).column<int32_t>("OrderQty")),
        trade_time_(contract.input(1).column<int32_t>("TradeTime", "TIME(3)")),
        trade_id_(contract.input(1).column<int64_t>("OfferApplSeqNum")),
        price_(contract.input(1).column<double>("TradePrice")) {
    if (const auto within = contract.optional_clause("within_ms"))
      within_ms_ = within->single().integer();
    for (const weft::Input input : {contract.input(0), contract.input(1)}) {
      input.needs_partitioning("TradeDate");
      input.needs_partitioning("SecurityID");
      input.needs_order("TradeTime");
    }
    contract.set_output(weft::Output().with_keys().with<double>("cancelRatio"));
    contract.complete();
  }

  void operate_on_multiple_inputs(weft::Inputs inputs, weft::Emitter& out) {
    find_cancels(inputs[1]);
    int64_t ordered = 0;
    int64_t cancelled = 0;
    bool any = false;
    const Cancel* next = cancels_.data();
    for (const weft::Chunk orders : inputs[0].chunks()) {
      const auto times = orders.values(order_time_);
      const auto ids = orders.values(order_id_);
      const auto quantities = orders.values(quantity_);
      const bool has_nulls = orders.may_have_nulls(order_time_) ||
                             orders.may_have_nulls(order_id_) || orders.may_have_nulls(quantity_);
      for (size_t i = 0; i < times.size(); ++i) {
        if (!in_hours(times[i]) ||
            (has_nulls && (orders.is_null(order_time_, i) || orders.is_null(quantity_, i))))
          continue;
        any = true;
        ordered += quantities[i];
        if (has_nulls && orders.is_null(order_id_, i)) continue;
        // Both inputs are in order of time, so only the next few cancellations can be this order's.
        next += (next[0].time < times[i]) + (next[1].time < times[i]);
        while (next->time < times[i]) ++next;
        const int64_t deadline = times[i] + within_ms_;
        const auto cancels = [&](const Cancel& cancel) {
          return (cancel.id == ids[i]) & (cancel.time < deadline);
        };
        bool found = cancels(next[0]) | cancels(next[1]);
        for (const Cancel* later = next + 2; later->time < deadline; ++later)
          found |= cancels(*later);
        cancelled += found * quantities[i];
      }
    }
    if (any) out.emit(static_cast<double>(cancelled) / static_cast<double>(ordered));
  }

 private:
  struct Cancel {
    int64_t time;
    int64_t id;
  };

  /// A trade at a price of 0 is a cancellation. The list ends with three that never come.
  void find_cancels(weft::Rows rows) {
    if (cancels_.size() < rows.size() + 3) cancels_.resize(rows.size() + 3);
    Cancel* end = cancels_.data();
    for (const weft::Chunk trades : rows.chunks()) {
      const auto times = trades.values(trade_time_);
      const auto ids = trades.values(trade_id_);
      const auto prices = trades.values(price_);
      const bool has_nulls = trades.may_have_nulls(trade_time_) ||
                             trades.may_have_nulls(trade_id_) || trades.may_have_nulls(price_);
      for (size_t i = 0; i < times.size(); ++i) {
        if (has_nulls && (trades.is_null(trade_time_, i) || trades.is_null(trade_id_, i) ||
                          trades.is_null(price_, i)))
          continue;
        *end = {times[i], ids[i]};
        end += (prices[i] == 0) & in_hours(times[i]);
      }
    }
    std::fill_n(end, 3, Cancel{INT64_MAX, 0});
  }

  weft::Column<int32_t> order_time_;
  weft::Column<int64_t> order_id_;
  weft::Column<int32_t> quantity_;
  weft::Column<int32_t> trade_time_;
  weft::Column<int64_t> trade_id_;
  weft::Column<double> price_;
  int64_t within_ms_ = 500;
  std::vector<Cancel> cancels_;
};

}  // namespace

WEFT_PLUGIN(
    weft::function<CancelRatio>("cancel_ratio",
                                "cancel_ratio(ON orders ON trades [WITHIN_MS(500)]): the share of "
                                "ordered quantity that is cancelled in time, by day and stock"))
