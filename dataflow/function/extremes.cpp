#include <array>

#include "codecs/calendar.hpp"
#include "dataflow/function/group_states.hpp"
#include "dataflow/function/sliding_fold.hpp"

namespace weft {
namespace {

/// `min` and `max`, whose state is their result.
class Extreme : public Aggregator {
 public:
  explicit Extreme(Type type) : type_(type) {}

  Type result_type() const final { return type_; }
  std::vector<Type> state_types() const final { return {type_}; }
  void merge(const GroupedRows& rows, std::span<const Vector> states) final {
    update(rows, states);
  }
  Vector result_of(std::span<const Vector> states) const final { return states[0]; }

 protected:
  Type type_;
  Seen seen_;
};

template <class T, bool greatest>
class NumberExtreme final : public Extreme {
 public:
  using Extreme::Extreme;

  void resize(size_t groups) override {
    grow(best_, groups, Fold::identity());
    seen_.resize(groups);
  }

  void update(const GroupedRows& rows, std::span<const Vector> arguments) override {
    const Vector& values = arguments[0];
    seen_.update(rows, values);
    fold_rows(
        rows, best_, Fold{type_}.lift({&values, 1}).get(),
        [](T& best, T value) { best = Fold::merge(best, value); },
        [](const T* run, size_t count) {
          T best = Fold::identity();
          for (size_t at = 0; at < count; ++at) best = Fold::merge(best, run[at]);
          return best;
        });
  }

  std::vector<Vector> serialise() override {
    return {seen_.mask(Fold{type_}.serialise(std::move(best_))[0])};
  }
  std::unique_ptr<SlidingFold> sliding(Departure departure) const override {
    return make_sliding(Fold{type_}, departure);
  }

 private:
  using Fold = ExtremeFold<T, greatest>;

  Buffer<T> best_;
};

template <bool greatest>
class TextExtreme final : public Extreme {
 public:
  using Extreme::Extreme;

  void resize(size_t groups) override {
    best_.resize(groups);
    seen_.resize(groups);
  }

  void update(const GroupedRows& rows, std::span<const Vector> arguments) override {
    const Vector& values = arguments[0];
    seen_.update(rows, values);
    std::pair<int32_t, int32_t> last{-1, -1};
    rows.for_each([&](int32_t group, size_t row) {
      if (values.is_null(row) || std::exchange(last, {group, values.at<int32_t>(row)}) ==
                                     std::pair(group, values.at<int32_t>(row)))
        return;
      const std::string_view text = values.text(row);
      std::optional<std::string>& best = best_[group];
      if (!best || is_better<greatest, std::string_view>(text, *best)) best = text;
    });
  }

  std::vector<Vector> serialise() override {
    DictionaryBuilder words;
    for (const auto& best : best_) words.add(best.value_or(""));
    return {seen_.mask(entries_of(std::move(words).finish(), type_).slice(0, best_.size()))};
  }
  std::unique_ptr<SlidingFold> sliding(Departure departure) const override {
    return make_sliding(TextExtremeFold<greatest>(type_), departure);
  }

 private:
  Buffer<std::optional<std::string>> best_;
};

template <bool greatest>
std::unique_ptr<Aggregator> make_extreme(Type argument) {
  if (argument.layout() == Layout::coded) return std::make_unique<TextExtreme<greatest>>(argument);
  return visit_bits(argument.layout(), [&]<class T>(T) -> std::unique_ptr<Aggregator> {
    return std::make_unique<NumberExtreme<T, greatest>>(argument);
  });
}

constexpr auto functions = std::to_array<AggregateFunction>({
    {"min", of_one<make_extreme<false>>},
    {"max", of_one<make_extreme<true>>},
    {"bool_and", of_boolean<make_extreme<false>>},
    {"bool_or", of_boolean<make_extreme<true>>},
});

}  // namespace

std::span<const AggregateFunction> extreme_aggregates() { return functions; }

}  // namespace weft
