#include <fmt/format.h>

#include "codecs/message.hpp"
#include "dataflow/exec/external_sort.hpp"
#include "dataflow/exec/sink.hpp"
#include "dataflow/storage/segment_cache.hpp"
#include "dataflow/storage/segment_writer.hpp"

namespace weft {
namespace {

/// A sorted segment is larger, so that a partition mostly has one dictionary.
constexpr size_t sorted_segment_bytes = size_t{256} << 20;
constexpr size_t unsorted_segment_bytes = size_t{32} << 20;

/// Writes each group as sorted segments, all of a task's into one file.
class WriteSink final : public Sink {
 public:
  explicit WriteSink(const SinkBlueprint& blueprint)
      : with_(blueprint),
        plan_(blueprint.plan.getWrite()),
        column_ids_(read_numbers(plan_.getColumns())),
        sorted_by_(read_numbers(plan_.getSortedBy())) {}

  void push(Batch rows) override {
    if (sorted_by_.empty()) {
      held_.add(std::move(rows));
      if (held_.byte_count() >= segment_bytes(unsorted_segment_bytes)) flush();
      return;
    }
    if (!sort_) {
      sort_.emplace(with_.group, [this](const Batch& all) {
        return read_list(plan_.getSortedBy(),
                         [&](uint32_t key) { return SortKey{all.columns.at(key)}; });
      });
    }
    sort_->add(std::move(rows));
  }
  void end_group() override {
    if (plan_.getPartitioned()) end_partition();
  }
  void end_task() override {
    end_partition();
    if (writer_) writer_->finish();
  }

 private:
  void end_partition() {
    if (sort_) {
      const size_t segments = sort_->byte_count() / segment_bytes(sorted_segment_bytes) + 1;
      const size_t rows_in_each = sort_->rows() / segments + 1;
      while (std::optional<Batch> rows = sort_->next(rows_in_each)) {
        held_.add(std::move(*rows));
        if (held_.rows() >= rows_in_each) flush();
      }
      sort_.reset();
    }
    flush();
  }

  size_t segment_bytes(size_t wanted) const {
    // What replaces a segment is one segment, so that it can take its place.
    if (plan_.getRewrites() && with_.group.key.back() != null_key) return SIZE_MAX;
    return std::min(wanted, holding_bytes(with_.group));
  }

  void flush() {
    if (held_.rows() == 0) return;
    const Batch rows = held_.take(with_.types);
    if (!writer_) {
      writer_.emplace(with_.group.segments->store(),
                      fmt::format("{}/{}-{}.segments", view(plan_.getFolder()),
                                  with_.task.getTask(), with_.task.getAttempt()),
                      plan_.getCompresses());
    }
    for (const Batch& part : writer_->cut(rows)) {
      with_.output.segments.push_back(writer_->append(
          part, column_ids_, plan_.getPartitioned() ? with_.group.key : GroupKey{}, sorted_by_,
          plan_.getLeadingColumn() < 0 ? nullptr : &part.columns.at(plan_.getLeadingColumn())));
    }
  }

  SinkBlueprint with_;
  wire::Stage::Write::Reader plan_;
  std::vector<uint32_t> column_ids_;
  std::vector<uint32_t> sorted_by_;
  std::optional<ExternalSort> sort_;
  Collector held_;
  std::optional<SegmentWriter> writer_;
};

}  // namespace

std::unique_ptr<Sink> make_write_sink(const SinkBlueprint& blueprint) {
  return std::make_unique<WriteSink>(blueprint);
}

}  // namespace weft
