#include <algorithm>
#include <cmath>
#include <numeric>

#include <hwy/contrib/sort/vqsort.h>

#include "codecs/cast.hpp"
#include "dataflow/function/aggregate_families.hpp"
#include "dataflow/function/frame_values.hpp"
#include "dataflow/function/group_values.hpp"
#include "dataflow/function/kernel.hpp"
#include "dataflow/function/sliding_fold.hpp"

namespace weft {
namespace {

/// An aggregate that needs all the values of a group at once.
class Holistic : public Aggregator {
 public:
  /// Values are kept as the type `held`.
  Holistic(Type held, Type result) : held_(held), result_(result) {}

  Type result_type() const final { return result_; }
  std::vector<Type> state_types() const final { return {}; }
  void resize(size_t groups) final { values_.resize(groups); }

  void update(const GroupedRows& rows, std::span<const Vector> arguments) final {
    if (arguments.size() == 2 && !setting_) setting_ = arguments[1].repeat(0, 1);
    values_.add(rows, cast(arguments[0], held_, CastMode::rounding));
  }

  Vector finish_frames(const FrameList& frames) final {
    frames_ = frames;
    return finish();
  }

  void merge(const GroupedRows& /*rows*/, std::span<const Vector> /*states*/) final { refuse(); }
  std::vector<Vector> serialise() final { refuse(); }
  Vector result_of(std::span<const Vector> /*states*/) const final { refuse(); }
  std::unique_ptr<SlidingFold> sliding(Departure /*departure*/) const final { refuse(); }

 protected:
  /// Calls `work` with the lists, as integers that compare as the values do.
  template <class Work>
  Vector with_ordered_lists(const Work& work) {
    const auto as = [&]<class T, class In>(T, In, const auto& convert) {
      auto lists = std::move(values_).finish<T, In>(convert);
      if constexpr (std::is_same_v<T, int32_t>) {
        if (held_.layout() == Layout::coded) sort_dictionary(lists);
      }
      return work(lists);
    };
    switch (held_.layout()) {
      case Layout::u8: return as(int32_t{}, uint8_t{}, std::identity());
      case Layout::i64: return as(int64_t{}, int64_t{}, std::identity());
      case Layout::i128: return as(Int128{}, Int128{}, std::identity());
      case Layout::f64: return as(int64_t{}, double{}, [](double x) { return ordered_bits(x); });
      default: return as(int32_t{}, int32_t{}, std::identity());
    }
  }

  /// `choose(values)` for each group that has any, and NULL for the others. The values are a span
  /// or, if there are frames, a `Frame`.
  template <class Out, template <class> class Frame, class T, class Choose>
  Vector each_group(Type type, GroupValues::Lists<T>& lists, const Choose& choose) const {
    const auto each = [&](size_t count, const auto& values_of) {
      auto [result, out] = make_vector<Out>(type, count);
      uint8_t* valid = make_validity(result);
      for (size_t group = 0; group < count; ++group) {
        const auto& values = values_of(group);
        valid[group] = !values.empty();
        out[group] = values.empty() ? Out{} : choose(values);
      }
      if (!std::memchr(valid, 0, result.size)) result.valid = nullptr;
      return result;
    };
    if (!frames_) return each(lists.ends.size(), [&](size_t group) { return lists.of(group); });
    FrameCursor<Frame<T>> cursor(*frames_, lists.values);
    return each(cursor.size(), [&](size_t frame) -> auto& { return cursor.at(frame); });
  }

  /// Like `each_group`, where `choose` gives a value as the ordered lists hold it.
  template <template <class> class Frame, class T, class Choose>
  Vector each_choice(GroupValues::Lists<T>& lists, const Choose& choose) const {
    Vector chosen = each_group<T, Frame>(held_, lists, choose);
    if (held_.layout() == Layout::coded) chosen.dictionary = lists.dictionary;
    if (held_.layout() == Layout::u8)
      return map_values<uint8_t, int32_t>(held_, chosen, std::identity());
    if (held_.layout() != Layout::f64) return chosen;
    return map_values<double, int64_t>(held_, chosen,
                                       [](int64_t bits) { return from_ordered_bits(bits); });
  }

  Type held_;
  GroupValues values_;
  std::optional<Vector> setting_;  ///< The second argument, once there has been a row.
  std::optional<FrameList> frames_;

 private:
  [[noreturn]] static void refuse() {
    throw Error(ErrorKind::internal, "the aggregate has no state to merge");
  }

  static void sort_dictionary(GroupValues::Lists<int32_t>& lists) {
    const Dictionary& words = *lists.dictionary;
    Buffer<int32_t> order(words.size);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](int32_t code) { return words[code]; });
    Buffer<int32_t> ranks(words.size);
    DictionaryBuilder sorted;
    for (const int32_t code : order) ranks[code] = sorted.add(words[code]);
    for (int32_t& code : lists.values) code = ranks[code];
    lists.dictionary = std::move(sorted).finish();
  }

  Type result_;
};

template <class T>
void sort_values(std::span<T> values) {
  if constexpr (std::is_same_v<T, Int128>) {
    std::ranges::sort(values);
  } else {
    hwy::VQSort(values.data(), values.size(), hwy::SortAscending());
  }
}

/// Puts the value of this rank in its place, with none that is greater before it.
template <class T>
T select(std::span<T> values, size_t rank) {
  if constexpr (std::is_same_v<T, Int128>) {
    std::ranges::nth_element(values, values.begin() + rank);
  } else if (values.size() > 1) {
    hwy::VQSelect(values.data(), values.size(), rank, hwy::SortAscending());
  }
  return values[rank];
}

template <class T>
T select(const SortedFrame<T>& values, size_t rank) {
  return values[rank];
}

/// The value that comes just before or after the one that `select` has placed.
template <class T>
T beside(std::span<T> values, size_t rank, bool before) {
  return before ? simd::extremes(values.data(), rank).greatest
                : simd::extremes(values.data() + rank + 1, values.size() - rank - 1).least;
}

template <class T>
T beside(const SortedFrame<T>& values, size_t rank, bool before) {
  return values[before ? rank - 1 : rank + 1];
}

/// A negative fraction counts from the greatest value.
class Quantile : public Holistic {
 public:
  Quantile(Type held, Type result, bool interpolates)
      : Holistic(held, result), interpolates_(interpolates) {}

  Vector finish() override {
    const Vector given = setting_.value_or(double_constant(0.5));
    const auto fraction = cast(given, types::float64, CastMode::rounding).at<double>();
    fraction_ = std::abs(fraction);
    descends_ = fraction < 0;
    if (given.type.is(Family::decimal) && given.type.scale <= exact_digits) {
      numerator_ = descends_ ? -given.integer() : given.integer();
      denominator_ = power_of_ten(given.type.scale);
    }
    return with_ordered_lists([&]<class T>(GroupValues::Lists<T>& lists) {
      if (!interpolates_)
        return each_choice<SortedFrame>(
            lists, [&](const auto& all) { return select(all, rank_in(all.size())); });
      if (!result_type().is(Family::floating))
        return each_choice<SortedFrame>(
            lists, [&](const auto& all) { return in_steps(neighbours<T>(all)); });
      return each_group<double, SortedFrame>(
          result_type(), lists, [&](const auto& all) { return as_double(neighbours<T>(all)); });
    });
  }

 protected:
  /// Of doubles, as the ordered lists hold them.
  double interpolated(std::span<int64_t> values) const {
    return as_double(neighbours<int64_t>(values));
  }

 private:
  static constexpr int exact_digits = 18;

  template <class T>
  struct Between {
    T from;
    T to;
    double share;
  };

  size_t rank_in(size_t count) const {
    const auto n = static_cast<double>(count);
    const size_t covered =
        denominator_ == 0
            ? count - static_cast<size_t>(n - fraction_ * n)
            : static_cast<size_t>((numerator_ * count + denominator_ - 1) / denominator_);
    const size_t rank = std::max<size_t>(covered, 1) - 1;
    return descends_ ? count - 1 - rank : rank;
  }

  template <class T, class Values>
  Between<T> neighbours(const Values& values) const {
    const double place = static_cast<double>(values.size() - 1) * fraction_;
    const auto passed = static_cast<size_t>(place);
    const double share = place - static_cast<double>(passed);
    const size_t rank = descends_ ? values.size() - 1 - passed : passed;
    const T from = select(values, rank);
    if (share == 0) return {from, from, 0};
    return {from, beside(values, rank, descends_), share};
  }

  /// As in DuckDB, a DECIMAL drops the digits that it has no room for, and a time rounds.
  template <class T>
  T in_steps(Between<T> between) const {
    const bool rises = between.to >= between.from;
    const auto from = static_cast<Unsigned<T>>(between.from);
    const auto to = static_cast<Unsigned<T>>(between.to);
    const Unsigned<T> gap = rises ? to - from : from - to;
    const double part =
        static_cast<double>(gap) * between.share + (held_.is(Family::decimal) ? 0 : 0.5);
    const auto steps = part < static_cast<double>(gap) ? static_cast<Unsigned<T>>(part) : gap;
    return static_cast<T>(rises ? from + steps : from - steps);
  }

  template <class T>
  double as_double(Between<T> between) const {
    const auto number = [&](T value) {
      return held_.is(Family::floating) ? from_ordered_bits(static_cast<int64_t>(value))
                                        : static_cast<double>(value);
    };
    if (between.from == between.to) return number(between.from);
    const double value =
        number(between.from) * (1 - between.share) + number(between.to) * between.share;
    return held_ == types::float32 ? static_cast<float>(value) : value;
  }

  bool interpolates_;
  double fraction_ = 0.5;
  bool descends_ = false;
  Int128 numerator_ = 0;
  Int128 denominator_ = 0;  ///< 0 unless the fraction is known exactly.
};

/// The median of the distances from the median.
class MedianDeviation final : public Quantile {
 public:
  MedianDeviation() : Quantile(types::float64, types::float64, true) {}

  Vector finish() override {
    auto lists =
        std::move(values_).finish<int64_t, double>([](double x) { return ordered_bits(x); });
    Buffer<int64_t> copy;
    return each_group<double, ListedFrame>(types::float64, lists, [&](const auto& values) {
      copy.assign(values.begin(), values.end());
      const double middle = interpolated(copy);
      for (int64_t& bits : copy) bits = ordered_bits(std::abs(from_ordered_bits(bits) - middle));
      return interpolated(copy);
    });
  }
};

/// Of the most frequent values, that which comes first.
class Mode final : public Holistic {
 public:
  using Holistic::Holistic;

  bool follows_order() const override { return true; }
  Vector finish() override {
    return with_ordered_lists([&]<class T>(GroupValues::Lists<T>& lists) {
      return each_choice<FrameMode>(lists,
                                    [](const auto& values) { return most_frequent<T>(values); });
    });
  }

 private:
  template <class T>
  static T most_frequent(const FrameMode<T>& frame) {
    return frame.value();
  }

  template <class T>
  static T most_frequent(std::span<const T> values) {
    const auto [least, greatest] = simd::extremes(values.data(), values.size());
    const auto offset = [base = static_cast<Unsigned<T>>(least)](T value) {
      return static_cast<Unsigned<T>>(value) - base;
    };
    if (offset(greatest) < values.size()) {
      Buffer<size_t> counts(static_cast<size_t>(offset(greatest)) + 1, 0);
      for (const T value : values) ++counts[static_cast<size_t>(offset(value))];
      return *std::ranges::find(values, std::ranges::max(counts), [&](T value) {
        return counts[static_cast<size_t>(offset(value))];
      });
    }
    Buffer<T> sorted(values.begin(), values.end());
    sort_values<T>(sorted);
    Buffer<T> leaders;
    size_t most = 0;
    for (size_t first = 0, end = 0; first < sorted.size(); first = end) {
      while (end < sorted.size() && sorted[end] == sorted[first]) ++end;
      if (end - first > most) leaders.clear();
      most = std::max(most, end - first);
      if (end - first == most) leaders.push_back(sorted[first]);
    }
    return *std::ranges::find_if(
        values, [&](T value) { return std::ranges::binary_search(leaders, value); });
  }
};

class StringAgg final : public Holistic {
 public:
  StringAgg() : Holistic(types::string, types::string) {}

  bool follows_order() const override { return true; }
  Vector finish() override {
    auto lists = std::move(values_).finish<int32_t, int32_t>(std::identity());
    const Vector separator =
        cast(setting_.value_or(text_constant(",")), types::string, CastMode::rounding);
    if (separator.is_null())
      return null_constant(types::string, frames_ ? frames_->starts.size() : lists.ends.size());
    DictionaryBuilder words;
    Buffer<char> text;
    Vector result = each_group<int32_t, ListedFrame>(types::string, lists, [&](const auto& codes) {
      size_t size = 0;
      for (const int32_t code : codes)
        size += (*lists.dictionary)[code].size() + separator.text().size();
      text.clear();
      text.resize(size);
      char* end = text.data();
      for (const int32_t code : codes) {
        end = std::ranges::copy((*lists.dictionary)[code], end).out;
        end = std::ranges::copy(separator.text(), end).out;
      }
      return words.add({text.data(), size - separator.text().size()});
    });
    result.dictionary = std::move(words).finish();
    return result;
  }
};

/// Null if there is nothing between two values of this type.
std::unique_ptr<Aggregator> make_interpolating(Type type) {
  if (type == types::null) type = types::float64;
  if (type.is_number())
    return std::make_unique<Quantile>(type, type.is(Family::integer) ? types::float64 : type, true);
  if (type == types::date) type = types::timestamp();
  if (!type.is(Family::timestamp) && !type.is(Family::time)) return nullptr;
  type.scale = std::max<uint8_t>(type.scale, 6);
  return std::make_unique<Quantile>(type, type, true);
}

std::unique_ptr<Aggregator> make_median(std::span<const Type> arguments) {
  if (arguments.size() != 1) return nullptr;
  if (auto between = make_interpolating(arguments[0])) return between;
  return std::make_unique<Quantile>(arguments[0], arguments[0], false);
}

template <bool interpolates>
std::unique_ptr<Aggregator> make_quantile(std::span<const Type> arguments) {
  if (arguments.size() != 2 || (!arguments[1].is_number() && arguments[1] != types::null))
    return nullptr;
  if (interpolates) return make_interpolating(arguments[0]);
  return std::make_unique<Quantile>(arguments[0], arguments[0], false);
}

std::unique_ptr<Aggregator> make_mad(std::span<const Type> arguments) {
  if (arguments.size() != 1 || (!arguments[0].is_number() && arguments[0] != types::null))
    return nullptr;
  return std::make_unique<MedianDeviation>();
}

std::unique_ptr<Aggregator> make_mode(std::span<const Type> arguments) {
  return arguments.size() == 1 ? std::make_unique<Mode>(arguments[0], arguments[0]) : nullptr;
}

std::unique_ptr<Aggregator> make_string_agg(std::span<const Type> arguments) {
  return arguments.size() == 1 || arguments.size() == 2 ? std::make_unique<StringAgg>() : nullptr;
}

constexpr auto functions = std::to_array<AggregateFunction>({
    {"median", make_median},
    {"quantile_cont", make_quantile<true>},
    {"quantile_disc", make_quantile<false>},
    {"quantile", make_quantile<false>},
    {"mad", make_mad},
    {"mode", make_mode},
    {"string_agg", make_string_agg},
    {"group_concat", make_string_agg},
    {"listagg", make_string_agg},
});

}  // namespace

std::span<const AggregateFunction> holistic_aggregates() { return functions; }

}  // namespace weft
