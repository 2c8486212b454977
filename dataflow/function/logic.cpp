#include "dataflow/function/logic.hpp"

#include <algorithm>
#include <array>

#include "dataflow/function/kernel.hpp"

namespace weft {
namespace {

/// A BOOL with no NULLs: whether each row has a value.
Vector presence(const Vector& vector) {
  if (vector.constant || !vector.valid) {
    return integer_constant(types::boolean, !vector.is_null()).repeat(0, vector.size);
  }
  return {types::boolean, false, vector.size, vector.valid};
}

Vector inverted(const Vector& flags) {
  return map_values<uint8_t, uint8_t>(types::boolean, flags, [](uint8_t flag) { return flag ^ 1; });
}

template <class T>
void blend(const uint8_t* mask, const T* yes, const T* no, T* out, size_t rows) {
  simd::for_each(rows, [=](size_t row) {
    const T a = yes[row];
    const T b = no[row];
    out[row] = mask[row] ? a : b;
  });
}

/// `yes` where the mask, which has no NULLs, is set, and elsewhere `no`.
Vector choose(const Vector& mask, const Vector& yes, const Vector& no) {
  if (mask.constant) return mask.at<uint8_t>() ? yes : no;
  const auto* flags = mask.data<uint8_t>();
  if (yes.dictionary != no.dictionary) {
    // Recoding both into one dictionary reduces text to the plain case.
    const Vector both =
        concatenate(std::array{yes.slice(0, yes.held()).flat(), no.slice(0, no.held()).flat()});
    return choose(mask, yes.constant ? both.repeat(0, yes.size) : both.slice(0, yes.size),
                  no.constant ? both.repeat(yes.held(), no.size) : both.slice(yes.held(), no.size));
  }
  const Vector a = yes.flat();
  const Vector b = no.flat();
  Vector result = visit_values(a.type.layout(), [&]<class T>(T) {
    auto [chosen, out] = make_vector<T>(a.type, a.size);
    blend(flags, a.data<T>(), b.data<T>(), out, a.size);
    return chosen;
  });
  result.dictionary = a.dictionary;
  if (a.valid || b.valid) {
    const Vector in_a = presence(a).flat();
    const Vector in_b = presence(b).flat();
    blend(flags, in_a.data<uint8_t>(), in_b.data<uint8_t>(), make_validity(result), a.size);
  }
  return result;
}

bool is_condition(const Argument& argument) {
  return argument.type == types::boolean || argument.type == types::null ||
         argument.type.is_number() || argument.literal;
}

std::optional<Signature> bind_connective(std::string_view name, Arguments arguments) {
  if ((arguments.size() == 1) != (name == "not") || arguments.empty() ||
      !std::ranges::all_of(arguments, is_condition)) {
    return std::nullopt;
  }
  return Signature{std::vector(arguments.size(), types::boolean), types::boolean};
}

/// AND and OR: one operand with the deciding value decides, and else a NULL leaves it unknown.
Vector connective(const Call& call) {
  const bool is_or = call.name == "or";
  const auto combine = [&](bool any, const Vector& a, const Vector& b) {
    return any ? map_pairs<uint8_t, uint8_t>(types::boolean, a, b, std::bit_or{})
               : map_pairs<uint8_t, uint8_t>(types::boolean, a, b, std::bit_and{});
  };
  const auto known = [&](bool wanted) {
    Vector all = is_known_to_be(call.args[0], wanted);
    for (const Vector& arg : call.args.subspan(1))
      all = combine(is_or == wanted, all, is_known_to_be(arg, wanted));
    return all;
  };
  Vector result = known(true);
  if (std::ranges::any_of(call.args, [](const Vector& arg) { return arg.valid != nullptr; })) {
    const Vector decided = combine(true, result, known(false));
    result.valid = {decided.values, decided.data<uint8_t>()};
  }
  return result;
}

Vector logical_not(const Call& call) { return inverted(call.args[0]); }

std::optional<Signature> bind_is_null(std::string_view /*name*/, Arguments arguments) {
  if (arguments.size() != 1) return std::nullopt;
  return Signature{{arguments[0].type}, types::boolean};
}

Vector is_null(const Call& call) { return inverted(presence(call.args[0])); }

/// The arguments are a condition and a value for each WHEN, and then the ELSE.
std::optional<Signature> bind_case(std::string_view /*name*/, Arguments arguments) {
  std::vector<Argument> values{arguments.back()};
  for (size_t i = 0; i + 1 < arguments.size(); i += 2) {
    if (!is_condition(arguments[i])) return std::nullopt;
    values.push_back(arguments[i + 1]);
  }
  const Type type = unify(values);
  Signature signature{std::vector(arguments.size(), type), type};
  for (size_t i = 0; i + 1 < arguments.size(); i += 2) signature.parameters[i] = types::boolean;
  return signature;
}

Vector case_when(const Call& call) {
  Vector result = call.args.back();
  for (size_t end = call.args.size() - 1; end > 0; end -= 2) {
    result = choose(is_known_to_be(call.args[end - 2], true), call.args[end - 1], result);
  }
  return result;
}

std::optional<Signature> bind_alike(std::string_view /*name*/, Arguments arguments) {
  if (arguments.empty()) return std::nullopt;
  const Type type = unify(arguments);
  return Signature{std::vector(arguments.size(), type), type};
}

Vector coalesce(const Call& call) {
  Vector result = call.args[0];
  for (const Vector& arg : call.args.subspan(1)) result = choose(presence(result), result, arg);
  return result;
}

/// `least` and `greatest` pass over NULLs.
Vector extreme(const Call& call) {
  const ScalarFunction& beats = *find_scalar_function(call.name == "least" ? "<" : ">");
  Vector best = call.args[0];
  for (const Vector& arg : call.args.subspan(1)) {
    const Vector better = apply(beats, std::array{arg, best}, types::boolean, call.rows);
    best = choose(presence(best), choose(is_known_to_be(better, true), arg, best), arg);
  }
  return best;
}

constexpr auto functions = std::to_array<ScalarFunction>({
    {"and", bind_connective, connective},
    {"or", bind_connective, connective},
    {"not", bind_connective, logical_not},
    {"is null", bind_is_null, is_null},
    {"case", bind_case, case_when},
    {"coalesce", bind_alike, coalesce},
    {"least", bind_alike, extreme},
    {"greatest", bind_alike, extreme},
});

}  // namespace

Vector is_known_to_be(const Vector& condition, bool wanted) {
  Vector flags = condition.flat();
  if (!flags.valid) return wanted ? flags : inverted(flags);
  const Vector valid = presence(flags);
  flags.valid = nullptr;
  return map_pairs<uint8_t, uint8_t>(
      types::boolean, flags, valid,
      [flip = static_cast<uint8_t>(!wanted)](uint8_t flag, uint8_t known) {
        return (flag ^ flip) & known;
      });
}

std::span<const ScalarFunction> logic_functions() { return functions; }

}  // namespace weft
