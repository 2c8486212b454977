#include <algorithm>

#include "codecs/batch_bytes.hpp"
#include "codecs/errors.hpp"
#include "dataflow/exec/merging_scan.hpp"
#include "dataflow/exec/piece_inbox.hpp"
#include "dataflow/exec/segment_reader.hpp"

namespace weft {
namespace {

/// Reads the sources of one input in order.
class SourceReader : public Operator {
 public:
  explicit SourceReader(Blueprint& blueprint) : Operator(blueprint), input_(blueprint.input) {}

  std::optional<Batch> next() final {
    if (!rows_.done()) return rows_.next();
    // Small sources are joined, so that the operators above pay for few batches.
    const std::span<const Source> sources = group_.sources.at(input_);
    Collector small;
    while (next_source_ < sources.size() && small.rows() < batch_rows / 2) {
      if (small.rows() != 0 && rows_of(sources[next_source_]) >= batch_rows / 8) break;
      std::optional<Batch> rows = load(sources, next_source_);
      if (!rows) return small.rows() != 0 ? small.take(types()) : Batch{};
      ++next_source_;
      check_types(*rows);
      small.add(std::move(*rows));
    }
    rows_ = Slicer(small.take(types()));
    if (rows_.done() && next_source_ < sources.size()) return Batch{};  // Slices may be empty.
    return rows_.next();
  }

 private:
  /// Nothing if the source has not arrived yet. They are asked for in order.
  virtual std::optional<Batch> load(std::span<const Source> sources, size_t index) = 0;

  static size_t rows_of(const Source& source) {
    return source.place.isPiece() ? source.place.getPiece().getRows()
                                  : source.place.getSegment().getRows();
  }

  void check_types(const Batch& rows) const {
    if (!std::ranges::equal(rows.columns, types(), {}, &Vector::type)) {
      throw Error(ErrorKind::damaged,
                  "a source does not have the column types that the plan expects");
    }
  }

  void clear() final {
    rows_ = {};
    next_source_ = 0;
  }

  size_t input_;
  size_t next_source_ = 0;
  Slicer rows_;
};

class Scan final : public SourceReader {
 public:
  explicit Scan(Blueprint& blueprint)
      : SourceReader(blueprint), reader_(blueprint.plan.getScan()) {}

 private:
  std::optional<Batch> load(std::span<const Source> sources, size_t index) override {
    if (!sources[0].place.getSlice().isKeys())
      return reader_.read(*group_.segments, sources[index].place);
    // Or else each part of the group would match the strings of all the segments again.
    if (index == 0) slices_ = reader_.read_together(*group_.segments, sources, batch_rows);
    const SegmentRows slice = std::move(slices_[index]);
    return slice.slice(0, slice.rows.rows);
  }

  SegmentReader reader_;
  std::vector<SegmentRows> slices_;
};

class Receive final : public SourceReader {
 public:
  explicit Receive(Blueprint& blueprint)
      : SourceReader(blueprint), columns_(read_numbers(blueprint.plan.getReceive())) {}

 private:
  std::optional<Batch> load(std::span<const Source> sources, size_t index) override {
    const std::optional<Batch> rows = group_.pieces->take(sources[index]);
    return rows ? std::optional(rows->pick(columns_)) : std::nullopt;
  }

  std::vector<uint32_t> columns_;
};

class Values final : public Operator {
 public:
  explicit Values(Blueprint& blueprint)
      : Operator(blueprint),
        all_(decode_batch(copy_bytes(blueprint.plan.getValues()))),
        rows_(all_) {}

  std::optional<Batch> next() override { return rows_.next(); }

 private:
  void clear() override { rows_ = Slicer(all_); }

  Batch all_;
  Slicer rows_;
};

}  // namespace

OperatorPtr make_scan(Blueprint& blueprint) {
  if (blueprint.plan.getScan().hasMergeBy()) return make_merging_scan(blueprint);
  return std::make_unique<Scan>(blueprint);
}

OperatorPtr make_receive(Blueprint& blueprint) { return std::make_unique<Receive>(blueprint); }
OperatorPtr make_values(Blueprint& blueprint) { return std::make_unique<Values>(blueprint); }

}  // namespace weft
