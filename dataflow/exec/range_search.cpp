#include "dataflow/exec/range_search.hpp"

#include <algorithm>
#include <array>

#include "codecs/calendar.hpp"
#include "dataflow/function/kernel.hpp"

namespace weft {
namespace {

/// Flat integers or text that compare as the values do.
Vector comparable(const Vector& values) {
  if (values.type == types::interval) {
    return map_values<Int128, Int128>(types::decimal(types::max_decimal_digits, 0), values,
                                      [](Int128 value) { return Interval::span_of(value); });
  }
  switch (values.type.layout()) {
    case Layout::u8:
      return map_values<int32_t, uint8_t>(types::int32, values, [](uint8_t flag) { return flag; });
    case Layout::f64:
      return map_values<int64_t, double>(types::int64, values,
                                         [](double value) { return ordered_bits(value); });
    default: return values.flat();
  }
}

/// For each row of a run, the first position at which `is_passed(row, position)` is false. Many
/// rows take each step together and with no branch, so that none waits for another's load.
template <class IsPassed>
void bisect(SharedValues run, int32_t* out, const IsPassed& is_passed) {
  constexpr int32_t rows_at_once = 64;
  std::fill(out + run.first_row, out + run.end_row, run.begin);
  for (int32_t first = run.first_row; first < run.end_row; first += rows_at_once) {
    const int32_t end = first + std::min(rows_at_once, run.end_row - first);
    for (int32_t count = run.end - run.begin; count != 0;) {
      const int32_t step = std::max(count / 2, 1);
      for (int32_t row = first; row < end; ++row)
        out[row] += -int32_t{is_passed(row, out[row] + step - 1)} & step;
      count -= step;
    }
  }
}

/// The same for runs of a row or two, as when the keys come in no order.
template <class IsPassed>
void bisect_across(std::span<const SharedValues> runs, int32_t* out, const IsPassed& is_passed) {
  constexpr int32_t rows_at_once = 64;
  if (runs.empty()) return;
  Buffer<int32_t> counts(runs.back().end_row);
  for (const SharedValues& run : runs) {
    for (int32_t row = run.first_row; row < run.end_row; ++row) {
      out[row] = run.begin;
      counts[row] = run.end - run.begin;
    }
  }
  for (int32_t first = runs.front().first_row; first < runs.back().end_row; first += rows_at_once) {
    const int32_t end = std::min(first + rows_at_once, runs.back().end_row);
    int32_t* count = counts.data();
    for (int32_t most = *std::max_element(count + first, count + end); most != 0;
         most -= std::max(most / 2, 1)) {
      WEFT_ROWS_ARE_INDEPENDENT
      for (int32_t row = first; row < end; ++row) {
        const int32_t step = std::max(count[row] / 2, std::min(count[row], 1));
        out[row] += -int32_t{is_passed(row, std::max(out[row] + step - 1, 0))} & step;
        count[row] -= step;
      }
    }
  }
}

template <bool PassesEqual, class T>
bool passes(T limit, T value) {
  return PassesEqual ? value <= limit : value < limit;
}

/// Merges a block of ascending limits at a time. Each value is compared with the whole block in one
/// instruction, so there is a branch to mispredict for each block, and not for each row.
template <bool PassesEqual, class T>
void merge_run(const T* values, const T* limits, SharedValues run, int32_t* out) {
  constexpr int32_t lanes = 16;
  constexpr int32_t stride = 8;
  constexpr int32_t farthest = 512;
  int32_t row = run.first_row;
  int32_t at = run.begin;
  const auto search_until = [&](int32_t end_row) {
    bisect({row, end_row, at, run.end}, out, [=](int32_t each, int32_t position) {
      return passes<PassesEqual>(limits[each], values[position]);
    });
    row = end_row;
  };
  int32_t descents = run.end_row - row < lanes;
  for (int32_t i = row + 1; i < run.end_row; ++i) descents += limits[i] < limits[i - 1];
  if (descents != 0) return search_until(run.end_row);

  for (; run.end_row - row >= lanes; at = out[row - 1]) {
    const T* block = limits + row;
    const T last = block[lanes - 1];
    if (run.end - at > farthest && passes<PassesEqual>(last, values[at + farthest])) {
      search_until(row + lanes);
      continue;
    }
    std::array<int32_t, lanes> passed{};
    const auto count = [&](int32_t first, int32_t how_many) {
#pragma GCC unroll 1
      for (int32_t lane = 0; lane < lanes; ++lane) {
        for (int32_t i = 0; i < how_many; ++i)
          passed[lane] += passes<PassesEqual>(block[lane], values[first + i]);
      }
    };
    int32_t next = at;
    bool goes_on = true;
    for (; goes_on && run.end - next >= stride; next += stride) {
      count(next, stride);
      goes_on = passes<PassesEqual>(last, values[next + stride - 1]);
    }
    for (; goes_on && next < run.end; ++next) count(next, 1);
    for (int32_t lane = 0; lane < lanes; ++lane) out[row + lane] = at + passed[lane];
    row += lanes;
  }
  search_until(run.end_row);
}

/// For values that are too wide to merge in lanes.
template <class IsPassed>
void search_runs(std::span<const SharedValues> runs, int32_t* out, const IsPassed& is_passed) {
  for (const SharedValues& run : runs) bisect(run, out, is_passed);
}

template <bool PassesEqual>
void find_positions(const Vector& values, const Vector& limits, std::span<const SharedValues> runs,
                    int32_t* out) {
  const bool is_scattered = 4 * runs.size() > limits.size;
  const auto merge = [&]<class T>(T) {
    simd::run([=, sorted = values.data<T>(), sought = limits.data<T>()] {
      if (is_scattered) {
        return bisect_across(runs, out, [=](int32_t row, int32_t at) {
          return passes<PassesEqual>(sought[row], sorted[at]);
        });
      }
      for (const SharedValues& run : runs) merge_run<PassesEqual>(sorted, sought, run, out);
    });
  };
  switch (values.type.layout()) {
    case Layout::coded:
      return search_runs(runs, out, [&](int32_t row, int32_t at) {
        return passes<PassesEqual>(limits.text(row), values.text(at));
      });
    case Layout::i128:
      return search_runs(runs, out, [&](int32_t row, int32_t at) {
        return passes<PassesEqual>(limits.data<Int128>()[row], values.data<Int128>()[at]);
      });
    case Layout::i64: return merge(int64_t{});
    default: return merge(int32_t{});
  }
}

/// For each limit, the position of the first value above it or, without `passes_equal`, of the
/// first that is not below it.
Buffer<int32_t> positions_after(const Vector& values, const Vector& limits,
                                std::span<const SharedValues> runs, bool passes_equal) {
  Buffer<int32_t> positions(limits.size);
  (passes_equal ? find_positions<true> : find_positions<false>)(values, limits, runs,
                                                                positions.data());
  return positions;
}

/// Keeps the positions whose values the row's limit passes or, unless `wanted`, does not pass.
template <bool PassesEqual>
void keep_passed(const Vector& values, const Vector& limits, bool wanted, int32_t* positions) {
  if (values.type.layout() == Layout::coded) {
    for (size_t row = 0; row < limits.size; ++row) {
      if (positions[row] != no_row &&
          passes<PassesEqual>(limits.text(row), values.text(positions[row])) != wanted)
        positions[row] = no_row;
    }
    return;
  }
  const auto keep = [&]<class T>(T) {
    simd::for_each(
        limits.size, [=, value = values.data<T>(), limit = limits.data<T>()](size_t row) {
          const int32_t at = positions[row];
          positions[row] =
              at | -int32_t{passes<PassesEqual>(limit[row], value[at & ~(at >> 31)]) != wanted};
        });
  };
  switch (values.type.layout()) {
    case Layout::i128: return keep(Int128{});
    case Layout::i64: return keep(int64_t{});
    default: return keep(int32_t{});
  }
}

/// One end of each row's run.
Buffer<int32_t> spread(std::span<const SharedValues> runs, size_t rows,
                       int32_t SharedValues::* end) {
  Buffer<int32_t> ends(rows);
  simd::run([=, out = ends.data()] {
    for (const SharedValues& run : runs)
      std::fill(out + run.first_row, out + run.end_row, run.*end);
  });
  return ends;
}

}  // namespace

RangeSearch::RangeSearch(wire::Operator::Range::Reader plan, const Group& group)
    : plan_(plan), group_(group), value_(plan.getValue()), limits_(plan.getLimits()) {}

Vector RangeSearch::values_of(const Batch& rows) {
  return comparable(value_.evaluate(rows, group_).at(0));
}

Spans RangeSearch::find(const Vector& values, const Batch& rows,
                        std::span<const SharedValues> runs) {
  const std::vector<Vector> limits = limits_.evaluate(rows, group_);
  Spans spans;
  for (uint32_t i = 0; i < limits.size(); ++i) {
    const bool upper = plan_.getBounds()[i].getUpper();
    Buffer<int32_t> found = positions_after(values, comparable(limits[i]), runs,
                                            upper != plan_.getBounds()[i].getStrict());
    Buffer<int32_t>& known = upper ? spans.end : spans.begin;
    for (size_t row = 0; row < known.size(); ++row)
      found[row] = upper ? std::min(found[row], known[row]) : std::max(found[row], known[row]);
    known = std::move(found);
  }
  const bool may_cross = !spans.begin.empty() && !spans.end.empty();
  if (spans.begin.empty()) spans.begin = spread(runs, rows.rows, &SharedValues::begin);
  if (spans.end.empty()) spans.end = spread(runs, rows.rows, &SharedValues::end);
  simd::for_each(may_cross ? rows.rows : 0,
                 [begin = spans.begin.data(), end = spans.end.data()](size_t row) {
                   end[row] = std::max(begin[row], end[row]);
                 });
  for (const Vector& limit : limits) {
    for (size_t row = 0; limit.valid && row < rows.rows; ++row)
      spans.end[row] = limit.is_null(row) ? spans.begin[row] : spans.end[row];
  }
  return spans;
}

void RangeSearch::drop_outside(const Vector& values, const Batch& rows,
                               std::span<int32_t> positions) {
  const std::vector<Vector> limits = limits_.evaluate(rows, group_);
  for (uint32_t i = 0; i < limits.size(); ++i) {
    const bool upper = plan_.getBounds()[i].getUpper();
    (upper != plan_.getBounds()[i].getStrict()
         ? keep_passed<true>
         : keep_passed<false>)(values, comparable(limits[i]), upper, positions.data());
    for (size_t row = 0; limits[i].valid && row < rows.rows; ++row)
      positions[row] = limits[i].is_null(row) ? no_row : positions[row];
  }
}

Buffer<int32_t> RangeSearch::nearest(const Vector& values, const Batch& rows,
                                     std::span<const SharedValues> runs) {
  if (values.size == 0) return Buffer<int32_t>(rows.rows, no_row);
  Spans spans = find(values, rows, runs);
  Buffer<int32_t> after_ties;
  if (!starts_with_upper_bound()) {
    Buffer<int32_t> least(rows.rows);
    for (const SharedValues& run : runs) {
      for (int32_t row = run.first_row; row < run.end_row; ++row)
        least[row] = std::max(0, std::min(spans.begin[row], run.end - 1));
    }
    after_ties = positions_after(values, take(values, least), runs, true);
  }
  simd::for_each(rows.rows,
                 [begin = spans.begin.data(), end = spans.end.data(),
                  after = after_ties.empty() ? spans.end.data() : after_ties.data()](size_t row) {
                   const int32_t last = after[row] - 1;
                   begin[row] = begin[row] < end[row] ? last : no_row;
                 });
  return std::move(spans.begin);
}

}  // namespace weft
