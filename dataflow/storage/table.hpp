#pragma once

#include <string>
#include <vector>

#include "codecs/schemas/plan.capnp.h"
#include "dataflow/storage/scheme.hpp"

namespace weft {

inline constexpr std::string_view default_database = "main";

struct Database {
  std::string name;
  Scheme scheme;

  static Database decode(const Bytes& record);
  Bytes encode() const;
};

struct View {
  std::string database;
  std::string name;
  std::string query;
  std::vector<std::string> columns;  ///< New names for the first of the query's.

  static View decode(const Bytes& record);
  Bytes encode() const;

  std::string full_name() const { return database + '.' + name; }
};

/// The ids of two INT columns that a scan makes up: the ordinal of a row's segment among its
/// table's, and the row's number in that segment.
inline constexpr uint32_t ordinal_column_id = UINT32_MAX;
inline constexpr uint32_t row_column_id = UINT32_MAX - 1;

struct Table {
  int64_t id = 0;  ///< Never used again after a DROP. Negative until its CREATE is committed.
  std::string database;
  std::string name;
  Schema columns;
  std::vector<uint32_t> column_ids;  ///< What segments call the columns.
  Scheme scheme;                     ///< Empty if the table is one piece.
  std::vector<uint32_t> partitioned_by;
  std::vector<uint32_t> sorted_by;
  /// For each column that was added later, the one value that it has in older segments and in rows
  /// that leave it out. For the others, no value.
  std::vector<Vector> fills;
  bool compressed = false;

  static Table decode(int64_t id, const Bytes& record);
  Bytes encode() const;

  void add_column(Field column, uint32_t column_id, Vector fill = {});
  /// The first level at which the two tables' keys are of different families, if there is one.
  std::optional<size_t> level_unlike(const Table& other) const;
  /// The first sort column that is not constant in a partition. Each segment ascends in it.
  std::optional<uint32_t> leading_column() const;
  /// Says how a write stores the rows, in `folder`.
  void describe_write(wire::Stage::Write::Builder out, const std::string& folder) const;
  std::string full_name() const { return database + '.' + name; }
};

/// Sorted, immutable rows of one partition, as the catalog lists them.
struct Segment {
  explicit Segment(const Bytes& bytes)
      : record(bytes), partition(read_strings(record->getPartition())) {}

  size_t rows() const { return record->getPlace().getRows(); }
  std::string_view file() const { return view(record->getPlace().getFile()); }
  /// Tells it from every other segment.
  std::pair<std::string, uint64_t> place() const {
    return {std::string(file()), record->getPlace().getOffset()};
  }
  /// Whether it is known that no row of `next` sorts before any of its own.
  bool is_continued_by(const Segment& next) const;

  Message<wire::Segment> record;
  GroupKey partition;
};

/// A change to a table's list of segments.
struct SegmentEdit {
  struct Swap {
    Segment old;
    /// Of the same partition, where it takes the place of `old` in the order of loading.
    std::optional<Segment> fresh;
  };

  std::vector<Swap> swapped;
  std::vector<Segment> added;
};

}  // namespace weft
