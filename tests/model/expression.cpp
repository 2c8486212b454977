#include "tests/model/expression.hpp"

#include <cmath>

namespace weft::model {
namespace {

Type wider(const Expression& left, const Expression& right) {
  return left.type.id > right.type.id ? left.type : right.type;
}

Value fitted(Int128 number, Type type) {
  const int bits = type == types::int8    ? 7
                   : type == types::int16 ? 15
                   : type == types::int32 ? 31
                                          : 63;
  if (number < -(Int128{1} << bits) || number >= Int128{1} << bits) throw OutOfRange{};
  return integer(number);
}

double as_double(const Value& value) {
  return value.kind == Value::Kind::real ? value.real : static_cast<double>(value.integer);
}

/// An operator that gives NULL if either operand is.
Expression infix(const Expression& left, const std::string& op, const Expression& right, Type type,
                 const std::function<Value(const Value&, const Value&)>& apply) {
  return {'(' + left.sql + ' ' + op + ' ' + right.sql + ')', type, [=](const Row& row) {
            const Value a = left.of(row);
            const Value b = right.of(row);
            return a.is_null() || b.is_null() ? Value{} : apply(a, b);
          }};
}

Expression unary(std::string sql, Type type, const Expression& operand,
                 const std::function<Value(const Value&)>& apply) {
  return {std::move(sql), type, [=](const Row& row) {
            const Value value = operand.of(row);
            return value.is_null() ? value : apply(value);
          }};
}

/// AND, which false decides, or OR, which true does.
Expression connective(const Expression& left, const Expression& right, bool decisive) {
  return {'(' + left.sql + (decisive ? " OR " : " AND ") + right.sql + ')', types::boolean,
          [=](const Row& row) {
            Value a = left.of(row);
            if (a == integer(decisive)) return a;
            Value b = right.of(row);
            return b == integer(decisive) || b.is_null() ? b : a;
          }};
}

}  // namespace

Expression column(const Table& table, std::string_view name) {
  const size_t position = table.position_of(name);
  return {std::string(name), table.schema[position].type,
          [position](const Row& row) { return row[position]; }};
}

Expression constant(const Value& value, Type type) {
  return {"CAST(" + literal(value, type) + " AS " + type.name() + ')', type,
          [value](const Row&) { return value; }};
}

Expression arithmetic(const Expression& left, const std::string& op, const Expression& right) {
  const Type type = op == "/" ? types::float64 : wider(left, right);
  return infix(left, op, right, type, [=, sign = op[0]](const Value& a, const Value& b) {
    if (type == types::float64) {
      const double x = as_double(a);
      const double y = as_double(b);
      return real(sign == '+' ? x + y : sign == '-' ? x - y : sign == '*' ? x * y : x / y);
    }
    const Int128 x = a.integer;
    const Int128 y = b.integer;
    if (sign == '/' || sign == '%')
      return y == 0 ? Value{} : fitted(sign == '%' ? x % y : x / y, type);
    return fitted(sign == '+' ? x + y : sign == '-' ? x - y : x * y, type);
  });
}

Expression negative(const Expression& number) {
  return unary("(-" + number.sql + ')', number.type, number, [type = number.type](const Value& a) {
    return type == types::float64 ? real(-a.real) : fitted(-a.integer, type);
  });
}

Expression cast_to(const Expression& value, Type type) {
  return unary("CAST(" + value.sql + " AS " + type.name() + ')', type, value, [=](const Value& a) {
    if (type == types::string) return text(to_text(a));
    if (type == types::float64) return real(as_double(a));
    if (a.kind == Value::Kind::integer) return fitted(a.integer, type);
    if (std::isnan(a.real) || std::abs(a.real) > 1e30) throw OutOfRange{};
    return fitted(static_cast<Int128>(std::nearbyint(a.real)), type);
  });
}

Expression comparison(const Expression& left, const std::string& op, const Expression& right) {
  return infix(left, op, right, types::boolean, [op](const Value& a, const Value& b) {
    return integer(op.find(a < b ? '<' : a > b ? '>' : '=') != std::string::npos);
  });
}

Expression in_list(const Expression& value, const Values& list) {
  return unary('(' + value.sql + " IN (" + literals(list, value.type) + "))", types::boolean, value,
               [list](const Value& a) {
                 Value absent = integer(0);
                 for (const Value& item : list) {
                   if (item == a) return integer(1);
                   if (item.is_null()) absent = {};
                 }
                 return absent;
               });
}

Expression is_null(const Expression& value) {
  return {'(' + value.sql + " IS NULL)", types::boolean,
          [=](const Row& row) { return integer(value.of(row).is_null()); }};
}

Expression negation(const Expression& condition) {
  return unary("(NOT " + condition.sql + ')', types::boolean, condition,
               [](const Value& a) { return integer(a.is_false()); });
}

Expression both(const Expression& left, const Expression& right) {
  return connective(left, right, false);
}

Expression either(const Expression& left, const Expression& right) {
  return connective(left, right, true);
}

Expression case_when(const Expression& condition, const Expression& then, const Expression& other) {
  return {"CASE WHEN " + condition.sql + " THEN " + then.sql + " ELSE " + other.sql + " END",
          wider(then, other),
          [=](const Row& row) { return (condition.of(row).is_true() ? then : other).of(row); }};
}

Expression coalesce(const Expression& first, const Expression& second) {
  return {"coalesce(" + first.sql + ", " + second.sql + ')', wider(first, second),
          [=](const Row& row) {
            const Value value = first.of(row);
            return value.is_null() ? second.of(row) : value;
          }};
}

Expression random_condition(Random& random, const Table& table,
                            const std::vector<std::string>& names, int depth) {
  if (depth > 0 && !random.one_in(4)) {
    const Expression left = random_condition(random, table, names, depth - 1);
    if (random.one_in(5)) return negation(left);
    const Expression right = random_condition(random, table, names, depth - 1);
    return random.one_in(2) ? both(left, right) : either(left, right);
  }
  const Expression tested = column(table, random.pick(names));
  const auto nearby = [&] {
    Value value = tested.of(random.pick(table.rows));
    if (value.kind == Value::Kind::integer && random.one_in(3))
      value.integer += random.pick({-1, 1});
    if (value.kind == Value::Kind::text && random.one_in(4)) value.text += ' ';
    return value;
  };
  if (random.one_in(8)) return is_null(tested);
  if (random.one_in(4)) {
    Values list(1 + random.below(8));
    for (Value& item : list) item = nearby();
    return in_list(tested, list);
  }
  const Value value = nearby();
  const Expression bare{literal(value, tested.type), tested.type,
                        [=](const Row&) { return Value(value); }};
  const std::string op = random.pick({"=", "<>", "<", "<=", ">", ">="});
  return random.one_in(3) ? comparison(bare, op, tested) : comparison(tested, op, bare);
}

}  // namespace weft::model
