#pragma once

#include <array>

#include "codecs/message.hpp"
#include "dataflow/exec/external_sort.hpp"

namespace weft {

/// Takes the rows for which a join or a GROUP BY has no room. It spills them in parts by the hash
/// of their keys, and then runs a further instance of the operator on each part in turn.
///
/// So that rows come out in the order that they would have had, those of the first input get a last
/// column with their number. An instance must pass that on as the last column of its output.
class Overflow {
 public:
  /// Where an instance stands.
  struct Level {
    unsigned depth = 0;
    bool is_numbered = false;
    /// Not if most rows of the level above came to it, since they then mostly have one key.
    bool may_overflow = true;
  };
  using Make = OperatorPtr (*)(Blueprint& blueprint, Level level);

  /// `inputs` are the column types of each. The last is the one that is held.
  /// The plan and the group must outlive it.
  Overflow(wire::Operator::Reader plan, Group& group, Level level, bool keeps_order, Make make,
           const std::vector<std::vector<Type>>& inputs);

  void add(size_t input, Batch rows, std::span<const Vector> keys);
  /// As `Operator::next`. Nothing may be added afterwards.
  std::optional<Batch> next();

 private:
  static constexpr size_t part_count = 64;

  struct Input {
    Message<wire::Operator> reader;
    Collector held;
    Buffer<int32_t> held_parts;
    std::array<std::vector<SpillFile::Place>, part_count> places;
    std::array<size_t, part_count> part_rows{};
    size_t rows = 0;
  };

  void spill(Input& input);
  OperatorPtr instance_for(size_t part);

  wire::Operator::Reader plan_;
  Group& group_;
  Level level_;
  Make make_;
  SpillFile file_;
  std::vector<Input> inputs_;
  FoldSides no_sides_;
  size_t next_part_ = 0;
  OperatorPtr instance_;
  std::optional<ExternalSort> by_number_;  ///< If the numbers are its own.
};

}  // namespace weft
