#include "dataflow/function/function_help.hpp"

#include <array>
#include <span>

namespace weft {
namespace {

struct Entry {
  std::string_view names;  ///< With spaces between them.
  std::string_view call;   ///< What follows the name.
  std::string_view description;
};

// clang-format off
constexpr auto numbers = std::to_array<Entry>({
    {"abs", "(x)", "The size of x, without its sign."},
    {"sign", "(x)", "-1, 0 or 1, as x is negative, zero or positive."},
    {"round", "(x [, digits])", "x rounded to so many decimals, halves away from zero."},
    {"trunc", "(x [, digits])", "x rounded toward zero, to so many decimals."},
    {"floor", "(x)", "The greatest whole number that is not above x."},
    {"ceil ceiling", "(x)", "The least whole number that is not below x."},
    {"mod", "(x, y)", "The remainder of x divided by y, as x % y."},
    {"pow power", "(x, y)", "x to the power of y."},
    {"sqrt", "(x)", "The square root of x."},
    {"cbrt", "(x)", "The cube root of x."},
    {"exp", "(x)", "e to the power of x."},
    {"ln", "(x)", "The natural logarithm of x."},
    {"log", "([base,] x)", "The logarithm of x, by default to base 10."},
    {"log2", "(x)", "The logarithm of x to base 2."},
    {"log10", "(x)", "The logarithm of x to base 10."},
    {"isnan", "(x)", "Whether x is NaN."},
    {"isinf", "(x)", "Whether x is an infinity."},
    {"isfinite", "(x)", "Whether x is neither NaN nor an infinity."},
    {"pi", "()", "The ratio of a circle's circumference to its diameter."},
    {"degrees", "(radians)", "The angle in degrees."},
    {"radians", "(degrees)", "The angle in radians."},
    {"sin", "(radians)", "The sine of the angle."},
    {"cos", "(radians)", "The cosine of the angle."},
    {"tan", "(radians)", "The tangent of the angle."},
    {"cot", "(radians)", "The cotangent of the angle."},
    {"asin", "(x)", "The angle whose sine is x, in radians."},
    {"acos", "(x)", "The angle whose cosine is x, in radians."},
    {"atan", "(x)", "The angle whose tangent is x, in radians."},
    {"atan2", "(y, x)", "The angle of the point (x, y), from -pi to pi."},
    {"sinh", "(x)", "The hyperbolic sine of x."},
    {"cosh", "(x)", "The hyperbolic cosine of x."},
    {"tanh", "(x)", "The hyperbolic tangent of x."},
    {"asinh", "(x)", "The inverse hyperbolic sine of x."},
    {"acosh", "(x)", "The inverse hyperbolic cosine of x."},
    {"atanh", "(x)", "The inverse hyperbolic tangent of x."},
    {"xor", "(a, b)", "The bits that are set in just one of two integers."},
    {"bit_count", "(n)", "How many bits of an integer are set."},
});

constexpr auto choices = std::to_array<Entry>({
    {"iif if", "(condition, a, b)", "a if the condition is true, and otherwise b."},
    {"coalesce", "(x, ...)", "The first argument that is not NULL."},
    {"ifnull", "(x, other)", "x, or the other value if x is NULL."},
    {"nullif", "(x, other)", "NULL if the two are equal, and otherwise x."},
    {"isnull", "(x)", "Whether x is NULL."},
    {"least", "(x, ...)", "The least argument that is not NULL."},
    {"greatest", "(x, ...)", "The greatest argument that is not NULL."},
    {"cast", "(x AS type)", "x as a value of the type, or an error if it cannot be one."},
    {"try_cast", "(x AS type)", "x as a value of the type, or NULL if it cannot be one."},
    {"typeof", "(x)", "The name of the type of x."},
    {"group_key", "([level])", "In the map function of mr, the key of the group, at a level counted from 1."},
    {"grouping", "(key, ...)", "A bit for each of these keys that the row's grouping set lacks."},
});

constexpr auto texts = std::to_array<Entry>({
    {"concat", "(x, ...)", "The arguments as one text, without those that are NULL."},
    {"concat_ws", "(separator, x, ...)", "The arguments that are not NULL as one text, with the separator between them."},
    {"length len char_length character_length", "(text)", "The number of code points in the text."},
    {"strlen", "(text)", "The number of bytes in the text."},
    {"upper ucase", "(text)", "The text in upper case."},
    {"lower lcase", "(text)", "The text in lower case."},
    {"trim", "(text [, characters])", "The text without spaces, or these characters, at either end."},
    {"ltrim", "(text [, characters])", "The text without spaces, or these characters, at its start."},
    {"rtrim", "(text [, characters])", "The text without spaces, or these characters, at its end."},
    {"lpad", "(text, length, fill)", "The text filled on the left, or cut, to the length."},
    {"rpad", "(text, length, fill)", "The text filled on the right, or cut, to the length."},
    {"left", "(text, n)", "The first n characters or, if n is negative, all but the last -n."},
    {"right", "(text, n)", "The last n characters or, if n is negative, all but the first -n."},
    {"substring substr", "(text, start [, length])", "The characters from a position, counted from 1."},
    {"split_part", "(text, separator, n)", "The nth piece between separators, counted from 1."},
    {"replace", "(text, from, to)", "The text with each occurrence of one text replaced by another."},
    {"translate", "(text, from, to)", "The text with each character of one list replaced by its match in the other."},
    {"reverse", "(text)", "The code points of the text, last first."},
    {"repeat", "(text, n)", "The text, n times over."},
    {"contains", "(text, part)", "Whether the part occurs in the text."},
    {"starts_with prefix", "(text, start)", "Whether the text starts so."},
    {"ends_with suffix", "(text, end)", "Whether the text ends so."},
    {"strpos instr", "(text, part)", "Where the part first occurs, counted from 1, or 0 if it does not."},
    {"position", "(part IN text)", "Where the part first occurs, counted from 1, or 0 if it does not."},
    {"ascii", "(text)", "The first code point of the text, or 0 if it is empty."},
    {"unicode", "(text)", "The first code point of the text, or -1 if it is empty."},
    {"chr", "(code_point)", "The character with this number."},
    {"regexp_matches", "(text, pattern [, options])", "Whether an RE2 pattern occurs in the text."},
    {"regexp_full_match", "(text, pattern [, options])", "Whether an RE2 pattern matches the whole text."},
    {"regexp_replace", "(text, pattern, replacement [, options])", "The text with the first match replaced, or with the option 'g' every one."},
    {"regexp_extract", "(text, pattern [, group])", "The first match, or one of its groups; empty if there is none."},
});

constexpr auto times = std::to_array<Entry>({
    {"date", "(x)", "x as a DATE."},
    {"date_add", "(t, interval)", "The date or time that is so much later."},
    {"date_diff datediff", "(unit, from, to)", "How many boundaries of a unit, such as 'day', lie between two times."},
    {"date_trunc datetrunc", "(unit, t)", "The start of the unit, such as 'minute', in which t lies."},
    {"time_bucket", "(width, t [, origin, offset or zone])", "The start of the bucket in which t lies, where the width is an INTERVAL."},
    {"last_day", "(t)", "The last day of the month."},
    {"days_in_month", "(t)", "How many days the month has."},
    {"timezone", "(zone, t)", "An instant as the local time of a zone, or a local time there as an instant."},
    {"date_part datepart", "(unit, t)", "One part of a date or time, such as 'hour'."},
    {"extract", "(unit FROM t)", "One part of a date or time, such as HOUR."},
    {"millennium", "(t)", "The millennium, of which the third began in 2001."},
    {"century", "(t)", "The century, of which the 21st began in 2001."},
    {"decade", "(t)", "The year, divided by ten."},
    {"year", "(t)", "The year."},
    {"isoyear", "(t)", "The year to which the ISO week belongs."},
    {"quarter", "(t)", "The quarter of the year, from 1 to 4."},
    {"month", "(t)", "The month, from 1 to 12."},
    {"monthname", "(t)", "The English name of the month."},
    {"week weekofyear", "(t)", "The ISO week, from 1 to 53."},
    {"yearweek", "(t)", "The ISO year and week as one number, such as 202605."},
    {"day dayofmonth", "(t)", "The day of the month, from 1."},
    {"dayofyear", "(t)", "The day of the year, from 1."},
    {"dayofweek weekday", "(t)", "The day of the week, from 0 for Sunday to 6."},
    {"isodow", "(t)", "The day of the week, from 1 for Monday to 7."},
    {"dayname", "(t)", "The English name of the day of the week."},
    {"hour", "(t)", "The hour of the day, from 0 to 23."},
    {"minute", "(t)", "The minute of the hour."},
    {"second", "(t)", "The whole seconds of the minute."},
    {"millisecond", "(t)", "The milliseconds since the start of the minute."},
    {"microsecond", "(t)", "The microseconds since the start of the minute."},
    {"nanosecond", "(t)", "The nanoseconds since the start of the minute."},
    {"epoch", "(t)", "The seconds since 1970 or, for a TIME, since midnight."},
    {"epoch_ms", "(t or count)", "The milliseconds since 1970 or, for an integer, the timestamp that many after it."},
    {"epoch_us", "(t)", "The microseconds since 1970."},
    {"epoch_ns", "(t)", "The nanoseconds since 1970."},
    {"make_date", "(year, month, day)", "The date with these parts."},
    {"make_time", "(hour, minute, seconds)", "The time of day with these parts."},
    {"make_timestamp", "(year, month, day, hour, minute, seconds)", "The timestamp with these parts or, for one integer, that many microseconds after 1970."},
    {"make_timestamp_ms", "(count)", "The timestamp that many milliseconds after 1970."},
    {"to_timestamp", "(seconds)", "The instant that many seconds after 1970."},
    {"strftime", "(t, format)", "The time as text, in a format such as '%Y-%m-%d'."},
    {"strptime", "(text, format)", "The timestamp that the text spells in the format, or else an error."},
    {"try_strptime", "(text, format)", "The timestamp that the text spells in the format, or else NULL."},
    {"to_nanoseconds to_microseconds to_milliseconds to_seconds to_minutes to_hours to_days to_weeks to_months to_quarters to_years to_decades",
     "(n)", "An INTERVAL of n of this unit."},
});

constexpr auto aggregates = std::to_array<Entry>({
    {"count", "(* or x)", "The number of rows, or of those where x is not NULL."},
    {"count_if countif", "(condition)", "The number of rows where the condition is true."},
    {"approx_count_distinct", "(x)", "The number of different values, which is exact."},
    {"distinctCount", "(x)", "In a stream query, the number of different values."},
    {"sum", "(x)", "The total of the values."},
    {"product", "(x)", "The values, multiplied together."},
    {"avg mean", "(x)", "The arithmetic mean of the values."},
    {"weighted_avg wavg", "(x, weight)", "The mean of x, with each row counting by its weight."},
    {"min", "(x)", "The least value."},
    {"max", "(x)", "The greatest value."},
    {"bool_and", "(condition)", "Whether the condition is true in every row where it is not NULL."},
    {"bool_or", "(condition)", "Whether the condition is true in some row."},
    {"var_pop", "(x)", "The variance of the values as a whole population."},
    {"var_samp variance", "(x)", "The variance of the values as a sample."},
    {"stddev_pop", "(x)", "The standard deviation of the values as a whole population."},
    {"stddev_samp", "(x)", "The standard deviation of the values as a sample."},
    {"stddev", "(x)", "The standard deviation of a sample or, in a stream query, of a population."},
    {"skewness", "(x)", "The skewness of the values as a sample."},
    {"kurtosis", "(x)", "The excess kurtosis of the values as a sample."},
    {"kurtosis_pop", "(x)", "The excess kurtosis of the values as a whole population."},
    {"covar_pop", "(y, x)", "The covariance of the pairs as a whole population."},
    {"covar_samp", "(y, x)", "The covariance of the pairs as a sample."},
    {"corr", "(y, x)", "Pearson's correlation of the pairs."},
    {"regr_slope", "(y, x)", "The slope of the least-squares line of y on x."},
    {"regr_intercept", "(y, x)", "The y at which the least-squares line has an x of 0."},
    {"regr_r2", "(y, x)", "The share of the variance of y that the least-squares line explains."},
    {"regr_count", "(y, x)", "The number of pairs that have no NULL."},
    {"regr_avgx", "(y, x)", "The mean of x in the pairs that have no NULL."},
    {"regr_avgy", "(y, x)", "The mean of y in the pairs that have no NULL."},
    {"regr_sxx", "(y, x)", "The sum of the squared distances of x from its mean."},
    {"regr_syy", "(y, x)", "The sum of the squared distances of y from its mean."},
    {"regr_sxy", "(y, x)", "The sum of the products of the distances of x and y from their means."},
    {"first", "(x [ORDER BY key])", "x in the first row, even if it is NULL."},
    {"last", "(x [ORDER BY key])", "x in the last row, even if it is NULL."},
    {"any_value", "(x)", "The first x that is not NULL."},
    {"arg_min argmin min_by", "(value, key)", "The value in the row with the least key, of those where neither is NULL."},
    {"arg_max argmax max_by", "(value, key)", "The value in the row with the greatest key, of those where neither is NULL."},
    {"arg_min_null", "(value, key)", "The value in the row with the least key, even if the value is NULL."},
    {"arg_max_null", "(value, key)", "The value in the row with the greatest key, even if the value is NULL."},
    {"median", "(x)", "The middle value, or the point halfway between the middle two."},
    {"mad", "(x)", "The median of the values' distances from their median."},
    {"quantile_cont", "(x, fraction)", "The quantile, interpolated between the two nearest values."},
    {"quantile_disc quantile approx_quantile", "(x, fraction)", "The exact quantile, which is one of the values."},
    {"percentile_cont", "(fraction) WITHIN GROUP (ORDER BY x)", "The quantile, interpolated between the two nearest values."},
    {"percentile_disc", "(fraction) WITHIN GROUP (ORDER BY x)", "The exact quantile, which is one of the values."},
    {"mode", "(x)", "The most frequent value."},
    {"string_agg group_concat listagg", "(x [, separator] [ORDER BY key])", "The values as one text, by default with commas between them."},
});

constexpr auto windows = std::to_array<Entry>({
    {"row_number", "() OVER (...)", "The number of the row in its partition, from 1."},
    {"rank", "() OVER (...)", "The row's rank, which ties share, with gaps after them."},
    {"dense_rank", "() OVER (...)", "The row's rank, which ties share, with no gaps."},
    {"percent_rank", "() OVER (...)", "The row's rank, scaled to lie from 0 to 1."},
    {"cume_dist", "() OVER (...)", "The share of the partition's rows that come before this one or tie with it."},
    {"ntile", "(n) OVER (...)", "Which of n nearly equal parts of its partition the row is in, from 1."},
    {"lag", "(x [, offset [, default]]) OVER (...)", "x in an earlier row, by default the one before."},
    {"lead", "(x [, offset [, default]]) OVER (...)", "x in a later row, by default the next."},
    {"first_value", "(x) OVER (...)", "x in the first row of the frame."},
    {"last_value", "(x) OVER (...)", "x in the last row of the frame."},
    {"nth_value", "(x, n) OVER (...)", "x in the nth row of the frame, counted from 1."},
});

constexpr auto tables = std::to_array<Entry>({
    {"range", "([start,] end [, step])", "A row for each integer or timestamp up to the end, which is left out."},
    {"generate_series", "([start,] end [, step])", "A row for each integer or timestamp up to the end, which is included."},
    {"read_parquet parquet_scan", "(path [, option = value, ...])", "The rows of a Parquet file, folder or glob."},
    {"read_csv read_csv_auto", "(path [, option = value, ...])", "The rows of a CSV file, folder or glob."},
    {"read_json read_json_auto read_ndjson read_ndjson_auto", "(path [, option = value, ...])", "The rows of a JSON Lines file, folder or glob."},
    {"read_arrow", "(path [, option = value, ...])", "The rows of an Arrow IPC file, folder or glob."},
    {"mr", "(ds, mapFunc [, reduceFunc] [, finalFunc] [, parallel])", "Runs a function on each group of aligned data sources, and combines the results."},
    {"imr", "(ds, initValue, mapFunc, reduceFunc, finalFunc, terminateFunc)", "Repeats map, reduce and final over cached data sources, and gives the last state."},
    {"sources", "(ds)", "A row for each data source, with its part, key and input."},
    {"unionAll", "", "The default reduceFunc of mr, which puts the groups' rows end to end."},
});

constexpr auto sources = std::to_array<Entry>({
    {"sqlDS", "(query)", "A data source for each partition that the query reads."},
    {"repartitionDS", "(query, column [, partitionType] [, partitionScheme] [, local] [, unmatched])", "The rows of the query as data sources, divided by a column."},
    {"multiTableRepartitionDS", "(queries [, column] [, partitionType] [, partitionScheme] [, local] [, unmatched])", "The rows of several queries as data sources, lined up by key."},
});
// clang-format on

}  // namespace

std::vector<FunctionHelp> built_in_function_help() {
  std::vector<FunctionHelp> all;
  const auto add = [&](std::string_view kind, std::span<const Entry> entries) {
    for (const auto& [names, call, description] : entries) {
      for (size_t from = 0; from < names.size(); from += all.back().name.size() + 1) {
        const std::string name(names.substr(from, names.find(' ', from) - from));
        all.push_back({name, kind, name + std::string(call), description});
      }
    }
  };
  add("scalar", numbers);
  add("scalar", choices);
  add("scalar", texts);
  add("scalar", times);
  add("aggregate", aggregates);
  add("window", windows);
  add("table", tables);
  add("source", sources);
  return all;
}

}  // namespace weft
