#pragma once

#include <functional>
#include <string>

#include "tests/model/random.hpp"
#include "tests/model/table.hpp"

namespace weft::model {

/// Thrown where SQL fails because a value does not fit its type.
struct OutOfRange {};

/// An expression twice over: as text for the engine, and as a function of one row.
struct Expression {
  std::string sql;
  Type type;
  std::function<Value(const Row&)> of;
};

Expression column(const Table& table, std::string_view name);
Expression constant(const Value& value, Type type);

/// One of + - * / // %, of two integers of any widths, or one of + - * / of two DOUBLEs.
Expression arithmetic(const Expression& left, const std::string& op, const Expression& right);
Expression negative(const Expression& number);
/// Between integers and DOUBLE, or from an integer to STRING.
Expression cast_to(const Expression& value, Type type);

/// One of = <> < <= > >=, of two values of one family.
Expression comparison(const Expression& left, const std::string& op, const Expression& right);
Expression in_list(const Expression& value, const Values& list);
Expression is_null(const Expression& value);
Expression negation(const Expression& condition);

/// These four leave alone an operand that cannot change the result, so it cannot fail.
Expression both(const Expression& left, const Expression& right);
Expression either(const Expression& left, const Expression& right);
Expression case_when(const Expression& condition, const Expression& then, const Expression& other);
Expression coalesce(const Expression& first, const Expression& second);

/// A condition that cannot fail. It compares the named columns with values at and beside theirs.
Expression random_condition(Random& random, const Table& table,
                            const std::vector<std::string>& names, int depth);

}  // namespace weft::model
