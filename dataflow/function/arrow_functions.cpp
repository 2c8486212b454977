#include <algorithm>
#include <array>

#include <arrow/compute/api_scalar.h>
#include <arrow/compute/exec.h>
#include <arrow/compute/initialize.h>

#include "codecs/arrow_arrays.hpp"
#include "codecs/cast.hpp"
#include "codecs/errors.hpp"
#include "codecs/gather.hpp"
#include "dataflow/function/scalar_function.hpp"

namespace weft {
namespace {

namespace compute = arrow::compute;

using Options = std::unique_ptr<compute::FunctionOptions>;

/// A function that Arrow computes.
struct Borrowed {
  std::string_view name;
  std::string_view arrow_name;
  /// A letter for each: s for a STRING, d for a DOUBLE, i for an INT. A capital is a constant,
  /// which becomes an option. Those after a bar may be left out.
  std::string_view parameters;
  Type result;
  Options (*options)(const Call&) = nullptr;
};

Options pattern(const Call& call) {
  return std::make_unique<compute::MatchSubstringOptions>(std::string(call.args[1].text()));
}

Options like_pattern(const Call& call) {
  std::string escaped;  // SQL's LIKE has no escape character unless one is named, and Arrow's has.
  for (const char c : call.args[1].text()) escaped.append(c == '\\' ? 2 : 1, c);
  return std::make_unique<compute::MatchSubstringOptions>(escaped, call.name == "ilike");
}

Options replacement(const Call& call) {
  // Arrow would find an empty pattern for ever, and SQL finds it nowhere.
  return std::make_unique<compute::ReplaceSubstringOptions>(std::string(call.args[1].text()),
                                                            std::string(call.args[2].text()),
                                                            call.args[1].text().empty() ? 0 : -1);
}

Options spaces(const Call& /*call*/) { return std::make_unique<compute::TrimOptions>(" "); }

Options slice(const Call& call) {
  const int64_t first = call.args[1].at<int32_t>();
  const int64_t length = call.args.size() == 3 ? call.args[2].at<int32_t>() : INT32_MAX;
  const int64_t anchor = first < 0 ? first : first - 1;
  const int64_t start = std::min(anchor, anchor + length);
  const int64_t stop = std::max(anchor, anchor + length);
  if (first < 0)
    return std::make_unique<compute::SliceOptions>(start, stop >= 0 ? INT32_MAX : stop);
  return std::make_unique<compute::SliceOptions>(std::max<int64_t>(start, 0),
                                                 std::max<int64_t>(stop, 0));
}

constexpr auto borrowed = std::to_array<Borrowed>({
    {"upper", "utf8_upper", "s", types::string},
    {"lower", "utf8_lower", "s", types::string},
    {"length", "utf8_length", "s", types::int64},
    {"trim", "utf8_trim", "s", types::string, spaces},
    {"substring", "utf8_slice_codeunits", "sI|I", types::string, slice},
    {"substr", "utf8_slice_codeunits", "sI|I", types::string, slice},
    {"replace", "replace_substring", "sSS", types::string, replacement},
    {"like", "match_like", "sS", types::boolean, like_pattern},
    {"ilike", "match_like", "sS", types::boolean, like_pattern},
    {"contains", "match_substring", "sS", types::boolean, pattern},
    {"starts_with", "starts_with", "sS", types::boolean, pattern},
    {"ends_with", "ends_with", "sS", types::boolean, pattern},
    {"sqrt", "sqrt_checked", "d", types::float64},
    {"exp", "exp", "d", types::float64},
    {"ln", "ln_checked", "d", types::float64},
    {"log2", "log2_checked", "d", types::float64},
    {"log10", "log10_checked", "d", types::float64},
    {"pow", "power", "dd", types::float64},
    {"power", "power", "dd", types::float64},
    {"sign", "sign", "d", types::int8},
    {"isnan", "is_nan", "d", types::boolean},
});

const Borrowed& entry_of(std::string_view name) {
  return *std::ranges::find(borrowed, name, &Borrowed::name);
}

std::optional<Signature> bind(std::string_view name, Arguments arguments) {
  const Borrowed& entry = entry_of(name);
  std::string letters(entry.parameters);
  const size_t required = std::min(letters.find('|'), letters.size());
  std::erase(letters, '|');
  if (arguments.size() < required || arguments.size() > letters.size()) return std::nullopt;
  Signature signature{{}, entry.result};
  for (size_t i = 0; i < arguments.size(); ++i) {
    const Argument& given = arguments[i];
    const char letter = letters[i];
    const Type type = letter == 'd' ? types::float64 : letter == 'I' ? types::int32 : types::string;
    const bool suits = given.type == types::null || given.is_text_literal() ||
                       given.type.family() == type.family() ||
                       (letter == 'd' && given.type.is_number());
    if (!suits) return std::nullopt;
    if (letter < 'a' && !given.constant)
      throw error(ErrorKind::usage, "argument {} of {} must be a constant", i + 1, name);
    signature.parameters.push_back(type);
  }
  return signature;
}

Vector run(const Call& call) {
  [[maybe_unused]] static const bool initialised = (check(compute::Initialize()), true);
  const Borrowed& entry = entry_of(call.name);
  if (std::ranges::any_of(call.args,
                          [](const Vector& arg) { return arg.constant && arg.is_null(); })) {
    return null_constant(call.result, call.rows);
  }
  const Options options = entry.options ? entry.options(call) : nullptr;
  const auto compute_on = [&](const Vector& first) {
    std::vector<arrow::Datum> inputs{to_arrow(first)};
    if (!options && call.args.size() == 2) inputs.emplace_back(to_arrow(call.args[1]));
    const arrow::Datum result =
        checked(compute::CallFunction(std::string(entry.arrow_name), inputs, options.get()));
    return try_cast(from_arrow(result.array()), call.result, CastMode::rounding);
  };
  return call.args[0].dictionary ? map_text(call.args[0], compute_on) : compute_on(call.args[0]);
}

constexpr auto functions = [] {
  std::array<ScalarFunction, borrowed.size()> all{};
  for (size_t i = 0; i < all.size(); ++i) all[i] = {borrowed[i].name, bind, run};
  return all;
}();

}  // namespace

std::span<const ScalarFunction> arrow_functions() { return functions; }

}  // namespace weft
