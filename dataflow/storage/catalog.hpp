#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>

#include "dataflow/storage/sqlite.hpp"
#include "dataflow/storage/table.hpp"

namespace weft {

/// A table's segments, in order of partition and then of loading.
using Segments = std::shared_ptr<const std::vector<Segment>>;

/// Says that another session or process has changed `table` in a way that this change cannot
/// follow.
Error conflict(const Table& table, std::string_view what);

/// The list of a data folder's databases, tables and segments, for one thread at a time. Every
/// record is checksummed, because SQLite does not notice a changed byte. Calls inside a transaction
/// see one state; the calls that change something must be inside one that writes.
class Catalog {
 public:
  static void create(const std::filesystem::path& file);
  /// Throws if the file is not a catalog, or is of a later format.
  Catalog(const std::filesystem::path& file, bool durable);

  Sqlite::Transaction read() const { return {sqlite_, false}; }
  /// A catalog of format 1 is first brought up to date.
  Sqlite::Transaction write() const;

  std::vector<Database> databases() const;
  std::optional<Database> database(std::string_view name) const;
  std::vector<Table> tables(std::string_view database) const;
  std::optional<Table> table(std::string_view database, std::string_view name) const;
  std::vector<View> views() const;
  std::optional<View> view(std::string_view database, std::string_view name) const;
  Segments segments(const Table& table);
  /// Gives a partition's segments to `visit`, the latest first, for as long as it returns true.
  /// Only for a table that has been edited.
  void for_latest_segments(const Table& table, const GroupKey& partition,
                           const std::function<bool(Segment)>& visit) const;

  void add_database(const Database& database) const;
  /// Returns its id.
  int64_t add_table(const Table& table) const;
  void alter_table(const Table& table) const;
  /// Replaces any of its name.
  void put_view(const View& view) const;
  void remove_view(const View& view) const;
  /// Its cost does not depend on the table's other segments. Throws if the table, or a segment that
  /// it swaps, is gone.
  void edit(const Table& table, const SegmentEdit& edit);
  void remove_table(const Table& table);
  void remove_database(std::string_view name) const;

  /// Calls `visit(folded name, checksum, read)` for each persistent IMDC. `read()` gives its
  /// record.
  void for_each_imdc(const std::function<void(const std::string&, uint64_t,
                                              const std::function<Bytes()>&)>& visit) const;
  /// `writes` are all those that hold its segments. The others that it had are dropped.
  void put_imdc(std::string_view name, const Bytes& record,
                const std::set<std::string>& writes) const;
  void remove_imdc(std::string_view name) const;

  /// What a server keeps of its streams.
  std::optional<Bytes> stream_record(std::string_view name) const;
  void put_stream_record(std::string_view name, const Bytes& record) const;

  bool has_write(std::string_view name) const;
  /// Whether it was committed, even if it has been dropped since.
  bool knows_write(std::string_view name) const;
  /// The writes with no segment left, whose files may still be there; and as "write/file", such
  /// files of other writes.
  std::vector<std::string> dropped_writes() const;
  void forget_dropped_write(std::string_view name) const;

 private:
  struct Digest {
    int64_t count = 0;
    uint64_t sum = 0;

    bool operator==(const Digest&) const = default;
  };

  int64_t version() const;

  // catalog_segments.cpp
  void upgrade_segments() const;
  Digest digest_of(const Table& table) const;
  void put_digest(int64_t table_id, Digest digest) const;
  void check_partition_count(const Table& table, std::span<const Segment> added);
  void drop_unused(const std::set<std::string_view>& files) const;

  Bytes verified(const Sqlite::Rows& row) const;

  Sqlite sqlite_;
  std::map<int64_t, std::pair<Digest, Segments>> cached_;
};

}  // namespace weft
