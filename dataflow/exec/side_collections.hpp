#pragma once

#include <deque>

#include "codecs/arrow_c_data.hpp"
#include "dataflow/exec/operator.hpp"
#include "dataflow/exec/sink.hpp"

namespace weft {

/// The IMDCs that one instance of a plugin function makes as it runs. Each is appendable, then
/// finalised, and only then readable, by this instance. Each method throws `ErrorKind::data` if it
/// is misused.
class SideCollections {
 public:
  /// Returns its handle.
  int32_t create(std::string name, Schema schema, size_t memory_bytes);
  const Schema& schema_of(int32_t handle) { return at(handle).schema; }
  void append(int32_t handle, Batch rows);
  /// The rows stay valid for as long as this lives.
  const WeftRows* finalise(int32_t handle);
  /// One of this instance's, or one that the session has.
  void remove(const std::string& name);

  /// Finalises those that are left, and passes everything on to be published with the statement.
  void hand_to(TaskOutput& output);

 private:
  struct Collection {
    std::string name;
    Schema schema;
    size_t memory_bytes;
    Collector appended;
    Batch rows;
    std::unique_ptr<ExportedRows> exported;
    WeftRows view{};
    bool removed = false;
  };

  Collection& at(int32_t handle);

  std::deque<Collection> collections_;
  std::vector<std::string> removed_;
};

}  // namespace weft
