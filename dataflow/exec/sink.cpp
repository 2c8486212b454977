#include "dataflow/exec/sink.hpp"

#include "codecs/batch_bytes.hpp"
#include "codecs/wire_types.hpp"
#include "dataflow/exec/export_sink.hpp"
#include "dataflow/exec/operator.hpp"

namespace weft {
namespace {

constexpr size_t piece_bytes = size_t{1} << 20;

/// Keeps the rows in their order, in one bucket or in that of their group.
class KeepSink final : public Sink {
 public:
  explicit KeepSink(const SinkBlueprint& blueprint)
      : with_(blueprint), piece_per_group_(blueprint.plan.getKeep().getPiecePerGroup()) {}

  void push(Batch rows) override {
    held_.add(std::move(rows));
    if (!piece_per_group_ && held_.byte_count() >= piece_bytes) flush();
  }
  void end_group() override {
    if (piece_per_group_ || (bucket_per_group_ && held_.rows() != 0)) flush();
  }
  void end_task() override {
    if (held_.rows() != 0) flush();
  }

 private:
  void flush() {
    with_.output.add_piece(bucket_per_group_ ? with_.group.key : GroupKey{},
                           held_.take(with_.types));
  }

  SinkBlueprint with_;
  bool piece_per_group_;
  bool bucket_per_group_ = with_.plan.getKeep().getBucketPerGroup();
  Collector held_;
};

}  // namespace

void TaskOutput::add_piece(GroupKey bucket, const Batch& rows) {
  unsent.push_back(encode_batch(rows));
  pieces.push_back({std::move(bucket), rows.rows, unsent.back().size});
}

void TaskOutput::add_side_collection(SideEffect effect, const Batch& rows) {
  const size_t step =
      std::max<size_t>(1, rows.rows * piece_bytes / std::max(rows.byte_count(), piece_bytes));
  for (size_t first = 0; first < rows.rows; first += step, ++effect.piece_count) {
    const Batch part = rows.slice(first, std::min(step, rows.rows - first));
    side_pieces.push_back({{}, part.rows, side_bytes.emplace_back(encode_batch(part)).size});
  }
  side_effects.push_back(std::move(effect));
}

void TaskOutput::write_report(wire::TaskReport::Builder out) const {
  const auto write_piece = [](wire::TaskReport::Piece::Builder to, const Piece& piece) {
    write_data(to.initBucket(piece.bucket.size()), piece.bucket);
    to.setRows(piece.rows);
    to.setBytes(piece.bytes);
  };
  write_list(out.initPieces(pieces.size()), pieces, write_piece);
  write_list(out.initSidePieces(side_pieces.size()), side_pieces, write_piece);
  write_list(out.initSideEffects(side_effects.size()), side_effects,
             [](wire::TaskReport::SideEffect::Builder to, const SideEffect& effect) {
               to.setName(as_text(effect.name));
               if (!effect.schema.empty())
                 write_schema(to.initColumns(effect.schema.size()), effect.schema);
               to.setMemoryBytes(effect.memory_bytes);
               to.setPieceCount(effect.piece_count);
             });
  write_data(out.initSegments(segments.size()), segments);
  out.setSpilledBytes(spilled_bytes);
  out.setUnmatchedRows(unmatched_rows);
  out.setUnmatchedLevel(unmatched_level);
  out.setUnmatchedExample(as_text(unmatched_example));
}

std::unique_ptr<Sink> make_sink(const SinkBlueprint& blueprint) {
  if (blueprint.plan.isShuffle()) return make_shuffle_sink(blueprint);
  if (blueprint.plan.isWrite()) return make_write_sink(blueprint);
  if (blueprint.plan.isExport()) return make_export_sink(blueprint);
  return std::make_unique<KeepSink>(blueprint);
}

}  // namespace weft
