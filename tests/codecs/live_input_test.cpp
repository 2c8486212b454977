#include "codecs/live_input.hpp"

#include <unistd.h>

#include <array>
#include <thread>

#include <boost/test/unit_test.hpp>
#include <fmt/format.h>

#include "codecs/file.hpp"
#include "tests/model/random.hpp"
#include "tests/support/batch_text.hpp"
#include "tests/support/sql.hpp"

namespace weft::test {
namespace {

std::array<int, 2> make_pipe() {
  std::array<int, 2> ends{};
  BOOST_REQUIRE(pipe2(ends.data(), O_CLOEXEC) == 0);
  return ends;
}

/// A pipe into the columns `id` and `name`.
class Feed {
 public:
  explicit Feed(TextOptions options = {}, bool allows_others = false,
                FileFormat format = FileFormat::detect)
      : input(ends_[0], format, std::move(options), {{"id", types::int32}, {"name", types::string}},
              allows_others) {}

  void write(std::string_view text) const {
    writer_->write({reinterpret_cast<const uint8_t*>(text.data()), text.size()});
  }
  void close() { writer_.reset(); }

  /// Writes, and gives what can then be read with no wait: rows, and then "end" or an error.
  std::string send(std::string_view text) {
    write(text);
    return read(false);
  }

  std::string finish(std::string_view text = "") {
    write(text);
    close();
    return read(true);
  }

  std::string read(bool waits) {
    std::string seen;
    try {
      while (!over_ && (waits || input.has_more_now())) {
        const std::optional<Batch> batch = input.next();
        over_ = !batch;
        seen += batch ? text_of(*batch) : "end";
      }
    } catch (const Error& failure) {
      over_ = true;
      seen += failure.what();
    }
    return seen;
  }

 private:
  std::array<int, 2> ends_ = make_pipe();
  File reader_{ends_[0], "a pipe"};
  std::optional<File> writer_ = File(ends_[1], "a pipe");
  bool over_ = false;

 public:
  LiveInput input;
};

}  // namespace

BOOST_AUTO_TEST_SUITE(live_input_test)

BOOST_AUTO_TEST_CASE(a_lone_line_is_given_at_once_whatever_ends_it) {
  for (const std::string end : {"\n", "\r\n", "\r"}) {
    Feed csv;
    BOOST_TEST(csv.send("name;ID" + end) == "");
    BOOST_TEST(csv.send("a;1" + end) == "1|a;");
    BOOST_TEST(csv.send("b;2" + end) == "2|b;");
    Feed json;
    BOOST_TEST(json.send(R"({"id": 1})" + end) == "1|NULL;");
    Feed bare({.header = false});
    BOOST_TEST(bare.send("1,a" + end) == "1|a;");
  }
}

BOOST_AUTO_TEST_CASE(a_partial_line_and_a_quoted_line_break_wait_for_their_rest) {
  Feed feed;
  BOOST_TEST(feed.send("id,name\n1,a\n2") == "1|a;");
  BOOST_TEST(feed.send("3,\"b\r") == "");
  BOOST_TEST(feed.send("\nc\"") == "");
  BOOST_TEST(feed.send("\n4,d") == "23|b\r\nc;");
  BOOST_TEST(feed.finish() == "4|d;end");
}

BOOST_AUTO_TEST_CASE(empty_input_is_no_rows) {
  for (const char* text : {"", "\n \n", "\xEF\xBB\xBF", "id,name"})
    BOOST_TEST(Feed().finish(text) == "end");
  BOOST_TEST(Feed({}, false, FileFormat::json).finish() == "end");
}

BOOST_AUTO_TEST_CASE(a_wrong_header_is_refused_at_once) {
  BOOST_TEST(Feed().send("\n1,a\n") ==
             "standard input, line 2: the header names none of the columns\n"
             "  if there is no header, add (HEADER false)");
  CHECK_CONTAINS(Feed().send("id,nmae\n"), "standard input has no column name");
  CHECK_CONTAINS(Feed().send("id,name,age\n"), "standard input has an extra column age");
  CHECK_CONTAINS(Feed({.header = false}).send("1\n"), "standard input has no column name");
  BOOST_TEST(Feed({}, true).send("age,id,name\n30,1,a\n") == "1|a;");
}

BOOST_AUTO_TEST_CASE(parquet_and_compressed_input_are_refused) {
  BOOST_CHECK_THROW(Feed({}, false, FileFormat::parquet), Error);
  CHECK_CONTAINS(Feed().finish("PAR1\x15\x04"), "Parquet cannot be read from standard input");
  CHECK_CONTAINS(Feed().send("\x1f\x8b\x08"), "standard input is compressed");
}

BOOST_AUTO_TEST_CASE(a_spelling_of_null_is_refused_for_json) {
  CHECK_CONTAINS(Feed({.null_texts = {"NA"}}).send("{}\n"), "is JSON, but NULL is for CSV");
}

BOOST_AUTO_TEST_CASE(any_cuts_give_the_same_rows_and_the_same_fault) {
  const std::string csv = "\xEF\xBB\xBFtitle\r\nid,name\r\n1,\"é\r\n\"\"\"\r\n\r\n  \r\n2,\r\n";
  const std::string json =
      "\xEF\xBB\xBFtitle\r\n\r\n{\"name\":\"é\\r\\n\\\"\",\"id\":1}\r\n\r\n \r\n{\"id\":2}\r\n";
  const std::string rows = "1|é\r\n\";2|NULL;";
  const std::string not_utf8 =
      ": the text is not UTF-8\n"
      "  name its encoding in an option such as ENCODING 'windows-1252' or 'utf-16'";
  const std::string fault = "standard input, line ";
  const std::vector<std::pair<std::string, std::string>> cases{
      {csv + "3,c", "3|c;end"},
      {csv + "  \r\nx,c\r\n4\r\n", fault + "9, column id: cannot convert 'x' to INT"},
      {csv + "3\r\nx,d\r\n", fault + "8: the row has 1 column, but the first has 2"},
      {csv + "3,\xE9\r\n4\r\n", fault + "8" + not_utf8},
      {csv + "3,\"c\r\n4,d\r\n",
       fault + "8: a quote is opened and never closed\n  add the option ESCAPE '\\' if a backslash "
               "protects quotes, or QUOTE '' if they are plain text"},
      {json + R"({"id":3})", "3|NULL;end"},
      {json + "{\"id\":\"x\"}\r\n[]\r\n", fault + "7, column id: cannot convert 'x' to INT"},
      {json + "{\"id\":3,\"ID\":4}\r\n", fault + "7, column ID: the object has this key twice"},
      {json + "{\"name\":\"\xE9\"}\r\n", fault + "7" + not_utf8},
  };
  model::for_seeds(40, [&](model::Random& random) {
    for (const auto& [text, ending] : cases) {
      Feed feed({.skipped_lines = 1});
      const size_t longest_piece = random.pick<size_t>({1, 4, 20, 1000});
      std::string seen;
      for (size_t at = 0, size = 0; at < text.size(); at += size) {
        size = 1 + random.below(longest_piece);
        seen += feed.send(text.substr(at, size));
      }
      BOOST_TEST(seen + feed.finish() == rows + ending);
    }
  });
}

BOOST_AUTO_TEST_CASE(a_busy_pipe_loses_nothing_and_a_row_may_be_longer_than_it) {
  std::string text = "id,name\n";
  std::string expected;
  for (int id = 0; id < 100'000; ++id) {
    const std::string name(id == 50'000 ? 3'000'000 : id % 30 + 1, 'x');
    text += fmt::format("{},{}\n", id, name);
    expected += fmt::format("{}|{};", id, name);
  }
  Feed feed;
  const std::jthread writer([&] {
    feed.write(text);
    feed.close();
  });
  BOOST_CHECK(feed.read(true) == expected + "end");
}

BOOST_AUTO_TEST_CASE(another_thread_can_interrupt_the_wait) {
  Feed feed;
  feed.write("id,name\n1,");
  const std::jthread other([&] { feed.input.interrupt(); });
  BOOST_CHECK_EXCEPTION(feed.input.next(), Error, [](const Error& failure) {
    return failure.kind() == ErrorKind::cancelled;
  });
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace weft::test
