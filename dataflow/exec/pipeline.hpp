#pragma once

#include "codecs/message.hpp"
#include "dataflow/exec/operator.hpp"

namespace weft {

/// The operators of one stage, made once and run on many groups, of one task or of several.
class Pipeline {
 public:
  explicit Pipeline(const Bytes& stage);
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;

  wire::Stage::Reader plan() const { return *stage_; }
  size_t input_count() const { return input_count_; }
  /// A guess at the memory that it takes to run the largest group of a task.
  size_t wanted_bytes(wire::Task::Reader task) const;
  /// Set it before the root is pulled.
  Group& group() { return group_; }
  Operator& root() { return *root_; }

 private:
  Message<wire::Stage> stage_;
  Group group_;
  FoldSides fold_sides_;
  size_t input_count_ = 0;
  size_t held_row_bytes_ = 0;
  OperatorPtr root_;
};

}  // namespace weft
