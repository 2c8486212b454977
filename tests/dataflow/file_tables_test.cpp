#include <sys/resource.h>

#include <random>

#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <boost/test/unit_test.hpp>
#include <fmt/format.h>

#include "codecs/errors.hpp"
#include "dataflow/exec/read_files.hpp"
#include "dataflow/plan/file_list.hpp"
#include "dataflow/plan/file_slice.hpp"
#include "tests/support/duckdb.hpp"
#include "tests/support/lake.hpp"

namespace weft::test {
namespace {

namespace fs = std::filesystem;

JsonColumn longs(std::string name, std::string values) {
  return {std::move(name), arrow::int64(), std::move(values)};
}

/// Orders on the 1st and the 2nd, and trades on the 2nd and the 3rd.
struct Market : Lake {
  Market() {
    write_parquet("orders/day=2026-01-01/a.parquet", {longs("id", "[1, 2, 3]")});
    write_parquet("orders/day=2026-01-02/a.parquet", {longs("id", "[1, 2]")});
    write_parquet("orders/day=2026-01-02/b.parquet", {longs("id", "[4]")});
    write_parquet("trades/day=2026-01-02/a.parquet", {longs("id", "[2, 4, 4]")});
    write_parquet("trades/day=2026-01-03/a.parquet", {longs("id", "[1]")});
    ask("CREATE VIEW orders AS FROM '@/orders'; CREATE VIEW trades AS FROM "
        "read_parquet('@/trades/*/*');"
        "CREATE FUNCTION sizes(o TABLE, t TABLE) AS "
        "SELECT group_key(), (SELECT count(*) FROM o), (SELECT count(*) FROM t)");
  }

  bool has_one_stage(const std::string& query) {
    return plan(query).find("stage 2") == std::string::npos;
  }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(file_tables_test, Lake)

BOOST_FIXTURE_TEST_CASE(folders_with_the_same_keys_are_joined_and_grouped_in_place, Market) {
  const std::string query =
      "SELECT day, count(t.id) FROM orders o LEFT JOIN trades t USING (day, id) GROUP BY day";
  BOOST_TEST(ask(query) == "2026-01-01|0; 2026-01-02|3");
  BOOST_TEST(has_one_stage(query));
}

BOOST_FIXTURE_TEST_CASE(folders_are_the_groups_of_mr, Market) {
  for (const std::string column : {"", ", 'day'"}) {
    const std::string query =
        "FROM mr(multiTableRepartitionDS([(FROM orders), (FROM trades)]" + column + "), sizes)";
    BOOST_TEST(ask(query) == "2026-01-01|3|0; 2026-01-02|3|3; 2026-01-03|0|1");
    BOOST_TEST(plan(query).find("shuffle") == std::string::npos);
  }
  BOOST_TEST(ask("SELECT key FROM sources(sqlDS((FROM orders WHERE day > '2026-01-01')))") ==
             "2026-01-02");
  BOOST_TEST(ask("SELECT count(*) FROM sources(sqlDS((FROM read_parquet('@/orders', "
                 "hive_partitioning = false))))") == "1");
}

BOOST_FIXTURE_TEST_CASE(folders_align_with_a_stored_table, Market) {
  ask("CREATE DATABASE d PARTITIONED BY VALUE; CREATE TABLE d.t (id INT, day DATE) PARTITIONED BY "
      "day;"
      "INSERT INTO d.t FROM trades");
  const std::string query = "SELECT day, id FROM orders JOIN d.t USING (day, id)";
  BOOST_TEST(ask(query) == "2026-01-02|2; 2026-01-02|4; 2026-01-02|4");
  BOOST_TEST(has_one_stage(query));
  BOOST_TEST(ask("FROM mr(multiTableRepartitionDS([(FROM orders), (FROM d.t)]), sizes)") ==
             "2026-01-01|3|0; 2026-01-02|3|3; 2026-01-03|0|1");
}

BOOST_FIXTURE_TEST_CASE(an_imdc_computes_only_the_folders_that_changed, Market) {
  ask("CREATE IMDC totals AS SELECT day, sum(id) FROM orders GROUP BY day");
  write_parquet("orders/day=2026-01-02/b.parquet", {longs("id", "[40]")});
  BOOST_TEST(ask("FROM totals") == "2026-01-01|6; 2026-01-02|43");
  BOOST_TEST(ask("SELECT groups_computed FROM system.imdcs") == "3");
}

BOOST_FIXTURE_TEST_CASE(workers_give_the_same_rows, Market) {
  Session cluster = Session::open({.workers = 2});
  BOOST_TEST(answer(cluster, placed("SELECT day, sum(id) FROM '@/orders' JOIN '@/trades' USING "
                                    "(day, id) GROUP BY day")) == "2026-01-02|10");
}

BOOST_AUTO_TEST_CASE(a_few_big_folders_stay_in_place_but_one_alone_is_spread) {
  ask("COPY (SELECT range % 2 AS k, range AS id FROM range(1200000)) TO '@/t' (FORMAT parquet, "
      "PARTITION_BY k)");
  const std::string query = "SELECT count(*) FROM '@/t' a JOIN '@/t' b USING (k, id)";
  BOOST_TEST(ask(query) == "1200000");
  BOOST_TEST(plan(query).find("shuffle") == std::string::npos);
  CHECK_CONTAINS(plan(query + " WHERE k = 0"), "shuffle");
}

BOOST_AUTO_TEST_CASE(keys_are_typed_and_codes_stay_text) {
  write_parquet("n=10/code=000001/at=2026-01-02 09%3A30%3A00/x=1.5/a.parquet", {longs("v", "[1]")});
  write_parquet("n=-9/code=600000/at=2026-01-02 10%3A00%3A00/x=NULL/a.parquet",
                {longs("v", "[2]")});
  BOOST_TEST(ask("SELECT n + 1, code, hour(\"at\"), x || '', v FROM '@'") ==
             "-8|600000|10|NULL|2; 11|000001|9|1.5|1");
  BOOST_TEST(ask("SELECT x * 2 FROM read_parquet('@', hive_types = {'x': DOUBLE})") == "NULL; 3.0");
  BOOST_TEST(ask("SELECT max(n) FROM read_parquet('@', hive_types_autocast = 0)") == "10");
  CHECK_CONTAINS(failure("FROM read_parquet('@', hive_types = {'x': 'DATE'})"),
                 "in the name of its folder, column x");
}

BOOST_AUTO_TEST_CASE(a_folder_stands_for_a_column_of_its_name_unless_it_was_typed) {
  write_parquet("k=1/a.parquet", {{"k", arrow::int32(), "[7]"}});
  BOOST_TEST(ask("FROM '@'") == "1");
  BOOST_TEST(ask("FROM '@/k=1'") == "7");
  BOOST_TEST(ask("FROM read_parquet('@', hive_partitioning => false)") == "7");
}

BOOST_AUTO_TEST_CASE(columns_that_differ_in_order_width_and_presence_are_united) {
  write_parquet("a.parquet", {{"id", arrow::int16(), "[1]"},
                              {"name", arrow::utf8(), R"(["x"])"},
                              {"note", arrow::null(), "[null]"}});
  write_parquet(
      "b.parquet",
      {{"price", arrow::float64(), "[2.5]"}, longs("ID", "[5000000000]"), longs("note", "[3]")});
  folder.write("c.csv", "name,id\ny,7\n");
  BOOST_TEST(ask("FROM '@'") == "1|x|NULL|NULL; 5000000000|NULL|3|2.5; 7|y|NULL|NULL");
  BOOST_TEST(ask("SELECT id, f LIKE '%b.parquet' FROM read_parquet(['@/b.parquet', '@/a.parquet'], "
                 "union_by_name = true, filename = 'f')") == "5000000000|true; 1|false");
  CHECK_CONTAINS(plan("FROM '@/*.parquet' WHERE price > 1"), "1 of 2 files");
}

BOOST_AUTO_TEST_CASE(options_name_and_type_the_columns_of_text) {
  folder.write("a.csv", "a,b\n1,2\n");
  BOOST_TEST(ask("SELECT a || b FROM read_csv_auto('@/a.csv', all_varchar = true)") == "12");
  BOOST_TEST(ask("FROM read_csv('@/a.csv', types = {'B': 'DECIMAL(4, 2)'})") == "1|2.00");
  BOOST_TEST(ask("FROM read_csv('@/a.csv', types = ['DOUBLE'])") == "1.0|2");
  BOOST_TEST(
      ask("SELECT y FROM read_csv('@/a.csv', header = true, columns = {x: 'INT', y: 'DOUBLE'})") ==
      "2.0");
  BOOST_TEST(ask("SELECT y FROM read_csv('@/a.csv', header = false, names = ['x', 'y'])") ==
             "b; 2");
  BOOST_TEST(
      ask("SELECT * FROM read_csv('@/a.csv') x, read_csv('@/a.csv', types = ['DOUBLE']) y") ==
      "1|2|1.0|2");
  CHECK_CONTAINS(failure("FROM read_csv('@/a.csv', columns = {x: 'INT', y: 'INT'})"),
                 "header = false");
  CHECK_CONTAINS(failure("FROM read_csv('@/a.csv', types = {c: 'INT'})"), "no column c");
  folder.write("a.jsonl", "{\"a\": 1, \"b\": [2]}\n");
  BOOST_TEST(ask("FROM read_json('@/a.jsonl', format = 'newline_delimited', columns = {a: "
                 "'DOUBLE', c: 'INT'})") == "1.0|NULL");
}

BOOST_AUTO_TEST_CASE(a_wrong_call_says_what_is_wrong) {
  write_parquet("a.parquet", {longs("filename", "[1]")});
  CHECK_CONTAINS(failure("FROM read_parquet('@', file_row_number = true)"),
                 "does not support the option file_row_number");
  CHECK_CONTAINS(failure("FROM read_parquet('@', filename = true)"),
                 "have a column filename already");
  CHECK_CONTAINS(failure("FROM read_parquet('@', '@')"), "as a list");
  CHECK_CONTAINS(failure("FROM read_parquet()"), "needs a path");
  CHECK_CONTAINS(failure("FROM read_parquet(['@', '@/*.pq'])"), placed("no file matches @/*.pq"));
  CHECK_CONTAINS(failure("FROM 'gs://bucket/a.parquet'"), "s3://BUCKET/KEY");
}

BOOST_FIXTURE_TEST_CASE(folders_and_row_groups_that_cannot_match_are_not_read, Market) {
  CHECK_CONTAINS(plan("FROM orders WHERE dayofmonth(day) = 2"), "2 of 3 files, 2 of 4 row groups");
  CHECK_CONTAINS(plan("FROM orders WHERE id = 3"), "1 of 3 files, 1 of 4 row groups");
  CHECK_CONTAINS(plan("FROM orders WHERE id IS NULL"), "0 of 3 files");
  BOOST_TEST(ask("SELECT count(*) FROM orders WHERE day = '2027-01-01'") == "0");
}

BOOST_AUTO_TEST_CASE(statistics_never_hide_a_row) {
  const std::string long_text(5'000, 'z');
  write_parquet("a.parquet", {{"x", arrow::float64(), "[1, NaN, -0.0, -1, null, null]"},
                              {"u", arrow::uint32(), "[1, 4000000000, 2, 3, 4, 5]"},
                              {"s", arrow::utf8(),
                               fmt::format(R"(["a", "é", "b", "{}", "", null])", long_text)}});
  const auto count = [&](const std::string& condition) {
    return ask("SELECT count(*) FROM '@' WHERE " + condition);
  };
  BOOST_TEST(count("x > 5") == "1");
  BOOST_TEST(count("x = 'NaN'::DOUBLE") == "1");
  BOOST_TEST(count("x = 0") == "1");
  BOOST_TEST(count("x IS NULL") == "2");
  BOOST_TEST(count("u > 3000000000") == "1");
  BOOST_TEST(count("s > 'zz'") == "2");
  BOOST_TEST(count("s = ''") == "1");
  // The column is read as another type, in which its values are other keys.
  write_parquet("b.parquet", {{"m", arrow::decimal128(4, 2), R"(["1.96", "1.97"])"}});
  BOOST_TEST(ask("SELECT count(*) FROM read_parquet('@/b.parquet', types = {m: 'DECIMAL(4, 1)'}) "
                 "WHERE m >= 2") == "2");
}

BOOST_AUTO_TEST_CASE(random_conditions_on_a_lake_agree_with_duckdb) {
  const std::vector<std::pair<std::string, std::string>> columns{
      {"k", "{} % 5"},
      {"i", "({} * 200 - 5000)::INT"},
      {"u", "({}::UBIGINT * 400000000000000000)"},
      {"x", "CASE WHEN {0} % 11 = 0 THEN 'NaN'::DOUBLE ELSE {0} - 20.5 END"},
      {"m", "({} / 4 - 5)::DECIMAL(20, 2)"},
      {"s", "'é' || {}"},
      {"d", "DATE '1969-12-20' + {}::INT"},
      {"t", "TIMESTAMP '1969-12-31 23:40:00' + to_minutes({})"}};
  std::string values;
  for (const auto& [name, value] : columns) {
    values += fmt::format("CASE WHEN n <> {} AND range % 9001 <> 0 THEN {} END AS {}, ",
                          values.size() % 40, fmt::format(fmt::runtime(value), "n"), name);
  }
  const std::string setup = placed(
      fmt::format("CREATE TABLE t AS SELECT {} range AS id FROM (SELECT range, range // 1500 AS n "
                  "FROM range(60000));"
                  "COPY t TO '@/lake' (FORMAT parquet, PARTITION_BY k, ROW_GROUP_SIZE 2048);",
                  values));
  std::mt19937 random(1);
  const auto condition = [&] {
    static const std::array<std::string_view, 6> tests{"=", "<", "<=", ">", ">=", "<>"};
    const auto& [name, value] = columns[random() % columns.size()];
    if (random() % 8 == 0) return name + " IS NULL";
    if (name == "u") return std::string("u > 9500000000000000000");
    return fmt::format("{} {} {}", name, tests[random() % tests.size()],
                       fmt::format(fmt::runtime(value), random() % 42));
  };
  std::vector<std::string> queries;
  while (queries.size() < 150) {
    const std::string first = condition();
    const char* joiner = random() % 2 ? "AND" : "OR";
    queries.push_back(fmt::format("SELECT count(*), sum(id), max(s) FROM t WHERE {} {} {}", first,
                                  joiner, condition()));
  }
  const std::vector<Answer> theirs = ask_duckdb(setup, queries);
  ask("CREATE VIEW t AS FROM '@/lake'");
  for (size_t i = 0; i < queries.size(); ++i) {
    const std::string found = difference(ask_weft(session, queries[i]), theirs[i], RowOrder::fixed);
    BOOST_TEST(found.empty(), queries[i] << ": " << found);
  }
}

BOOST_AUTO_TEST_CASE(a_file_that_changes_between_planning_and_the_end_of_reading_says_so) {
  const Schema columns{{"id", types::int64}};
  for (const bool is_open : {false, true}) {
    const std::string path = write_parquet("a.parquet", {longs("id", "[1, 2, 3]")});
    const auto parts = plan::slices_of(plan::list_files(path, {}, {}, {}, {}).at(0), columns);
    SliceReader reader(columns);
    if (is_open) reader.open(*parts.at(0).slice);
    fs::rename(write_parquet("b.parquet", {longs("id", "[4, 5, 6]")}), path);
    try {
      if (!is_open) reader.open(*parts.at(0).slice);
      while (reader.next()) {
      }
      BOOST_ERROR("the change went unnoticed");
    } catch (const Error& failure) {
      BOOST_TEST(failure.cause() == path + " has changed since the statement began");
    }
  }
}

BOOST_AUTO_TEST_CASE(more_files_than_descriptors_are_read) {
  const std::string first = write_parquet("k=0/a.parquet", {longs("id", "[1, 2, 3]")});
  for (int k = 1; k < 600; ++k)
    fs::copy_file(first, folder.write(fmt::format("k={}/a.parquet", k), ""),
                  fs::copy_options::overwrite_existing);
  rlimit usual{};
  getrlimit(RLIMIT_NOFILE, &usual);
  const rlimit few{256, usual.rlim_max};
  setrlimit(RLIMIT_NOFILE, &few);
  BOOST_TEST(failure("CREATE TABLE t AS SELECT sum(k * id) AS total FROM '@' WHERE id > 2") ==
             "no error");
  setrlimit(RLIMIT_NOFILE, &usual);
  BOOST_TEST(ask("FROM t") == std::to_string(3 * 599 * 300));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace weft::test
