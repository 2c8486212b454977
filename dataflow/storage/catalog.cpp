#include "dataflow/storage/catalog.hpp"

#include <algorithm>

#include "codecs/errors.hpp"
#include "codecs/hash.hpp"
#include "codecs/names.hpp"

namespace weft {
namespace {

constexpr int64_t application_id = 0x57656674;  // "Weft"

/// A folder gets this version with its first compressed table, so that until then older builds can
/// open it.
constexpr int64_t version_with_compression = 3;

constexpr auto definitions = std::to_array<std::string_view>({
    "CREATE TABLE databases (name TEXT PRIMARY KEY, record BLOB, checksum INT) STRICT",
    "CREATE TABLE tables (id INTEGER PRIMARY KEY AUTOINCREMENT, database TEXT, name TEXT,"
    " record BLOB, checksum INT, segment_count INT, segment_digest INT, UNIQUE (database, name)) "
    "STRICT",
    "CREATE TABLE segments (id INTEGER PRIMARY KEY, table_id INT, record BLOB, checksum INT,"
    " partition_hash INT, file TEXT, start INT) STRICT",
    "CREATE INDEX segments_of_table ON segments (table_id)",
    "CREATE TABLE imdcs (name TEXT PRIMARY KEY, checksum INT, record BLOB) STRICT",
    "CREATE TABLE writes (name TEXT PRIMARY KEY, table_id INT, imdc TEXT) STRICT",
    "CREATE TABLE dropped_writes (name TEXT PRIMARY KEY) STRICT",
});

constexpr auto columns_of_format_2 = std::to_array<std::string_view>(
    {"checksum INT", "partition_hash INT", "file TEXT", "start INT"});
constexpr auto definitions_of_format_2 = std::to_array<std::string_view>({
    "CREATE INDEX segments_of_partition ON segments (table_id, partition_hash)",
    "CREATE INDEX segments_of_file ON segments (file, start)",
    "CREATE TABLE views (database TEXT, name TEXT, record BLOB, checksum INT,"
    " PRIMARY KEY (database, name)) STRICT",
    "PRAGMA user_version = 2",
});

int64_t checksum_of(const Bytes& record) { return static_cast<int64_t>(hash_bytes(record.span())); }

int64_t single_integer(Sqlite::Rows rows) { return rows.next() ? rows.integer(0) : 0; }

void insert_database(const Sqlite& sqlite, const Database& database) {
  const Bytes record = database.encode();
  sqlite.run("INSERT INTO databases VALUES (?, ?, ?)", fold_case(database.name), record,
             checksum_of(record));
}

}  // namespace

Error conflict(const Table& table, std::string_view what) {
  return error(ErrorKind::unavailable, "a conflict over {}: another session {} meanwhile",
               table.full_name(), what)
      .with_remedy("nothing was changed; run the statement, or the whole transaction, again");
}

void Catalog::create(const std::filesystem::path& file) {
  const Sqlite sqlite(file, true);
  sqlite.run("PRAGMA synchronous = OFF");  // The caller syncs the file before it is put in place.
  const Sqlite::Transaction transaction(sqlite, true);
  for (const std::string_view definition : definitions) sqlite.run(definition);
  sqlite.run(fmt::format("PRAGMA application_id = {}", application_id));
  for (const std::string_view definition : definitions_of_format_2) sqlite.run(definition);
  insert_database(sqlite, {std::string(default_database)});
  transaction.commit();
  sqlite.run("PRAGMA journal_mode = WAL");
}

Catalog::Catalog(const std::filesystem::path& file, bool durable) : sqlite_(file, false) {
  if (single_integer(sqlite_.query("PRAGMA application_id")) != application_id) {
    throw sqlite_.damage("it is empty, or is not Weft's");
  }
  if (const int64_t found = version(); found < 1 || found > version_with_compression) {
    throw error(ErrorKind::usage,
                "the catalog {} has format version {}, and this build reads version {}",
                file.string(), found, version_with_compression)
        .with_remedy("use the version of Weft that wrote it, or a later one");
  }
  sqlite_.run(durable ? "PRAGMA synchronous = FULL" : "PRAGMA synchronous = OFF");
  sqlite_.run("PRAGMA cell_size_check = ON");
}

int64_t Catalog::version() const { return single_integer(sqlite_.query("PRAGMA user_version")); }

Sqlite::Transaction Catalog::write() const {
  if (version() == 1) {
    const Sqlite::Transaction upgrade(sqlite_, true);
    if (version() == 1) {  // Another process may have been quicker.
      for (const std::string_view column : columns_of_format_2)
        sqlite_.run(fmt::format("ALTER TABLE segments ADD COLUMN {}", column));
      upgrade_segments();
      for (const std::string_view definition : definitions_of_format_2) sqlite_.run(definition);
    }
    upgrade.commit();
  }
  return {sqlite_, true};
}

Bytes Catalog::verified(const Sqlite::Rows& row) const {
  Bytes record = row.blob(0);
  if (checksum_of(record) != row.integer(1)) throw sqlite_.damage("a record fails its checksum");
  return record;
}

std::vector<Database> Catalog::databases() const {
  std::vector<Database> all;
  for (auto rows = sqlite_.query("SELECT record, checksum, name FROM databases ORDER BY name");
       rows.next();) {
    all.push_back(Database::decode(verified(rows)));
    if (fold_case(all.back().name) != rows.text(2)) throw sqlite_.damage("a database is misfiled");
  }
  return all;
}

std::optional<Database> Catalog::database(std::string_view name) const {
  for (Database& candidate : databases()) {
    if (same_name(candidate.name, name)) return std::move(candidate);
  }
  return std::nullopt;
}

std::vector<Table> Catalog::tables(std::string_view database) const {
  std::vector<Table> all;
  // Not through the index, so that a table which damage hides from it is still noticed.
  for (auto rows =
           sqlite_.query("SELECT record, checksum, id, database, name FROM tables NOT INDEXED");
       rows.next();) {
    Table table = Table::decode(rows.integer(2), verified(rows));
    if (fold_case(table.database) != rows.text(3) || fold_case(table.name) != rows.text(4)) {
      throw sqlite_.damage("a table is misfiled");
    }
    if (same_name(table.database, database)) all.push_back(std::move(table));
  }
  return all;
}

std::optional<Table> Catalog::table(std::string_view database, std::string_view name) const {
  auto rows =
      sqlite_.query("SELECT record, checksum, id FROM tables WHERE database = ? AND name = ?",
                    fold_case(database), fold_case(name));
  const auto is_it = [&](const Table& table) {
    return same_name(table.database, database) && same_name(table.name, name);
  };
  if (rows.next()) {
    if (Table found = Table::decode(rows.integer(2), verified(rows)); is_it(found)) return found;
  } else if (std::ranges::none_of(tables(database), is_it)) {
    return std::nullopt;
  }
  throw sqlite_.damage("its index of tables is wrong");
}

std::vector<View> Catalog::views() const {
  std::vector<View> all;
  if (version() == 1) return all;
  for (auto rows = sqlite_.query("SELECT record, checksum FROM views ORDER BY database, name");
       rows.next();)
    all.push_back(View::decode(verified(rows)));
  return all;
}

std::optional<View> Catalog::view(std::string_view database, std::string_view name) const {
  if (version() == 1) return std::nullopt;
  auto rows = sqlite_.query("SELECT record, checksum FROM views WHERE database = ? AND name = ?",
                            fold_case(database), fold_case(name));
  if (!rows.next()) return std::nullopt;
  View found = View::decode(verified(rows));
  if (same_name(found.database, database) && same_name(found.name, name)) return found;
  throw sqlite_.damage("a view is misfiled");
}

void Catalog::add_database(const Database& database) const { insert_database(sqlite_, database); }

int64_t Catalog::add_table(const Table& table) const {
  if (table.compressed)
    sqlite_.run(fmt::format("PRAGMA user_version = {}", version_with_compression));
  const Bytes record = table.encode();
  sqlite_.run("INSERT INTO tables VALUES (NULL, ?, ?, ?, ?, 0, 0)", fold_case(table.database),
              fold_case(table.name), record, checksum_of(record));
  return single_integer(sqlite_.query("SELECT last_insert_rowid()"));
}

void Catalog::alter_table(const Table& table) const {
  const Bytes record = table.encode();
  sqlite_.run("UPDATE tables SET record = ?, checksum = ? WHERE id = ?", record,
              checksum_of(record), table.id);
}

void Catalog::put_view(const View& view) const {
  const Bytes record = view.encode();
  sqlite_.run("INSERT OR REPLACE INTO views VALUES (?, ?, ?, ?)", fold_case(view.database),
              fold_case(view.name), record, checksum_of(record));
}

void Catalog::remove_view(const View& view) const {
  sqlite_.run("DELETE FROM views WHERE database = ? AND name = ?", fold_case(view.database),
              fold_case(view.name));
}

void Catalog::remove_table(const Table& table) {
  sqlite_.run("INSERT INTO dropped_writes SELECT name FROM writes WHERE table_id = ?", table.id);
  sqlite_.run("DELETE FROM writes WHERE table_id = ?", table.id);
  sqlite_.run("DELETE FROM segments WHERE table_id = ?", table.id);
  sqlite_.run("DELETE FROM tables WHERE id = ?", table.id);
  cached_.erase(table.id);
}

void Catalog::remove_database(std::string_view name) const {
  sqlite_.run("DELETE FROM views WHERE database = ?", fold_case(name));
  sqlite_.run("DELETE FROM databases WHERE name = ?", fold_case(name));
}

void Catalog::for_each_imdc(const std::function<void(const std::string&, uint64_t,
                                                     const std::function<Bytes()>&)>& visit) const {
  for (auto rows = sqlite_.query("SELECT record, checksum, name FROM imdcs"); rows.next();) {
    visit(rows.text(2), static_cast<uint64_t>(rows.integer(1)), [&] { return verified(rows); });
  }
}

void Catalog::put_imdc(std::string_view name, const Bytes& record,
                       const std::set<std::string>& writes) const {
  remove_imdc(name);
  sqlite_.run("INSERT INTO imdcs VALUES (?, ?, ?)", fold_case(name), checksum_of(record), record);
  for (const std::string& write : writes) {
    sqlite_.run("INSERT INTO writes VALUES (?, NULL, ?)", write, fold_case(name));
    forget_dropped_write(write);
  }
}

void Catalog::remove_imdc(std::string_view name) const {
  sqlite_.run("INSERT OR IGNORE INTO dropped_writes SELECT name FROM writes WHERE imdc = ?",
              fold_case(name));
  sqlite_.run("DELETE FROM writes WHERE imdc = ?", fold_case(name));
  sqlite_.run("DELETE FROM imdcs WHERE name = ?", fold_case(name));
}

std::optional<Bytes> Catalog::stream_record(std::string_view name) const {
  if (!sqlite_.query("SELECT 1 FROM sqlite_schema WHERE name = 'streams'").next())
    return std::nullopt;
  auto rows = sqlite_.query("SELECT record, checksum FROM streams WHERE name = ?", name);
  return rows.next() ? std::optional(verified(rows)) : std::nullopt;
}

void Catalog::put_stream_record(std::string_view name, const Bytes& record) const {
  sqlite_.run(
      "CREATE TABLE IF NOT EXISTS streams (name TEXT PRIMARY KEY, record BLOB, checksum INT) "
      "STRICT");
  sqlite_.run("INSERT OR REPLACE INTO streams VALUES (?, ?, ?)", name, record, checksum_of(record));
}

bool Catalog::has_write(std::string_view name) const {
  return sqlite_.query("SELECT 1 FROM writes WHERE name = ?", name).next();
}

bool Catalog::knows_write(std::string_view name) const {
  return sqlite_
      .query(
          "SELECT 1 FROM writes WHERE name = ?1 UNION ALL SELECT 1 FROM dropped_writes WHERE name "
          "= ?1",
          name)
      .next();
}

std::vector<std::string> Catalog::dropped_writes() const {
  std::vector<std::string> names;
  for (auto rows = sqlite_.query("SELECT name FROM dropped_writes"); rows.next();)
    names.push_back(rows.text(0));
  return names;
}

void Catalog::forget_dropped_write(std::string_view name) const {
  sqlite_.run("DELETE FROM dropped_writes WHERE name = ?", name);
}

}  // namespace weft
