#include "dataflow/storage/sqlite.hpp"

#include <sqlite3.h>

#include "codecs/errors.hpp"
#include "codecs/hash.hpp"

namespace weft {
namespace {

/// Another process holds the lock only while it commits.
constexpr int lock_timeout_ms = 60'000;

}  // namespace

Sqlite::Rows::Rows(const Sqlite& owner, std::string_view sql) : owner_(&owner) {
  auto known = owner.idle_.find(sql);
  if (known == owner.idle_.end()) {
    sqlite3_stmt* made = nullptr;
    owner.check(sqlite3_prepare_v2(owner.connection_.get(), sql.data(),
                                   static_cast<int>(sql.size()), &made, nullptr));
    known = owner.idle_.emplace(sql, Statement(made, sqlite3_finalize));
  }
  prepared_ = owner.idle_.extract(known);
}

Sqlite::Rows::~Rows() {
  if (!prepared_) return;
  sqlite3_reset(statement());
  sqlite3_clear_bindings(statement());
  owner_->idle_.insert(std::move(prepared_));
}

void Sqlite::Rows::bind(int64_t value) {
  owner_->check(sqlite3_bind_int64(statement(), ++bound_, value));
}

void Sqlite::Rows::bind(std::string_view text) {
  owner_->check(sqlite3_bind_text64(statement(), ++bound_, text.data(), text.size(),
                                    SQLITE_TRANSIENT, SQLITE_UTF8));
}

void Sqlite::Rows::bind(const Bytes& blob) {
  owner_->check(
      sqlite3_bind_blob64(statement(), ++bound_, blob.data.get(), blob.size, SQLITE_TRANSIENT));
}

bool Sqlite::Rows::next() {
  const int status = sqlite3_step(statement());
  owner_->check(status);
  return status == SQLITE_ROW;
}

int64_t Sqlite::Rows::integer(int column) const {
  return sqlite3_column_int64(statement(), column);
}

std::string Sqlite::Rows::text(int column) const {
  return std::string(text_of(blob(column).span()));
}

Bytes Sqlite::Rows::blob(int column) const {
  const auto* data = static_cast<const uint8_t*>(sqlite3_column_blob(statement(), column));
  return Bytes::copy_of({data, static_cast<size_t>(sqlite3_column_bytes(statement(), column))});
}

Sqlite::Transaction::Transaction(const Sqlite& connection, bool writes)
    : connection_(connection),
      is_inner_(!writes && !sqlite3_get_autocommit(connection.connection_.get())) {
  if (!is_inner_) connection.run(writes ? "BEGIN IMMEDIATE" : "BEGIN");
}

Sqlite::Transaction::~Transaction() {
  sqlite3* connection = connection_.connection_.get();
  if (!is_inner_ && !sqlite3_get_autocommit(connection))
    sqlite3_exec(connection, "ROLLBACK", nullptr, nullptr, nullptr);
}

Sqlite::Sqlite(std::filesystem::path path, bool create)
    : path_(std::move(path)), connection_(nullptr, sqlite3_close_v2) {
  sqlite3* connection = nullptr;
  const int status =
      sqlite3_open_v2(path_.c_str(), &connection,
                      SQLITE_OPEN_READWRITE | (create ? SQLITE_OPEN_CREATE : 0), nullptr);
  connection_.reset(connection);
  check(status);
  sqlite3_busy_timeout(connection, lock_timeout_ms);
}

Error Sqlite::damage(std::string_view what) const {
  return error(ErrorKind::damaged, "the catalog {} is damaged: {}", path_.string(), what)
      .with_remedy("restore the data folder from a copy");
}

void Sqlite::check(int status) const {
  if (status == SQLITE_OK || status == SQLITE_ROW || status == SQLITE_DONE) return;
  const char* why = sqlite3_errmsg(connection_.get());
  // The statements are fixed, so a plain error means that the file's tables are not ours.
  if (status == SQLITE_CORRUPT || status == SQLITE_NOTADB || status == SQLITE_ERROR)
    throw damage(why);
  const bool exhausted = status == SQLITE_FULL || status == SQLITE_NOMEM || status == SQLITE_IOERR;
  throw error(exhausted ? ErrorKind::resources : ErrorKind::unavailable,
              "cannot use the catalog {}: {}", path_.string(), why)
      .with_remedy(status == SQLITE_IOERR ? "check that the disk has space left" : "");
}

}  // namespace weft
