#include <array>
#include <limits>

#include "codecs/calendar.hpp"
#include "codecs/errors.hpp"
#include "codecs/format_value.hpp"
#include "dataflow/function/group_states.hpp"
#include "dataflow/function/sliding_fold.hpp"

namespace weft {
namespace {

constexpr Type wide_integer = types::decimal(types::max_decimal_digits, 0);

/// The sum of at most 2^31 values.
template <class T>
auto sum_run(const T* values, size_t count) {
  if constexpr (std::is_same_v<T, double>) {
    return sum_in_lanes(count, [values](size_t at) { return values[at]; });
  } else if constexpr (sizeof(T) == sizeof(int64_t)) {
    int64_t high = 0;
    int64_t low = 0;
    for (size_t at = 0; at < count; ++at) {
      high += values[at] >> 32;
      low += values[at] & 0xffff'ffff;
    }
    return Int128{high} * (int64_t{1} << 32) + low;
  } else {
    int64_t total = 0;
    for (size_t at = 0; at < count; ++at) total += values[at];
    return total;
  }
}

template <class State, class T>
void add_rows(const GroupedRows& rows, Buffer<State>& sums, const T* values) {
  fold_rows(
      rows, sums, values,
      [](State& sum, auto value) { sum = SumFold<State>::merge(sum, static_cast<State>(value)); },
      [](const T* run, size_t count) { return sum_run(run, count); });
}

class Count final : public Aggregator {
 public:
  Type result_type() const override { return types::int64; }
  std::vector<Type> state_types() const override { return {types::int64}; }
  void resize(size_t groups) override { grow(counts_, groups, int64_t{0}); }

  void update(const GroupedRows& rows, std::span<const Vector> arguments) override {
    const Vector& values = arguments[0];
    if (values.valid) return add_rows(rows, counts_, values.flat().valid.get());
    rows.for_each_run([counts = counts_.data()](int32_t group, size_t /*first*/, size_t count) {
      counts[group] += static_cast<int64_t>(count);
    });
    if (!rows.run_ends.empty()) return;
    for (int64_t* counts = counts_.data(); const int32_t group : rows.groups) ++counts[group];
  }
  void merge(const GroupedRows& rows, std::span<const Vector> states) override {
    add_rows(rows, counts_, states[0].flat().data<int64_t>());
  }

  std::vector<Vector> serialise() override { return {vector_of(types::int64, std::move(counts_))}; }
  Vector result_of(std::span<const Vector> states) const override { return states[0]; }
  std::unique_ptr<SlidingFold> sliding(Departure /*departure*/) const override { return nullptr; }

 private:
  Buffer<int64_t> counts_;
};

/// Exact sums are kept in 128 bits, so only the final value can overflow, whatever the row order.
template <class State>
class Sum final : public Aggregator {
 public:
  explicit Sum(Type argument) : argument_(argument) {}

  Type result_type() const override {
    if (argument_.is(Family::decimal))
      return types::decimal(types::max_decimal_digits, argument_.scale);
    return argument_ == types::interval ? argument_ : is_exact ? types::int64 : types::float64;
  }
  Type state_type() const { return result_type() == types::int64 ? wide_integer : result_type(); }
  std::vector<Type> state_types() const override { return {state_type()}; }

  void resize(size_t groups) override {
    grow(sums_, groups, State{0});
    seen_.resize(groups);
  }

  void update(const GroupedRows& rows, std::span<const Vector> arguments) override {
    const Vector& values = arguments[0];
    seen_.update(rows, values);
    if constexpr (is_exact) {
      visit_bits(values.type.layout(), [&]<class T>(T) {
        add_exact(rows, lift_values<T>(values, T{0}, std::identity()).get());
      });
    } else {
      add_rows(rows, sums_, SumFold<double>::lift({&values, 1}).get());
    }
  }
  void merge(const GroupedRows& rows, std::span<const Vector> states) override {
    update(rows, states);
  }

  std::vector<Vector> serialise() override {
    return {seen_.mask(vector_of(state_type(), std::move(sums_)))};
  }

  Vector result_of(std::span<const Vector> states) const override {
    const Vector& sums = states[0];
    if (sums.type.layout() != Layout::i128) return sums;
    if (result_type() == types::int64 && sums.size != 0) {
      auto [narrow, out] = make_vector<int64_t>(types::int64, sums.size);
      narrow.valid = sums.valid;
      if (!simd::any<uint64_t>(sums.size, [in = sums.data<Int128>(), out = out](size_t row) {
            return (out[row] = static_cast<int64_t>(in[row])) != in[row];
          }))
        return narrow;
    }
    const Call call{"sum", states, result_type(), sums.size};
    return map_rows(call, [&](size_t row) { return std::optional(sums.data<Int128>()[row]); });
  }

  bool can_fail() const override { return argument_ == types::int64 || is_wide(); }
  bool is_wide() const { return argument_.layout() == Layout::i128; }

  std::unique_ptr<SlidingFold> sliding(Departure departure) const override {
    if constexpr (is_exact) {
      if (is_wide()) return make_sliding(WideSumFold{state_type()}, departure);
      // A window holds at most 2^31 rows, but a running total has no such limit.
      if (argument_.width_bytes() <= sizeof(int32_t) && departure != Departure::never) {
        return make_sliding(SumFold<int64_t>{result_type()}, departure);
      }
    }
    return make_sliding(SumFold<State>{state_type()}, departure);
  }

 private:
  static constexpr bool is_exact = !std::is_same_v<State, double>;

  template <class T>
  void add_exact(const GroupedRows& rows, const T* values) {
    if constexpr (sizeof(T) < sizeof(Int128)) {
      add_rows(rows, sums_, values);
    } else {
      rows.for_each([&](int32_t group, size_t row) {
        if (__builtin_add_overflow(sums_[group], values[row], &sums_[group])) {
          throw sum_overflow(result_type());
        }
      });
    }
  }

  Type argument_;
  Buffer<State> sums_;
  Seen seen_;
};

template <class T>
double to_double(T value) {
  if constexpr (std::is_same_v<T, Int128>) {
    // Converting 128 bits is a slow call.
    const auto narrow = static_cast<int64_t>(value);
    if (narrow == value) return static_cast<double>(narrow);
  }
  return static_cast<double>(value);
}

template <class State>
class Average final : public Aggregator {
 public:
  explicit Average(Type argument) : argument_(argument), sum_(argument) {}

  Type result_type() const override {
    return argument_ == types::interval ? argument_ : types::float64;
  }
  std::vector<Type> state_types() const override { return {sum_.state_type(), types::int64}; }

  void resize(size_t groups) override {
    sum_.resize(groups);
    count_.resize(groups);
  }
  void update(const GroupedRows& rows, std::span<const Vector> arguments) override {
    sum_.update(rows, arguments);
    count_.update(rows, arguments);
  }
  void merge(const GroupedRows& rows, std::span<const Vector> states) override {
    sum_.merge(rows, states.first(1));
    count_.merge(rows, states.subspan(1));
  }

  std::vector<Vector> serialise() override { return {sum_.serialise()[0], count_.finish()}; }

  Vector result_of(std::span<const Vector> states) const override {
    const Vector& sums = states[0];
    const auto* counts = states[1].data<int64_t>();
    if (argument_ == types::interval) {
      return map_rows({"avg", states, argument_, sums.size}, [&](size_t row) {
        return std::optional(
            Interval{0, Interval::span_of(sums.data<Int128>()[row]) / counts[row]}.pack());
      });
    }
    const auto unit = static_cast<double>(power_of_ten(argument_.scale));
    auto [result, means] = make_vector<double>(types::float64, sums.size);
    const auto divide = [&, out = means](const auto* totals) {
      simd::for_each(sums.size, [totals, counts, unit, out](size_t row) {
        out[row] = to_double(totals[row]) / (static_cast<double>(counts[row]) * unit);
      });
    };
    sums.type.layout() == Layout::i64 ? divide(sums.data<int64_t>()) : divide(sums.data<State>());
    result.valid = sums.valid;
    return result;
  }

  bool can_fail() const override { return sum_.is_wide(); }
  std::unique_ptr<SlidingFold> sliding(Departure departure) const override {
    return sum_.sliding(departure);
  }

 private:
  Type argument_;
  Sum<State> sum_;
  Count count_;
};

template <template <class> class Adder>
std::unique_ptr<Aggregator> make_adder(Type argument) {
  if (argument.is(Family::floating)) return std::make_unique<Adder<double>>(argument);
  const bool adds = argument.is_number() || argument == types::boolean || argument == types::null ||
                    argument == types::interval;
  return adds ? std::make_unique<Adder<Int128>>(argument) : nullptr;
}

std::unique_ptr<Aggregator> make_count(Type /*argument*/) { return std::make_unique<Count>(); }

constexpr auto functions = std::to_array<AggregateFunction>({
    {"count", of_one<make_count>},
    {"sum", of_one<make_adder<Sum>>},
    {"avg", of_one<make_adder<Average>>},
    {"mean", of_one<make_adder<Average>>},
    {"count_if", of_boolean<make_adder<Sum>>},
    {"countif", of_boolean<make_adder<Sum>>},
});

}  // namespace

std::span<const AggregateFunction> sum_aggregates() { return functions; }

}  // namespace weft
