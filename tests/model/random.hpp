#pragma once

#include <functional>
#include <initializer_list>
#include <utility>

#include "tests/model/value.hpp"

namespace weft::model {

/// Draws the same from a seed with any standard library.
class Random {
 public:
  explicit Random(uint64_t seed) : state_(seed) {}

  /// Both ends are included.
  Int128 between(Int128 least, Int128 greatest);
  size_t below(size_t count) { return next() % count; }
  bool one_in(size_t count) { return below(count) == 0; }

  template <class T>
  T pick(const std::vector<T>& choices) {
    return choices[below(choices.size())];
  }
  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }
  template <class T>
  std::vector<T> shuffled(std::vector<T> items) {
    for (size_t left = items.size(); left > 1; --left)
      std::swap(items[left - 1], items[below(left)]);
    return items;
  }

  /// Any value of a type, often a small or an extreme one, and sometimes NULL.
  Value value(Type type);
  Values values(Type type, size_t count);
  /// `value`, or now and then NULL.
  Value or_null(Value value) { return one_in(8) ? Value{} : std::move(value); }

 private:
  uint64_t next();
  Int128 steps(Type type);
  double floating(Type type);
  std::string bytes(Type type);

  uint64_t state_;
};

/// Every type that a column can have, in each of its layouts.
std::vector<Type> column_types();

/// Runs a property once for each of `count` seeds, from WEFT_TEST_SEED or else from 1. A failure
/// shows its seed.
void for_seeds(uint64_t count, const std::function<void(Random&)>& property);

}  // namespace weft::model
