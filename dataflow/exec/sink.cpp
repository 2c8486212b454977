#include "dataflow/exec/sink.hpp"

#include "codecs/batch_bytes.hpp"
#include "dataflow/exec/operator.hpp"

namespace weft {
namespace {

constexpr size_t piece_bytes = size_t{1} << 20;

/// Keeps the rows in their order, all in one bucket.
class KeepSink final : public Sink {
 public:
  explicit KeepSink(const SinkBlueprint& blueprint)
      : with_(blueprint), piece_per_group_(blueprint.plan.getKeep().getPiecePerGroup()) {}

  void push(Batch rows) override {
    held_.add(std::move(rows));
    if (!piece_per_group_ && held_.byte_count() >= piece_bytes) flush();
  }
  void end_group() override {
    if (piece_per_group_) flush();
  }
  void end_task() override {
    if (held_.rows() != 0) flush();
  }

 private:
  void flush() { with_.output.add_piece({}, held_.take(with_.types)); }

  SinkBlueprint with_;
  bool piece_per_group_;
  Collector held_;
};

}  // namespace

void TaskOutput::add_piece(GroupKey bucket, const Batch& rows) {
  unsent.push_back(encode_batch(rows));
  pieces.push_back({std::move(bucket), rows.rows, unsent.back().size});
}

void TaskOutput::write_report(wire::TaskReport::Builder out) const {
  write_list(out.initPieces(pieces.size()), pieces,
             [](wire::TaskReport::Piece::Builder to, const Piece& piece) {
               write_data(to.initBucket(piece.bucket.size()), piece.bucket);
               to.setRows(piece.rows);
               to.setBytes(piece.bytes);
             });
  write_data(out.initSegments(segments.size()), segments);
  out.setUnmatchedRows(unmatched_rows);
  out.setUnmatchedLevel(unmatched_level);
  out.setUnmatchedExample(as_text(unmatched_example));
}

std::unique_ptr<Sink> make_sink(const SinkBlueprint& blueprint) {
  if (blueprint.plan.isShuffle()) return make_shuffle_sink(blueprint);
  if (blueprint.plan.isWrite()) return make_write_sink(blueprint);
  return std::make_unique<KeepSink>(blueprint);
}

}  // namespace weft
