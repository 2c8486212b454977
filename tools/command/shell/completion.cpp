#include "completion.hpp"

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>
#include <sstream>

#include <weft/script_text.hpp>

#include "lookup.hpp"

namespace weft::command {
namespace {

using Kind = Lexeme::Kind;
using Names = std::vector<std::string>;

constexpr const char* first_keywords =
    "alter begin commit copy create define delete describe drop explain flush from insert let load "
    "replay rollback select show subscribe truncate unsubscribe update use values with";
constexpr const char* keywords =
    "add aggregate all analyze and anti any as asc asof between by case column create cross cube "
    "current database default desc dimension distinct else end escape except exclude exists false "
    "fetch filter first following from full function group grouping groups having if ignore ilike "
    "imdc in inner insert intersect interval into is join last left like limit memory natural not "
    "null nulls offset on or order outer over partition partitioned persistent preceding qualify "
    "query range replace right rollup row rows select semi set sets similar sorted stream table "
    "then to true unbounded union using values view when where window with within "
    "bigint blob bool boolean date decimal double float int integer long short string symbol time "
    "timestamp timestamptz tinyint varchar";
constexpr const char* shown_things =
    "all columns databases functions imdcs jobs partitions queries streams tables views workers";
constexpr const char* before_tables =
    "copy describe flush from imdc into join replay stream subscribe table truncate unsubscribe "
    "update view";

Names words_of(const char* list) {
  Names words;
  std::istringstream in(list);
  for (std::string word; in >> word;) words.push_back(word);
  return words;
}

/// A name as it is compared. Its closing quote may be missing.
std::string key_of(std::string_view spelling) {
  if (!spelling.starts_with('"')) return lower_case(spelling);
  std::string name;
  for (size_t at = 1; at < spelling.size(); ++at) {
    at += spelling[at] == '"';
    if (at < spelling.size()) name += spelling[at];
  }
  return lower_case(name);
}

Completion completion_of(std::string_view typed, size_t from, Names choices) {
  Completion found{from, "", std::move(choices)};
  if (found.choices.empty()) return found;
  std::string shared = found.choices.front();
  for (const std::string& choice : found.choices) {
    const std::string left = lower_case(shared);
    shared.resize(std::ranges::mismatch(left, lower_case(choice)).in1 - left.begin());
  }
  while (!shared.empty() && (found.choices.front()[shared.size()] & 0xc0) == 0x80)
    shared.pop_back();
  if (found.choices.size() == 1 || key_of(shared).size() > key_of(typed).size())
    found.replacement = std::move(shared);
  return found;
}

/// Gathers what could follow the lexemes before one word of a statement.
class Choices {
 public:
  Choices(Session& session, std::vector<Lexeme> statement, std::string_view typed)
      : session_(session), statement_(std::move(statement)), typed_(typed), key_(key_of(typed)) {}

  /// `place` is how many lexemes come before the word.
  Names at(size_t place) && {
    const std::string previous = key_at(place - 1);
    if (place == 0) {
      offer_keywords(first_keywords);
    } else if (previous == ".") {
      offer_members(key_at(place - 2));
    } else if (place == 1 && previous == "show") {
      offer_keywords(shown_things);
    } else if (previous == "use" || previous == "database") {
      offer_names(first_column("SHOW DATABASES"));
    } else if (std::ranges::count(words_of(before_tables), previous) != 0) {
      offer_names(relations());
      offer_names(databases(), ".");
      if (!typed_.empty()) offer_functions("NOT IN");
      if (found_.empty()) offer_keywords(keywords);
    } else {
      offer_columns("");
      if (!typed_.empty()) {
        offer_keywords(keywords);
        offer_functions("IN");
        if (found_.empty() || previous == "on") offer_names(relations());
        if (found_.empty()) offer_functions("NOT IN");
      }
    }
    Names choices;
    for (auto& [key, choice] : found_) choices.push_back(std::move(choice));
    return choices;
  }

 private:
  /// Empty outside the statement.
  std::string key_at(size_t place) const {
    return place < statement_.size() ? key_of(statement_[place].text) : "";
  }

  /// Nothing if the query fails, as it may for what is half typed.
  Names first_column(const std::string& query) const {
    Names names;
    try {
      for (auto& row : look_up(session_, query)) names.push_back(std::move(row.front()));
    } catch (const Error& failure) {
      if (failure.kind() == ErrorKind::cancelled) throw;
    }
    return names;
  }

  Names databases() const {
    return first_column("SELECT name FROM system.databases UNION ALL SELECT 'system'");
  }

  Names relations() const {
    Names names = first_column("SHOW TABLES");
    for (const char* query : {"SELECT name FROM system.streams", "SELECT name FROM system.imdcs"})
      std::ranges::move(first_column(query), std::back_inserter(names));
    return names;
  }

  /// Whether `name` fits, and is new. The first offer of a name stands.
  bool wants(const std::string& name) const {
    const std::string key = lower_case(name);
    return key.starts_with(key_) && !found_.contains(key);
  }

  void offer_names(const Names& names, const char* suffix = "") {
    for (const std::string& name : names) {
      if (wants(name)) found_[lower_case(name)] = spelt_in_sql(name) + suffix;
    }
  }

  void offer_keywords(const char* list) {
    if (typed_.starts_with('"')) return;
    const bool in_capitals = typed_.empty() || typed_ != key_;
    for (const std::string& word : words_of(list)) {
      if (!wants(word)) continue;
      std::string& spelling = found_[word] = word;
      if (in_capitals)
        std::ranges::transform(word, spelling.begin(), [](char c) { return c - 'a' + 'A'; });
    }
  }

  /// `test` says whether they are those that give a value, or the others.
  void offer_functions(const std::string& test) {
    for (const std::string& name : first_column("SELECT name FROM system.functions WHERE kind " +
                                                test + " ('scalar', 'aggregate', 'window')")) {
      // A word that is reserved elsewhere may still be called.
      const bool is_word =
          name.find_first_not_of("abcdefghijklmnopqrstuvwxyz") == std::string::npos;
      if (wants(name)) found_[lower_case(name)] = (is_word ? name : spelt_in_sql(name)) + '(';
    }
  }

  void offer_members(const std::string& owner) {
    offer_columns(owner);
    if (found_.empty()) offer_names(first_column("SHOW TABLES FROM " + spelt_in_sql(owner)));
  }

  /// Those of the tables and files that the statement names, or of the one called `owner`. If it
  /// names none yet, those of every stored table.
  void offer_columns(const std::string& owner) {
    std::set<std::string> known;
    for (const std::string& name : relations()) known.insert(lower_case(name));
    std::set<std::string> named;
    for (size_t i = 0; i < statement_.size(); ++i) {
      const bool is_qualified = key_at(i - 1) == ".";
      const std::string before = key_at(is_qualified ? i - 3 : i - 1);
      const bool is_read = before == "from" || before == "join" || before == "into";
      const Kind kind = statement_[i].kind;
      const bool is_table = kind == Kind::name && known.contains(key_at(i));
      const bool is_elsewhere =
          is_read && (kind == Kind::string || (kind == Kind::name && is_qualified));
      if (!is_table && !is_elsewhere) continue;
      const std::string alias = key_at(key_at(i + 1) == "as" ? i + 2 : i + 1);
      if (!owner.empty() && owner != key_at(i) && owner != alias) continue;
      named.insert((is_qualified ? spelt_in_sql(key_at(i - 2)) + '.' : "") +
                   std::string(statement_[i].text));
    }
    for (const std::string& relation : named) offer_names(first_column("DESCRIBE " + relation));
    if (named.empty() && owner.empty() && !typed_.empty())
      offer_names(first_column("SELECT DISTINCT name FROM system.columns"));
  }

  Session& session_;
  std::vector<Lexeme> statement_;
  std::string_view typed_;
  std::string key_;
  std::map<std::string, std::string> found_;
};

}  // namespace

Completion complete_statement(Session& session, std::string_view text, size_t cursor,
                              bool local_paths) {
  std::vector<Lexeme> statement;
  for_each_lexeme(text.substr(0, cursor), [&](const Lexeme& lexeme) {
    statement.push_back(lexeme);
    if (lexeme.text == ";") statement.clear();
  });
  std::string_view typed;
  if (!statement.empty() && statement.back().text.end() == text.begin() + cursor &&
      (statement.back().kind == Kind::name || statement.back().kind == Kind::unclosed)) {
    typed = statement.back().text;
    statement.pop_back();
  }
  const size_t from = cursor - typed.size();
  if (typed.starts_with("/*") || (typed.starts_with('\'') && !local_paths)) return {};
  if (typed.starts_with('\'')) {
    Completion paths = complete_path(typed.substr(1), from + 1);
    for (size_t at = 0; (at = paths.replacement.find('\'', at)) != std::string::npos; at += 2)
      paths.replacement.insert(at, 1, '\'');
    if (paths.choices.size() == 1 && !paths.replacement.ends_with('/')) paths.replacement += '\'';
    return paths;
  }
  const size_t place = statement.size();
  for_each_lexeme(text.substr(cursor), [&](const Lexeme& lexeme) { statement.push_back(lexeme); });
  return completion_of(typed, from, Choices(session, std::move(statement), typed).at(place));
}

Completion complete_word(std::string_view typed, size_t from, const Names& words) {
  std::set<std::string> fitting;
  for (const std::string& word : words) {
    if (lower_case(word).starts_with(lower_case(typed))) fitting.insert(word);
  }
  return completion_of(typed, from, {fitting.begin(), fitting.end()});
}

Completion complete_path(std::string_view typed, size_t from) {
  const size_t name_at = typed.rfind('/') + 1;
  const std::string_view start = typed.substr(name_at);
  Names names;
  std::error_code unreadable;
  for (const auto& entry : std::filesystem::directory_iterator(
           name_at == 0 ? "." : typed.substr(0, name_at), unreadable)) {
    const std::string name = entry.path().filename();
    if (!start.empty() || !name.starts_with('.'))
      names.push_back(entry.is_directory(unreadable) ? name + '/' : name);
  }
  return complete_word(start, from + name_at, names);
}

}  // namespace weft::command
