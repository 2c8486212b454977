#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include <arrow/type_fwd.h>

/// What `Session::multi_table_repartition_ds` and `Session::mr` take. Names and values here are
/// only ever names and values: text converts to the type that its place needs, as a literal does.
namespace weft {

/// The arguments of multiTableRepartitionDS after its queries.
struct Repartition {
  enum class By : uint8_t { stored_level, value, range, hash };
  enum class Unmatched : uint8_t { fail, drop, group };

  /// One name, or one for each query. With none, the groups are the tables' own partitions.
  std::vector<std::string> columns;
  By by = By::stored_level;
  /// The values, the bounds, or the one count of buckets.
  std::vector<std::string> scheme;
  bool local = true;
  Unmatched unmatched = Unmatched::fail;
};

/// Aligned data sources. They belong to the session that made them.
struct Sources {
  std::string name;  ///< Of their LET variable, so that SQL can use them too.
};

/// A map, reduce or final function.
struct Function {
  using Tables = std::vector<std::shared_ptr<arrow::Table>>;
  using Lambda = std::function<std::shared_ptr<arrow::Table>(const Tables&)>;

  /// None: unionAll for reduce, and no step for final.
  Function() = default;
  /// A SQL or a plugin function, with its scalar arguments or clauses.
  Function(std::string function, std::map<std::string, std::string> values = {})
      : name(std::move(function)), arguments(std::move(values)) {}
  Function(const char* function) : name(function) {}
  /// It is first called with empty tables, to learn its columns, and then by several threads at
  /// once. It cannot run on workers, and must not use the session.
  template <class Body>
    requires std::is_invocable_r_v<std::shared_ptr<arrow::Table>, Body, const Tables&>
  Function(Body body) : lambda(std::move(body)) {}

  std::string name;
  std::map<std::string, std::string> arguments;
  Lambda lambda;
};

}  // namespace weft
