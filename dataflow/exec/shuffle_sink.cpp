#include <algorithm>

#include "codecs/errors.hpp"
#include "codecs/format_value.hpp"
#include "codecs/limits.hpp"
#include "codecs/row_texts.hpp"
#include "dataflow/exec/buckets.hpp"
#include "dataflow/exec/evaluator.hpp"
#include "dataflow/exec/key_table.hpp"
#include "dataflow/exec/operator.hpp"
#include "dataflow/exec/sink.hpp"
#include "dataflow/exec/spill_file.hpp"
#include "dataflow/storage/scheme.hpp"

namespace weft {
namespace {

/// A chunk is routed at once. It stays in the cache, unless its buckets would then get crumbs.
constexpr size_t least_chunk_bytes = size_t{2} << 20;
constexpr size_t most_chunk_bytes = size_t{32} << 20;
constexpr size_t wanted_piece_bytes = size_t{64} << 10;

/// Routes rows by key: one piece for each bucket in each chunk.
class ShuffleSink final : public Sink {
 public:
  explicit ShuffleSink(const SinkBlueprint& blueprint)
      : with_(blueprint),
        plan_(blueprint.plan.getShuffle()),
        keys_(plan_.getKeys()),
        scheme_(read_scheme(plan_.getScheme())),
        keep_(read_numbers(plan_.getKeep())) {}

  void push(Batch rows) override {
    const std::vector<Vector> keys = keys_.evaluate(rows, with_.group);
    std::vector<Vector> places;
    places.reserve(scheme_.size());
    for (size_t level = 0; level < scheme_.size(); ++level)
      places.push_back(scheme_[level].place(keys.at(level)));
    ids_.resize(ids_.size() + rows.rows);
    for (const int32_t row : buckets_.insert(places, rows.rows, &ids_[ids_.size() - rows.rows]))
      add_bucket(keys, places, row);
    held_bytes_ += held_.emplace_back(rows.pick(keep_)).byte_count();
    const size_t most_bytes = std::min(most_chunk_bytes, holding_bytes(with_.group) / 2);
    if (held_bytes_ >=
        std::max(least_chunk_bytes, std::min(names_.size() * wanted_piece_bytes, most_bytes)))
      flush();
  }

  void end_task() override { flush(); }

 private:
  void add_bucket(const std::vector<Vector>& keys, const std::vector<Vector>& places, size_t row) {
    if (names_.size() > limits::groups) {
      throw error(ErrorKind::resources, "the rows pass the limit of {} partitions or groups",
                  limits::groups)
          .with_remedy("partition by HASH or RANGE instead");
    }
    GroupKey& name = names_.emplace_back();
    for (size_t level = 0; level < scheme_.size(); ++level) {
      name.push_back(scheme_[level].key_of(places[level], row));
      if (name.back() != unmatched_key || !with_.output.unmatched_example.empty()) continue;
      with_.output.unmatched_level = level;
      with_.output.unmatched_example = value_literal(keys[level], row);
    }
  }

  void flush() {
    if (ids_.empty()) return;
    for (size_t column = 0; column < keep_.size(); ++column) append_dictionaries(held_, column);
    const Batch rows = concatenate(std::exchange(held_, {}));
    held_bytes_ = 0;
    const Buckets by_bucket(ids_, names_.size());
    for (size_t id = 0; id < names_.size(); ++id) {
      const RowList members = by_bucket[id];
      if (members.empty()) continue;
      if (plan_.getUnmatched() == wire::Unmatched::GROUP ||
          std::ranges::find(names_[id], unmatched_key) == names_[id].end()) {
        with_.output.add_piece(names_[id],
                               members.size() == rows.rows ? rows : take(rows, members));
      } else if (plan_.getUnmatched() == wire::Unmatched::FAIL) {
        with_.output.unmatched_rows += members.size();
      }
    }
    ids_.clear();
  }

  SinkBlueprint with_;
  wire::Stage::Shuffle::Reader plan_;
  Evaluator keys_;
  Scheme scheme_;
  std::vector<uint32_t> keep_;
  KeyTable buckets_;
  std::vector<GroupKey> names_;  ///< Of each bucket.
  std::vector<Batch> held_;
  size_t held_bytes_ = 0;
  Buffer<int32_t> ids_;  ///< The bucket of each held row.
};

}  // namespace

std::unique_ptr<Sink> make_shuffle_sink(const SinkBlueprint& blueprint) {
  return std::make_unique<ShuffleSink>(blueprint);
}

}  // namespace weft
