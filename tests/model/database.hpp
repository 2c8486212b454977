#pragma once

#include <string>

#include <weft/session.hpp>

#include "tests/model/table.hpp"

namespace weft::model {

/// A session of the engine that takes the model's tables and is checked against the model's rows.
class Database {
 public:
  explicit Database(const Options& options = {.threads = 2});

  Session& session() { return session_; }

  /// Moves to a new, empty database. `scheme` is what follows PARTITIONED BY, if anything.
  void start(const std::string& scheme = "");
  /// Creates a table, with `clauses` after its columns, and fills it in order.
  void load(const std::string& name, const Table& table, const std::string& clauses = "",
            size_t writes = 1);

  /// A failure is thrown with the query in its message.
  Rows query(const std::string& sql);
  std::string explain(const std::string& sql);

  void check_in_order(const std::string& sql, const Rows& expected);
  void check_in_any_order(const std::string& sql, Rows expected);
  /// Checks that the query fails because of its data, with `part` in the message.
  void check_fails(const std::string& sql, std::string_view part);

 private:
  std::string described(const std::string& sql) const { return definitions_ + sql; }

  Session session_;
  size_t databases_ = 0;
  std::string definitions_;  ///< Of the current database, for the message of a failure.
};

}  // namespace weft::model
