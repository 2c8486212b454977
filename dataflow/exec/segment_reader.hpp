#pragma once

#include "dataflow/exec/group.hpp"
#include "dataflow/storage/common_dictionaries.hpp"

namespace weft {

/// The rows of a segment that was read together with others.
struct SegmentRows {
  /// Text is given over the dictionary that the segments have in common, if there is one.
  Vector slice(size_t column, size_t first, size_t count) const;
  Batch slice(size_t first, size_t count) const;

  Batch rows;
  /// For each column: the entries of its dictionary as text over the common one, or null.
  std::vector<const Vector*> translations;
  std::vector<Vector> keys;  ///< What the scan merges by.
};

/// Reads the sources of a scan.
class SegmentReader {
 public:
  explicit SegmentReader(wire::Operator::Scan::Reader plan);

  /// Its columns, and then any that it merges by.
  Batch read(SegmentCache& segments, wire::Task::Source::Reader source) const;
  /// A column of text gets a common dictionary if its own have `least_entries` together, and their
  /// strings are used often enough to pay for it. The result is valid until the next call.
  std::vector<SegmentRows> read_together(SegmentCache& segments, std::span<const Source> sources,
                                         size_t least_entries);

 private:
  /// The first, and how many.
  std::pair<size_t, size_t> rows_wanted(SegmentCache& segments,
                                        wire::Task::Source::Reader source) const;

  std::string_view table_;
  std::vector<uint32_t> columns_;
  size_t width_;  ///< Without the columns to merge by.
  std::vector<Vector> fills_;
  /// Held between groups, since the parts of a split group read the same segments.
  std::vector<CommonDictionaries::Translations> translations_;
};

}  // namespace weft
