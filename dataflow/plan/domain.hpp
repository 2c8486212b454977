#pragma once

#include <functional>
#include <map>
#include <unordered_set>

#include "dataflow/plan/expression.hpp"
#include "dataflow/storage/scheme.hpp"

namespace weft::plan {

/// What is known of the values of one column in some rows.
struct Domain {
  std::string_view least;  ///< Canonical keys. Both are empty if there are no known bounds.
  std::string_view greatest;
  bool excludes_greatest = false;
  bool may_be_null = true;
  /// If set, every value hashes to this bucket.
  const Level* hashed = nullptr;
  std::string_view bucket;
};

/// A condition, reduced to comparisons of single columns with constants, so that it can be asked
/// whether any row of some domains may pass it.
class DomainTest {
 public:
  explicit DomainTest(const Expr& condition);

  /// Several threads may ask at once, unless a domain is `hashed`.
  bool may_pass(const std::function<std::optional<Domain>(ColumnId)>& domain_of) const;
  /// Adds the columns whose domains it asks for.
  void collect_columns(ColumnSet& columns) const;

 private:
  void read_comparison(const Expr& call);
  bool in_bucket(const Domain& domain) const;

  std::string_view name_;  ///< Empty if nothing is known of the condition.
  std::vector<DomainTest> parts_;
  ColumnId column_ = 0;
  Vector values_;
  std::vector<std::string> keys_;  ///< Of the values, ascending.
  mutable std::map<const Level*, std::unordered_set<std::string>> buckets_;
};

}  // namespace weft::plan
