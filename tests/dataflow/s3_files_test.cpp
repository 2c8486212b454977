#include <arrow/type.h>
#include <boost/test/unit_test.hpp>

#include "codecs/errors.hpp"
#include "codecs/file_system.hpp"
#include "codecs/hash.hpp"
#include "dataflow/plan/path_pattern.hpp"
#include "tests/support/lake.hpp"
#include "tests/support/s3_server.hpp"

namespace weft::test {
namespace {

struct Bucket : Lake {
  Bucket() {
    static const S3Server server;
    put_ids("lake/k=a%2Fb/0.parquet", "[1, 2, 3]");
    put_ids("lake/k=c/0.parquet", "[4]");
    put_ids("lake/k=c/_hidden.parquet", "[5]");
    put_ids("lakeside/0.parquet", "[6]");
  }

  static void put(const std::string& key, std::string_view contents) {
    const FileSystem bucket("s3://weft");
    auto out = bucket.create(key);
    out.write(bytes_of(contents));
    out.finish();
  }

  void put_ids(const std::string& key, const std::string& ids) const {
    put(key, contents_of(write_parquet("a.parquet", {{"id", arrow::int32(), ids}})));
  }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(s3_files_test, Bucket)

BOOST_AUTO_TEST_CASE(a_file_a_folder_and_a_glob_are_read_and_pruned) {
  for (const std::string path : {"lake", "lake/", "lake/*/0.parquet", "la?e/**/[0-9].parquet"})
    BOOST_TEST(ask("SELECT k, sum(id) FROM 's3://weft/" + path + "' GROUP BY k") == "a/b|6; c|4");
  BOOST_TEST(ask("FROM 's3://weft/lake/k=c/0.parquet'") == "4|c");
  CHECK_CONTAINS(plan("FROM 's3://weft/lake' WHERE id = 3"), "1 of 2 files, 1 of 3 row groups");
  Session cluster = Session::open({.workers = 2});
  BOOST_TEST(answer(cluster,
                    "CREATE TABLE t (id INT, k STRING); COPY t FROM 's3://weft/lake'; SELECT "
                    "sum(id) FROM t") == "10");
}

BOOST_AUTO_TEST_CASE(a_big_text_file_is_read_in_pieces) {
  std::string text = "id,note\n";
  for (int id = 1; id <= 600'000; ++id) text += fmt::format("{},\"one line\nand more\"\n", id);
  put("text/big.csv", text);
  BOOST_TEST(ask("SELECT sum(id), count(DISTINCT note) FROM 's3://weft/text/big.csv'") ==
             "180000300000|1");
}

BOOST_AUTO_TEST_CASE(what_is_not_there_is_named) {
  CHECK_CONTAINS(failure("FROM 's3://weft/lak'"), "there is no file or folder s3://weft/lak");
  CHECK_CONTAINS(failure("FROM 's3://weft/lake/*.csv'"), "no file matches s3://weft/lake/*.csv");
  CHECK_CONTAINS(failure_of(session, "FROM 's3://name:word@weft/lake'"),
                 "must not hold credentials");
}

BOOST_AUTO_TEST_CASE(a_server_reaches_only_the_prefixes_that_it_allows) {
  const auto found = [](const plan::PathPolicy& policy, const std::string& pattern) -> std::string {
    try {
      return std::to_string(plan::expand_pattern(pattern, policy, {}).files.size());
    } catch (const Error& failure) {
      return failure.cause();
    }
  };
  CHECK_CONTAINS(found({{folder.path()}, {}}, "s3://weft/lake"), "is outside");
  const plan::PathPolicy policy({"s3://weft/lake/"}, {"s3://weft/lake/k=c?region=us-east-1"});
  BOOST_TEST(found(policy, "s3://weft/lake") == "1");
  for (const char* path : {"s3://weft", "s3://weft/lakeside", "s3://weft/lake*/0.parquet",
                           "s3://weft/lake/../lakeside", "s3://weft/lake/k=c/0.parquet"})
    CHECK_CONTAINS(found(policy, path), "is outside");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace weft::test
