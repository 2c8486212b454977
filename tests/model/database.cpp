#include "tests/model/database.hpp"

#include <algorithm>

#include <boost/test/unit_test.hpp>

#include "codecs/arrow_arrays.hpp"
#include "tests/support/sql.hpp"

namespace weft::model {

Database::Database(const Options& options) : session_(Session::open(options)) {}

void Database::start(const std::string& scheme) {
  const std::string name = "d" + std::to_string(++databases_);
  definitions_ = "CREATE DATABASE " + name + (scheme.empty() ? "" : " PARTITIONED BY " + scheme) +
                 "; USE " + name + ";\n";
  session_.run(definitions_);
}

void Database::load(const std::string& name, const Table& table, const std::string& clauses,
                    size_t writes) {
  std::string columns;
  for (const Field& field : table.schema) columns += ", " + field.name + ' ' + field.type.name();
  const std::string create = "CREATE TABLE " + name + " (" + columns.substr(2) + ") " + clauses;
  definitions_ += create + ";\n";
  session_.run(create);
  const Batch batch = to_batch(table);
  const size_t step = (batch.rows + writes - 1) / writes;
  for (size_t first = 0; first < batch.rows; first += step) {
    const Batch part = batch.slice(first, std::min(step, batch.rows - first));
    session_.append(name, *to_arrow(part, to_arrow(table.schema)));
  }
}

Rows Database::query(const std::string& sql) {
  try {
    Rows rows;
    Result result = session_.run(sql);
    while (const auto batch = result.next()) {
      for (Row& row : to_rows(from_arrow(*batch))) rows.push_back(std::move(row));
    }
    return rows;
  } catch (const Error& failure) {
    throw Error(failure.kind(), described(sql) + "\n  fails with " + failure.what());
  }
}

std::string Database::explain(const std::string& sql) {
  return test::answer(session_, "EXPLAIN " + sql);
}

void Database::check_in_order(const std::string& sql, const Rows& expected) {
  check_equal(query(sql), expected, described(sql));
}

void Database::check_in_any_order(const std::string& sql, Rows expected) {
  Rows found = query(sql);
  std::sort(found.begin(), found.end());
  std::sort(expected.begin(), expected.end());
  check_equal(found, expected, described(sql));
}

void Database::check_fails(const std::string& sql, std::string_view part) {
  try {
    test::rows_of(session_, sql);
    BOOST_ERROR(described(sql) << "\n  does not fail");
  } catch (const Error& failure) {
    BOOST_CHECK_MESSAGE(
        failure.kind() == ErrorKind::data && failure.cause().find(part) != std::string::npos,
        described(sql) << "\n  fails with " << failure.what());
  }
}

}  // namespace weft::model
