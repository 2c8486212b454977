#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string_view>

#include <weft/error.hpp>

#include "codecs/memory.hpp"

struct sqlite3;
struct sqlite3_stmt;

namespace weft {

/// A connection to one SQLite file, for one thread at a time. Errors name the file.
class Sqlite {
 public:
  using Statement = std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>;
  using Prepared = std::multimap<std::string, Statement, std::less<>>;

  class Rows {
   public:
    Rows(Rows&&) = default;
    ~Rows();

    bool next();
    int64_t integer(int column) const;
    std::string text(int column) const;
    Bytes blob(int column) const;

   private:
    friend Sqlite;
    Rows(const Sqlite& owner, std::string_view sql);
    void bind(int64_t value);
    void bind(std::string_view text);
    void bind(const Bytes& blob);

    sqlite3_stmt* statement() const { return prepared_.mapped().get(); }

    const Sqlite* owner_;
    Prepared::node_type prepared_;
    int bound_ = 0;
  };

  /// Rolls back unless it is committed. One that only reads may be inside another, and is then part
  /// of it.
  class Transaction {
   public:
    Transaction(const Sqlite& connection, bool writes);
    Transaction(const Transaction&) = delete;
    Transaction& operator=(const Transaction&) = delete;
    ~Transaction();

    void commit() const { connection_.run("COMMIT"); }

   private:
    const Sqlite& connection_;
    bool is_inner_;
  };

  Sqlite(std::filesystem::path path, bool create);

  /// `values` take the places of the question marks.
  template <class... Values>
  Rows query(std::string_view sql, const Values&... values) const {
    Rows rows(*this, sql);
    (rows.bind(values), ...);
    return rows;
  }

  template <class... Values>
  void run(std::string_view sql, const Values&... values) const {
    for (Rows rows = query(sql, values...); rows.next();) {
    }
  }

  Error damage(std::string_view what) const;

 private:
  void check(int status) const;

  std::filesystem::path path_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
  mutable Prepared
      idle_;  ///< The statements are few, and each takes longer to prepare than to run.
};

}  // namespace weft
