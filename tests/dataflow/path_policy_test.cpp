#include "dataflow/plan/path_policy.hpp"

#include <boost/test/unit_test.hpp>

#include "dataflow/exec/read_files.hpp"
#include "dataflow/plan/file_list.hpp"
#include "dataflow/plan/file_slice.hpp"
#include "dataflow/plan/path_pattern.hpp"
#include "tests/support/sql.hpp"

namespace weft::test {
namespace {

namespace fs = std::filesystem;

/// `open` is allowed, by way of the link `door`, but for the server's own `open/data`.
struct Confined {
  Confined() {
    for (const char* name : {"open/a.csv", "open/sub/b.csv", "open/data/own.csv", "opener/a.csv",
                             "secret/a.csv", "secret/b.csv"})
      folder.write(name, "n\n1\n");
    fs::create_symlink("open", root / "door");
    policy = plan::PathPolicy({root / "door"}, {root / "door/data", root / "open/keys"});
  }

  /// The files, from the root, or else the error.
  std::string found(const std::string& pattern) const {
    std::string text;
    try {
      for (const UserPath& file : plan::expand_pattern(root / pattern, policy, {}).files)
        text += fs::path(file.resolved).lexically_relative(root).string() + ' ';
    } catch (const Error& failure) {
      return failure.cause();
    }
    return text;
  }

  std::string refusal_of(const std::string& path) const {
    return (root / path).string() + " is outside the folders that this server allows";
  }

  TemporaryFolder folder;
  fs::path root = fs::canonical(folder.path());
  plan::PathPolicy policy;
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(path_policy_test, Confined)

BOOST_AUTO_TEST_CASE(paths_links_and_globs_that_stay_inside_are_found) {
  fs::create_symlink("../a.csv", root / "open/sub/near.txt");
  fs::create_symlink(root / "door/sub", root / "open/_far");
  BOOST_TEST(found("open/a.csv") == "open/a.csv ");
  BOOST_TEST(found("door/sub/../../open/./a.csv") == "open/a.csv ");
  BOOST_TEST(found("open/_far/near.txt") == "open/a.csv ");
  BOOST_TEST(found("door/s?b/*.csv") == "open/sub/b.csv ");
  BOOST_TEST(found("open/sub/") == "open/sub/b.csv open/a.csv ");
  CHECK_CONTAINS(found("open/absent.csv"), "there is no file or folder");
}

BOOST_AUTO_TEST_CASE(what_is_outside_is_refused_alike_whether_or_not_it_exists) {
  fs::create_symlink("../secret", root / "open/to_present");
  fs::create_symlink("../absent", root / "open/to_absent");
  fs::create_symlink("open", root / "other_door");
  for (const char* path : {"secret/a.csv",
                           "secret/absent.csv",
                           "absent/a.csv",
                           "opener/a.csv",
                           "",
                           "open/..",
                           "*",
                           "*/a.csv",
                           "secret/*.csv",
                           "secret/*.absent",
                           "open/../secret/a.csv",
                           "other_door/a.csv",
                           "open/absent/../../secret/a.csv",
                           "secret/../open/a.csv",
                           "absent/../open/a.csv",
                           "open/to_present/a.csv",
                           "open/to_present/absent.csv",
                           "open/to_absent/a.csv",
                           "open/to_present/../open/a.csv",
                           "open/to_present/*"})
    BOOST_TEST(found(path) == refusal_of(path));
}

BOOST_AUTO_TEST_CASE(a_link_that_leads_out_fails_a_folder_or_a_glob_that_meets_it) {
  for (const char* target : {"../../secret", "../../secret/a.csv", "../../absent", "../data"}) {
    fs::create_symlink(target, root / "open/sub/link");
    for (const char* pattern : {"open", "open/**/*.csv", "open/sub/l*"})
      BOOST_TEST(found(pattern) == refusal_of("open/sub/link"));
    BOOST_TEST(found("open/sub/*/a.csv") == refusal_of("open/sub/link/a.csv"));
    BOOST_TEST(found("open/sub/*/*.csv") == refusal_of("open/sub/link/"));
    fs::remove(root / "open/sub/link");
  }
}

BOOST_AUTO_TEST_CASE(the_servers_own_folders_are_refused_by_name_and_left_out_of_listings) {
  for (const char* path : {"open/data", "open/data/own.csv", "door/data/*", "open/keys/new"})
    BOOST_TEST(found(path) == refusal_of(path));
  BOOST_TEST(found("open") == "open/a.csv open/sub/b.csv ");
  BOOST_TEST(found("open/*/*.csv") == "open/sub/b.csv ");
}

BOOST_AUTO_TEST_CASE(nothing_is_allowed_unless_it_is_named) {
  policy = plan::PathPolicy({}, {});
  BOOST_TEST(found("open/a.csv") == refusal_of("open/a.csv"));
  BOOST_CHECK_THROW(policy.admit("README.md"), Error);
  BOOST_CHECK_THROW(plan::PathPolicy({root / "absent"}, {}), Error);
}

BOOST_AUTO_TEST_CASE(a_zero_byte_and_a_loop_of_links_are_errors) {
  fs::create_symlink("loop", root / "open/loop");
  CHECK_CONTAINS(found("open/loop"), "too many links");
  CHECK_CONTAINS(found(std::string("open/data\0", 10) + "/own.csv"), "zero byte");
}

BOOST_AUTO_TEST_CASE(a_file_to_be_written_need_not_exist_but_must_be_inside) {
  policy.admit(root / "door/sub/new.csv").open(O_WRONLY | O_CREAT);
  BOOST_TEST(fs::exists(root / "open/sub/new.csv"));
  BOOST_TEST(policy.admit(root / "door/x/y.csv").resolved == (root / "open/x/y.csv").string());
  fs::create_symlink("../secret/new.csv", root / "open/dangling");
  BOOST_CHECK_THROW(policy.admit(root / "open/dangling"), Error);
}

BOOST_AUTO_TEST_CASE(a_link_swapped_in_after_planning_is_not_followed) {
  const InputFile file = plan::list_files(root / "open/sub", policy, {}, {}, {}).at(0);
  const Schema columns{{"n", types::int64}};
  const auto read = [part = plan::slices_of(file, columns).at(0), &columns] {
    SliceReader reader(columns);
    reader.open(*part.slice);
    return reader.next()->rows;
  };
  BOOST_TEST(read() == 1U);
  fs::remove(root / "open/sub/b.csv");
  fs::create_symlink("../../secret/b.csv", root / "open/sub/b.csv");
  BOOST_CHECK_THROW(read(), Error);
  fs::remove_all(root / "open/sub");
  fs::create_symlink("../secret", root / "open/sub");
  BOOST_CHECK_THROW(read(), Error);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace weft::test
