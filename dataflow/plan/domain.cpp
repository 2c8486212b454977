#include "dataflow/plan/domain.hpp"

#include <algorithm>

namespace weft::plan {

DomainTest::DomainTest(const Expr& condition) {
  if (condition.is_call("and") || condition.is_call("or")) {
    name_ = condition.name;
    for (const ExprPtr& part : condition.args) parts_.emplace_back(*part);
  } else if (condition.kind == Expr::Kind::call) {
    read_comparison(condition);
  }
}

bool DomainTest::may_pass(const std::function<std::optional<Domain>(ColumnId)>& domain_of) const {
  const auto part_may_pass = [&](const DomainTest& part) { return part.may_pass(domain_of); };
  if (name_ == "and") return std::ranges::all_of(parts_, part_may_pass);
  if (name_ == "or") return std::ranges::any_of(parts_, part_may_pass);
  const std::optional<Domain> domain = name_.empty() ? std::nullopt : domain_of(column_);
  if (!domain) return true;
  if (name_ == "is null") return domain->hashed ? in_bucket(*domain) : domain->may_be_null;
  if (keys_.empty() || keys_.front() == null_key || domain->least == null_key) return false;
  if (name_ == "=" && domain->hashed) return in_bucket(*domain);
  if (domain->least.empty()) return true;
  const auto is_reached = [&](std::string_view key) {
    return domain->excludes_greatest ? key < domain->greatest : key <= domain->greatest;
  };
  if (name_ == "<") return domain->least < keys_[0];
  if (name_ == "<=") return domain->least <= keys_[0];
  if (name_ == ">") return keys_[0] < domain->greatest;
  if (name_ == ">=") return is_reached(keys_[0]);
  const auto first = std::ranges::lower_bound(keys_, domain->least);
  return first != keys_.end() && is_reached(*first);
}

void DomainTest::collect_columns(ColumnSet& columns) const {
  for (const DomainTest& part : parts_) part.collect_columns(columns);
  if (!name_.empty() && parts_.empty()) columns.insert(column_);
}

void DomainTest::read_comparison(const Expr& call) {
  static const std::map<std::string_view, std::string_view> mirrored{
      {"=", "="},   {"<", ">"},       {"<=", ">="},          {">", "<"},
      {">=", "<="}, {"in list", "="}, {"is null", "is null"}};
  const auto known = mirrored.find(call.name);
  if (known == mirrored.end()) return;
  const bool flipped = call.args[0]->is_constant();
  const Expr& column = without_widening(*call.args[flipped ? call.args.size() - 1 : 0]);
  const Expr& other = *call.args[flipped ? 0 : call.args.size() - 1];
  if (!column.is_column() || (call.args.size() == 2 && other.value.size == 0)) return;
  name_ = flipped || call.name == "in list" ? known->second : known->first;
  column_ = column.index;
  values_ = call.args.size() == 2 ? other.value : null_constant(column.type);
  // Among whole numbers and days, above 9 is from 10, which a range that ends at 10 does not
  // reach.
  const bool is_whole = other.type.is(Family::integer) || other.type == types::date;
  if (name_ == ">" && is_whole && !values_.is_null() &&
      value_range(other.type).holds(values_.integer() + 1)) {
    name_ = ">=";
    values_ = integer_constant(other.type, values_.integer() + 1);
  }
  for (size_t row = 0; row < values_.size; ++row) keys_.push_back(encode_key(values_, row));
}

bool DomainTest::in_bucket(const Domain& domain) const {
  auto [buckets, is_new] = buckets_.try_emplace(domain.hashed);
  if (is_new) {
    const Vector places = domain.hashed->place(values_);
    for (size_t row = 0; row < places.size; ++row) buckets->second.insert(encode_key(places, row));
  }
  return buckets->second.contains(std::string(domain.bucket));
}

}  // namespace weft::plan
