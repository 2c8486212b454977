#include "dataflow/exec/merging_scan.hpp"

#include <algorithm>
#include <ranges>

#include "codecs/gather.hpp"
#include "codecs/simd.hpp"
#include "dataflow/exec/segment_reader.hpp"
#include "dataflow/exec/sort_order.hpp"

namespace weft {
namespace {

/// If so many stretches are on average shorter than this, sorting is cheaper than looking for more.
constexpr size_t trial_stretches = 64;
constexpr size_t least_stretch_rows = 8;

/// What is left of one segment.
struct Run : SegmentRows {
  size_t next = 0;

  size_t left() const { return rows.rows - next; }
};

/// A row of a run. Of those with equal keys, the one in the earlier run comes first.
struct Place {
  const Run* run;
  size_t row;

  bool operator<(const Place& other) const {
    for (size_t k = 0; k < run->keys.size(); ++k) {
      const auto order = compare_values(run->keys[k], row, other.run->keys[k], other.row);
      if (std::is_neq(order)) return std::is_lt(order);
    }
    return run < other.run;
  }
};

Place head_of(const Run* run) { return {run, run->next}; }

/// About how many rows from `first` have its value, from 1 to `most`. It reads straight ahead,
/// which is faster than a search in memory that is not yet in the cache.
size_t count_alike(const Vector& sorted, size_t first, size_t most) {
  if (sorted.constant) return most;
  return visit_values(sorted.type.layout(), [&]<class T>(T) {
    const T* values = sorted.data<T>() + first;
    size_t last = 0;
    for (const size_t step : {16, 1}) {
      while (last + step < most && values[last + step] == values[0]) last += step;
    }
    return last + 1;
  });
}

/// How many of a run's next rows come before `bound`, up to `most`. The search starts at `guess`,
/// which is from 1 to that.
size_t count_before(const Run& run, Place bound, size_t most, size_t guess) {
  const auto is_before = [&](size_t offset) { return Place{&run, run.next + offset} < bound; };
  size_t first = 0;
  size_t end = guess - 1;
  for (size_t step = 1; end < most && is_before(end); step *= 8) {
    first = end + 1;
    end += step;
  }
  const auto offsets = std::views::iota(first, std::min(end, most));
  return first + (std::ranges::partition_point(offsets, is_before) - offsets.begin());
}

/// Neighbouring rows of one run. Segments mostly take turns in these, such as one for each stock.
struct Stretch {
  const Run* run;
  size_t first;
  size_t count;
};

void translate(RowList codes, const int32_t* translation, int32_t* out) {
  // A stretch often has one value of the sort key, and to fill is faster than to gather.
  const int32_t* in = codes.data();
  const int32_t first = in[0];
  if (first == codes.back() &&
      !simd::any(codes.size(), [=, common = translation[first]](size_t row) {
        out[row] = common;
        return in[row] != first;
      }))
    return;
  for (size_t row = 0; row < codes.size(); ++row) out[row] = translation[in[row]];
}

/// One column of the stretches, end to end.
Vector column_of(std::span<const Stretch> stretches, size_t column, size_t rows) {
  const auto is_plain = [&](const Stretch& stretch) {
    const Vector& own = stretch.run->rows.columns[column];
    return !own.constant && !own.valid && (!own.dictionary || stretch.run->translations[column]);
  };
  if (stretches.size() == 1 || !std::ranges::all_of(stretches, is_plain)) {
    std::vector<Vector> parts;
    parts.reserve(stretches.size());
    for (const auto& [run, first, count] : stretches)
      parts.push_back(run->slice(column, first, count));
    return concatenate(parts);
  }
  const Type type = stretches[0].run->rows.columns[column].type;
  const size_t width = type.width_bytes();
  const auto values = allocate_array<uint8_t>(rows * width);
  uint8_t* out = values.get();
  for (const auto& [run, first, count] : stretches) {
    const uint8_t* in = run->rows.columns[column].data<uint8_t>() + first * width;
    if (const Vector* translation = run->translations[column]) {
      translate({reinterpret_cast<const int32_t*>(in), count}, translation->data<int32_t>(),
                reinterpret_cast<int32_t*>(out));
    } else {
      std::memcpy(out, in, count * width);
    }
    out += count * width;
  }
  const Vector* translation = stretches[0].run->translations[column];
  return {type, false, rows, values, nullptr, translation ? translation->dictionary : nullptr};
}

class MergingScan final : public Operator {
 public:
  explicit MergingScan(Blueprint& blueprint)
      : Operator(blueprint), reader_(blueprint.plan.getScan()), input_(blueprint.input) {}

  std::optional<Batch> next() override {
    if (!sorted_.done()) return sorted_.next();
    if (queue_.empty() && !open_partition()) return std::nullopt;
    if (queue_.empty()) return Batch{};
    if (std::exchange(is_finely_mixed_, false)) {
      sorted_ = Slicer(sorted_window());
      return sorted_.next();
    }
    std::vector<Stretch> stretches;
    Batch batch;
    while (batch.rows < batch_rows && !queue_.empty() && !is_finely_mixed_) {
      batch.rows += stretches.emplace_back(next_stretch(batch_rows - batch.rows)).count;
      is_finely_mixed_ = !queue_.empty() && stretches.size() >= trial_stretches &&
                         batch.rows < least_stretch_rows * stretches.size();
    }
    for (size_t column = 0; column < types().size(); ++column)
      batch.columns.push_back(column_of(stretches, column, batch.rows));
    return batch;
  }

 private:
  bool open_partition() {
    const std::span<const Source> left = std::span(group_.sources.at(input_)).subspan(next_source_);
    if (left.empty()) return false;
    const auto end = std::ranges::find_if(left, [&](const Source& source) {
      return source.place.getOrdinal() != left.front().place.getOrdinal();
    });
    runs_.clear();
    for (SegmentRows& rows : reader_.read_together(*group_.segments, {left.begin(), end}, 0))
      runs_.push_back({std::move(rows)});
    next_source_ += runs_.size();
    queue_runs();
    return true;
  }

  void queue_runs() {
    queue_.clear();
    for (Run& run : runs_) enqueue(run);
  }

  void enqueue(Run& run) {
    if (run.left() != 0)
      queue_.insert(std::ranges::upper_bound(queue_, head_of(&run), std::less{}, head_of), &run);
  }

  Stretch next_stretch(size_t most) {
    Run& run = *queue_.front();
    queue_.erase(queue_.begin());
    size_t count = std::min(most, run.left());
    if (!queue_.empty()) {
      count = count_before(run, head_of(queue_.front()), count,
                           count_alike(run.keys[0], run.next, count));
    }
    run.next += count;
    enqueue(run);
    return {&run, run.next - count, count};
  }

  /// A batch of one run, with the rows of the others that come before its last.
  Batch sorted_window() {
    const auto batch_end = [](const Run* run) {
      return Place{run, run->next + std::min(run->left(), batch_rows) - 1};
    };
    const Place bound = batch_end(std::ranges::min(queue_, std::less{}, batch_end));
    Collector rows;
    Collector keys;
    for (Run& run : runs_) {
      const size_t count =
          &run == bound.run ? bound.row + 1 - run.next : count_before(run, bound, run.left(), 1);
      if (count == 0) continue;
      keys.add(Batch{run.keys, run.rows.rows}.slice(run.next, count));
      rows.add(run.slice(run.next, count));
      run.next += count;
    }
    queue_runs();
    const Batch window = rows.take(types());
    std::vector<SortKey> order_by;
    Batch key_rows = keys.take({});
    for (Vector& column : key_rows.columns) order_by.push_back({std::move(column)});
    const auto order = sort_order(order_by, window.rows, group_.cancellation);
    return order ? take(window, *order) : window;
  }

  void clear() override {
    queue_.clear();
    runs_.clear();
    sorted_ = {};
    is_finely_mixed_ = false;
    next_source_ = 0;
  }

  SegmentReader reader_;
  size_t input_;
  size_t next_source_ = 0;
  std::vector<Run> runs_;    ///< In load order.
  std::vector<Run*> queue_;  ///< Those with rows left, in the order of their next.
  bool is_finely_mixed_ = false;
  Slicer sorted_;
};

}  // namespace

OperatorPtr make_merging_scan(Blueprint& blueprint) {
  return std::make_unique<MergingScan>(blueprint);
}

}  // namespace weft
