// The cancel ratio as a function of two inputs: one stock's orders and trades of one day.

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

  // A trade at a price of 0 is a cancellation.
  // Both inputs are in order of time, so a cancellation looks only at the orders of the moment
  // before.
  void operate_on_multiple_inputs(weft::Inputs inputs, weft::Emitter& out) {
    const size_t order_count = collect(inputs[0], order_time_, order_id_, quantity_, orders_,
                                       [](int32_t) { return true; });
    const size_t cancel_count = collect(inputs[1], trade_time_, trade_id_, price_, cancels_,
                                        [](double price) { return price == 0; });
    if (order_count == 0) return;
    int64_t ordered = 0;
    for (size_t i = 0; i < order_count; ++i) ordered += orders_[i].value;
    int64_t cancelled = 0;
    size_t first = 0;
    for (const Event& cancel : std::span(cancels_).first(cancel_count)) {
      while (first < order_count && cancel.time - orders_[first].time >= within_ms_) ++first;
      for (size_t i = first; i < order_count && orders_[i].time <= cancel.time; ++i) {
        if (orders_[i].id == cancel.id) cancelled += std::exchange(orders_[i].value, 0);
      }
    }
    out.emit(static_cast<double>(cancelled) / static_cast<double>(ordered));
  }

 private:
  struct Event {
    int64_t id;
    int32_t time;
    int32_t value;
  };

  /// Lists the rows within trading hours that have all three values and are `wanted`.
  template <class T, class Wanted>
  static size_t collect(weft::Rows rows, weft::Column<int32_t> time, weft::Column<int64_t> id,
                        weft::Column<T> value, std::vector<Event>& events, Wanted wanted) {
    if (events.size() < rows.size()) events.resize(rows.size());
    size_t count = 0;
    for (const weft::Chunk chunk : rows.chunks()) {
      const auto times = chunk.values(time);
      const auto ids = chunk.values(id);
      const auto values = chunk.values(value);
      const bool has_nulls =
          chunk.may_have_nulls(time) || chunk.may_have_nulls(id) || chunk.may_have_nulls(value);
      for (size_t i = 0; i < times.size(); ++i) {
        if (has_nulls &&
            (chunk.is_null(time, i) || chunk.is_null(id, i) || chunk.is_null(value, i)))
          continue;
        events[count] = {ids[i], times[i]};
        if constexpr (std::is_integral_v<T>) events[count].value = values[i];
        count += wanted(values[i]) & in_hours(times[i]);
      }
    }
    return count;
  }

  weft::Column<int32_t> order_time_;
  weft::Column<int64_t> order_id_;
  weft::Column<int32_t> quantity_;
  weft::Column<int32_t> trade_time_;
  weft::Column<int64_t> trade_id_;
  weft::Column<double> price_;
  int64_t within_ms_ = 500;
  std::vector<Event> orders_;
  std::vector<Event> cancels_;
};

}  // namespace

WEFT_PLUGIN(
    weft::function<CancelRatio>("cancel_ratio",
                                "cancel_ratio(ON orders ON trades [WITHIN_MS(500)]): the share of "
                                "ordered quantity that is cancelled in time, by day and stock"))
