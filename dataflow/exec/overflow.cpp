#include "dataflow/exec/overflow.hpp"

#include <numeric>

#include "codecs/hash.hpp"
#include "codecs/wire_types.hpp"
#include "dataflow/exec/buckets.hpp"

namespace weft {
namespace {

class PartReader final : public Operator {
 public:
  PartReader(Blueprint& blueprint, SpillFile& file, std::span<const SpillFile::Place> places)
      : Operator(blueprint), file_(file), unread_(places) {}

  std::optional<Batch> next() override {
    if (rows_.done() && !unread_.empty()) {
      rows_ = Slicer(file_.read(unread_.front()));
      unread_ = unread_.subspan(1);
    }
    return rows_.next();
  }

 private:
  SpillFile& file_;
  std::span<const SpillFile::Place> unread_;
  Slicer rows_;
};

}  // namespace

Overflow::Overflow(wire::Operator::Reader plan, Group& group, Level level, bool keeps_order,
                   Make make, const std::vector<std::vector<Type>>& inputs)
    : plan_(plan), group_(group), level_(level), make_(make), file_(group) {
  for (const std::vector<Type>& types : inputs) {
    inputs_.push_back({Message<wire::Operator>::build([&](wire::Operator::Builder out) {
      write_list(out.initTypes(types.size()), types, write_type);
    })});
  }
  if (!keeps_order || level.is_numbered) return;
  by_number_.emplace(group,
                     [](const Batch& rows) { return std::vector{SortKey{rows.columns.back()}}; });
}

void Overflow::add(size_t input, Batch rows, std::span<const Vector> keys) {
  Input& to = inputs_[input];
  // Each level, and the shuffle before them all, must divide the keys in a way of its own.
  Buffer<uint64_t> hashes(rows.rows, level_.depth + 1);
  for (const Vector& key : keys) {
    const Vector own = hash_keys(key).flat();
    for (size_t row = 0; row < rows.rows; ++row)
      hashes[row] = hash_word(hashes[row] + own.data<uint64_t>()[row]);
  }
  for (const uint64_t hash : hashes)
    to.held_parts.push_back(static_cast<int32_t>(hash % part_count));
  if (input == 0 && by_number_) {
    auto [numbers, out] = make_vector<int64_t>(types::int64, rows.rows);
    std::iota(out, out + rows.rows, static_cast<int64_t>(to.rows));
    rows.columns.push_back(std::move(numbers));
  }
  to.rows += rows.rows;
  to.held.add(std::move(rows));
  if (to.held.rows() >= part_count * batch_rows || to.held.byte_count() > holding_bytes(group_) / 4)
    spill(to);
}

void Overflow::spill(Input& input) {
  const Batch rows = input.held.take({});
  const Buckets by_part(std::exchange(input.held_parts, {}), part_count);
  for (size_t part = 0; part < part_count; ++part) {
    const RowList members = by_part[static_cast<ptrdiff_t>(part)];
    if (!members.empty()) input.places[part].push_back(file_.write(take(rows, members)));
    input.part_rows[part] += members.size();
  }
}

OperatorPtr Overflow::instance_for(size_t part) {
  Blueprint instance{plan_, {}, group_, no_sides_, 0};
  for (Input& input : inputs_) {
    if (input.held.rows() != 0) spill(input);
    Blueprint reader{*input.reader, {}, group_, no_sides_, 0};
    instance.children.push_back(std::make_unique<PartReader>(reader, file_, input.places[part]));
  }
  return make_(instance,
               {.depth = level_.depth + 1,
                .is_numbered = level_.is_numbered || by_number_,
                .may_overflow = inputs_.back().part_rows[part] < inputs_.back().rows / 2});
}

std::optional<Batch> Overflow::next() {
  if (!instance_ && next_part_ < part_count) instance_ = instance_for(next_part_++);
  if (!instance_) {
    std::optional<Batch> rows = by_number_ ? by_number_->next() : std::nullopt;
    if (rows) rows->columns.pop_back();
    return rows;
  }
  std::optional<Batch> rows = instance_->next();
  if (!rows) instance_.reset();
  if (!rows || rows->rows == 0) return Batch{};
  if (!by_number_) return rows;
  by_number_->add(std::move(*rows));
  return Batch{};
}

}  // namespace weft
