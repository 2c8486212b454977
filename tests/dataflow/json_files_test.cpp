#include <arrow/type.h>
#include <boost/test/unit_test.hpp>
#include <fmt/format.h>

#include "tests/support/sql.hpp"

namespace weft::test {
namespace {

struct JsonFiles {
  /// The rows that COPY gives a new table, or else its error.
  std::string copy(std::string_view text, std::string_view columns = "",
                   std::string_view options = "") {
    session.run(fmt::format("DROP TABLE IF EXISTS t; CREATE TABLE t ({})", definition));
    session.set("path", folder.write(file_name, text));
    const std::string failure =
        failure_of(session, fmt::format("COPY t {} FROM $path {}", columns, options));
    return failure == "no error" ? answer(session, "SELECT * FROM t") : failure;
  }

  /// The Arrow type that is inferred for a key with these values.
  std::string inferred(std::initializer_list<std::string_view> values) {
    std::string text;
    for (const std::string_view value : values) text += fmt::format("{{\"c\": {}}}\n", value);
    const std::string path = folder.write("column.jsonl", text);
    return session.run("SELECT * FROM '" + path + "'").schema()->field(0)->type()->ToString();
  }

  TemporaryFolder folder;
  Session session = Session::open();
  std::string definition = "id INT, name STRING";
  std::string file_name = "in.jsonl";
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(json_files_test, JsonFiles)

BOOST_AUTO_TEST_CASE(keys_match_in_any_case_and_order_and_an_absent_one_is_null) {
  BOOST_TEST(
      copy("\xEF\xBB\xBF{\"id\":1,\"name\":\"a\"}\r\n\r\n { \"NAME\" : \"\" , \"I\\u0064\" : 2 } \n"
           "{\"name\":null}\n{}\n{\"id\":\"5\"}") == "1|a; 2|; NULL|NULL; NULL|NULL; 5|NULL");
  BOOST_TEST(copy("") == "");
}

BOOST_AUTO_TEST_CASE(the_format_is_given_or_is_known_by_the_first_line) {
  file_name = "events.log";
  BOOST_TEST(copy("\n{\"id\": 1}\n") == "1|NULL");
  file_name = "events.csv";
  BOOST_TEST(copy("{\"id\": 1}\n", "", "(FORMAT ndjson)") == "1|NULL");
  file_name = "guids.txt";
  BOOST_TEST(copy("{0A-1B},1\n", "(name, id)", "(HEADER false)") == "1|{0A-1B}");
  BOOST_TEST(copy("{0A-1B}\nid,name\n1,a\n") == "1|a");
  BOOST_TEST(copy("{\"version\": 2}\nid,name\n1,a\n", "", "(SKIP 1)") == "1|a");
}

BOOST_AUTO_TEST_CASE(values_keep_every_digit) {
  definition = "l LONG, m DECIMAL(38, 10), d DOUBLE, b BOOL, ts TIMESTAMP(9), s STRING";
  BOOST_TEST(
      copy(R"({"l": 9007199254740993, "m": 1234567890123456789012345678.0123456789,)"
           R"( "d": -Infinity, "b": true, "ts": "2026-01-02T09:30:00.000000001", "s": 1.50})") ==
      "9007199254740993|1234567890123456789012345678.0123456789|-inf|true|"
      "2026-01-02 09:30:00.000000001|1.50");
}

BOOST_AUTO_TEST_CASE(a_text_column_gets_a_string_unescaped_and_a_nested_value_as_written) {
  BOOST_TEST(copy(R"({"name": "\"\u00e9\ud83d\ude00\n"})") == "NULL|\"é😀\n");
  BOOST_TEST(copy(R"({"name": {"a": [1, null, {}]} , "id": 1})") == R"(1|{"a": [1, null, {}]})");
  BOOST_TEST(copy(R"({"name": [ ] })") == "NULL|[ ]");
}

BOOST_AUTO_TEST_CASE(an_unknown_key_is_an_error_unless_columns_are_listed) {
  const char* text = "{\"id\": 1}\n{\"age\": {\"id\": 3}, \"id\": 2}\n";
  CHECK_CONTAINS(copy(text), "in.jsonl, line 2, column age: this is an extra column");
  BOOST_TEST(copy(text, "(id)") == "1|NULL; 2|NULL");
}

BOOST_AUTO_TEST_CASE(a_malformed_line_is_named) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {R"({"id": [1]})", ", column id: cannot convert '[1]' to INT"},
      {R"({"id": 1.5})", ", column id: '1.5' would lose digits"},
      {R"({"id": 1, "id": null})", ", column id: the object has this key twice"},
      {R"({"name": 12abc})", ", column name: \"12abc\" is not a JSON value"},
      {R"({"name": [nul]})", ", column name: \"nul\" is not a JSON value"},
      {R"({"name": "\x"})", ", column name: the line is not valid JSON"},
      {R"({"name": )" + std::string(5000, '[') + "}", ", column name: the value passes the limit"},
      {R"({"id": 1 "name": "a"})", ": the line is not valid JSON"},
      {R"({"id": 1,})", ": the line is not valid JSON"},
      {R"({"name": "a})", ": the line is not valid JSON"},
      {R"({"id": 1} {"id": 2})", ": there is more after the object"},
      {R"({"id": 1)", ": the line is not a whole JSON object"},
      {R"([{"id": 1}])", ": the line is not a whole JSON object"},
  };
  for (const auto& [line, cause] : cases)
    CHECK_CONTAINS(copy("{\"id\": 0}\n\n" + line + "\n"), "in.jsonl, line 3" + cause);
}

BOOST_AUTO_TEST_CASE(a_string_stays_text_unless_it_is_a_date_or_a_time) {
  BOOST_TEST(inferred({"true", "null"}) == "bool");
  BOOST_TEST(inferred({"1", "-2"}) == "int64");
  BOOST_TEST(inferred({"1", "2.5"}) == "double");
  BOOST_TEST(inferred({"123456789012345678901234"}) == "string");
  BOOST_TEST(inferred({"1", "\"2\""}) == "string");
  BOOST_TEST(inferred({"\"true\""}) == "string");
  BOOST_TEST(inferred({"\"20260102\""}) == "string");
  BOOST_TEST(inferred({"\"2026-01-02\"", "\"\""}) == "string");
  BOOST_TEST(inferred({"[1]"}) == "string");
  BOOST_TEST(inferred({"\"2026-01-02\""}) == "date32[day]");
  BOOST_TEST(inferred({"\"2026-01-02T09:30:00\""}) == "timestamp[us]");
}

BOOST_AUTO_TEST_CASE(a_query_gets_the_keys_of_all_objects_and_folders) {
  folder.write("day=2026-01-31/a.jsonl", "{\"a\": 1}\n{\"b\": \"x\"}\n");
  folder.write("day=2026-02-01/a.jsonl", "");
  folder.write("day=2026-02-28/a.jsonl", "{\"c\": true, \"A\": 2.5}\n");
  const std::string from = fmt::format(" FROM '{}'", folder.path().string());
  BOOST_TEST(answer(session, "SELECT *" + from) ==
             "1.0|NULL|NULL|2026-01-31; NULL|x|NULL|2026-01-31; 2.5|NULL|true|2026-02-28");
  BOOST_TEST(answer(session, "SELECT c" + from) == "NULL; NULL; true");
  BOOST_TEST(answer(session, "SELECT count(*)" + from) == "3");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace weft::test
