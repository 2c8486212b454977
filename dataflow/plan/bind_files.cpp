#include "dataflow/plan/bind_files.hpp"

#include <algorithm>
#include <array>

#include <fmt/ranges.h>

#include "codecs/errors.hpp"
#include "codecs/format_value.hpp"
#include "codecs/names.hpp"
#include "dataflow/plan/file_columns.hpp"
#include "dataflow/plan/file_options.hpp"
#include "dataflow/plan/file_set.hpp"
#include "dataflow/sql/parser.hpp"

namespace weft::plan {
namespace {

using Kind = ast::Expr::Kind;

struct Function {
  std::string_view name;
  FileFormat format;
};

constexpr auto functions = std::to_array<Function>({{"read_parquet", FileFormat::parquet},
                                                    {"parquet_scan", FileFormat::parquet},
                                                    {"read_csv", FileFormat::csv},
                                                    {"read_csv_auto", FileFormat::csv},
                                                    {"read_json", FileFormat::json},
                                                    {"read_json_auto", FileFormat::json},
                                                    {"read_ndjson", FileFormat::json},
                                                    {"read_ndjson_auto", FileFormat::json},
                                                    {"read_arrow", FileFormat::arrow}});

/// `a = b` as `a => b`.
ast::Expr as_named(const ast::Expr& argument) {
  if (argument.kind == Kind::named) return argument;
  if (argument.kind != Kind::call || argument.text != "=" || argument.args[0].kind != Kind::name)
    throw mistake(argument.at, "expected an option, such as hive_partitioning = false")
        .with_remedy("write several paths as a list: ['a', 'b']");
  return {.kind = Kind::named,
          .at = argument.args[0].at,
          .text = argument.args[0].text,
          .args = {argument.args[1]}};
}

/// The options of a call of `read_csv` or its like.
class Reading {
 public:
  /// `call` is a bare path if it is no call.
  Reading(const ast::Expr& call, Binder& binder) : binder_(binder), at_(call.at) {
    if (call.kind != Kind::call) return;
    const FileFormat format = std::ranges::find(functions, call.text, &Function::name)->format;
    std::vector<ast::Expr> others;
    for (const ast::Expr& argument : std::span(call.args).subspan(1)) {
      const ast::Expr option = as_named(argument);
      spell(option);
      if (take(fold_case(option.text), option.args[0], format)) continue;
      if (format == FileFormat::parquet || format == FileFormat::arrow) {
        throw mistake(option.at, "{} does not support the option {}", call.text, option.text)
            .with_remedy(suggest(
                option.text,
                std::vector<std::string>{"hive_partitioning", "hive_types", "hive_types_autocast",
                                         "union_by_name", "filename", "columns", "types"}));
      }
      says_header_ = says_header_ || same_name(option.text, "header");
      others.push_back(option);
    }
    options_ = file_options(others, binder);
    options_.format = format;
    options_.reads_folder_keys = reads_folders_;
    spelling_ += call.text;
  }

  /// Equal for calls that read alike.
  const std::string& spelling() const { return spelling_; }

  std::shared_ptr<const FileSet> read(const std::vector<std::string>& patterns, std::string name) {
    std::vector<InputFile> files;
    for (const std::string& pattern : patterns) {
      std::ranges::move(
          list_files(pattern, binder_.paths(), options_, names_, binder_.cancellation()),
          std::back_inserter(files));
    }
    for (InputFile& file : files) {
      if (file.format == FileFormat::csv) name_columns(file);
    }
    if (listed_types_.size() > files[0].columns.size())
      throw mistake(at_, "there are more types than {} has columns", files[0].path);
    for (size_t i = 0; i < listed_types_.size(); ++i)
      choices_.types.push_back({files[0].columns[i].name, listed_types_[i]});
    auto [columns, keys] = unite_columns(files, choices_, binder_.cancellation());
    if (!path_column_.empty()) {
      if (find_field(columns, path_column_)) {
        throw mistake(at_, "the files have a column {} already", path_column_)
            .with_remedy("give another name, as in filename = 'source'");
      }
      columns.push_back({path_column_, types::string});
      for (InputFile& file : files) file.keys.push_back({path_column_, file.path});
    }
    return FileSet::of(std::move(name), std::move(files), std::move(columns), std::move(keys));
  }

 private:
  /// Returns false for an option that is about the syntax of a file.
  bool take(const std::string& name, const ast::Expr& value, FileFormat format) {
    const auto flag = [&] {
      return value.kind == Kind::number
                 ? value.text != "0"
                 : binder_.setting(value, types::boolean, name).integer() != 0;
    };
    if (name == "hive_partitioning") {
      reads_folders_ = flag();
    } else if (name == "hive_types_autocast") {
      choices_.infers_key_types = flag();
    } else if (name == "union_by_name" || name == "auto_detect") {
      flag();  // Columns are always matched by name, and whatever is not given is detected.
    } else if (name == "all_varchar" && (format == FileFormat::csv || format == FileFormat::json)) {
      choices_.all_text = flag();
    } else if (name == "filename") {
      path_column_ = value.kind == Kind::string ? value.text : flag() ? "filename" : "";
    } else if (name == "columns") {
      take_types(value, false);
      names_ = field_names(choices_.types);
      choices_.has_no_others = true;
    } else if (name == "types" || name == "dtypes" || name == "column_types" ||
               name == "hive_types") {
      take_types(value, name != "hive_types");
    } else if ((name == "names" || name == "column_names") && format == FileFormat::csv) {
      for (const ast::Expr& item : items_of(value)) names_.push_back(text_of(item));
    } else {
      return format == FileFormat::json && name == "format" &&
             is_one_of(value, {"auto", "newline_delimited", "nd"});
    }
    return true;
  }

  bool is_one_of(const ast::Expr& value, const std::vector<std::string>& choices) {
    if (std::ranges::count(choices, fold_case(text_of(value))) != 0) return true;
    throw mistake(value.at, "only JSON with one object on each line is supported");
  }

  void take_types(const ast::Expr& value, bool may_be_list) {
    for (const ast::Expr& item : items_of(value)) {
      if (item.kind != Kind::named && !may_be_list)
        throw mistake(item.at, "expected names and types, such as {{'price': 'DOUBLE'}}");
      if (item.kind != Kind::named) {
        listed_types_.push_back(type_of(item));
      } else if (find_field(choices_.types, item.text)) {
        throw mistake(item.at, "the column {} is named twice", item.text);
      } else {
        choices_.types.push_back({item.text, type_of(item.args[0])});
      }
    }
  }

  static std::span<const ast::Expr> items_of(const ast::Expr& value) {
    if (value.kind != Kind::list || value.args.empty())
      throw mistake(value.at, "expected a list such as ['a', 'b'], or {{'a': 'INT'}}");
    return value.args;
  }

  std::string text_of(const ast::Expr& value) {
    if (value.kind == Kind::name && !binder_.names_a_constant(value, false)) return value.text;
    return std::string(binder_.setting(value, types::string, "this option").text());
  }

  Type type_of(const ast::Expr& value) {
    const std::string text = text_of(value);
    return Parser({text, value.at}).lone_type();
  }

  void spell(const ast::Expr& part) {
    if (part.kind == Kind::named || part.kind == Kind::list) {
      spelling_ += fmt::format("{:?}(", part.text);
      for (const ast::Expr& item : part.args) spell(item);
      spelling_ += ')';
    } else if (part.kind == Kind::name && !binder_.names_a_constant(part, false)) {
      spelling_ += fmt::format("{:?}", part.text);
    } else {
      spelling_ += describe(*binder_.scalar(part, "an option")) + ',';
    }
  }

  /// Names that are all in the header are matched by name, and others by position.
  void name_columns(InputFile& file) const {
    if (std::ranges::all_of(names_, [&](const std::string& name) {
          return file.position_of(name) || file.key(name);
        }))
      return;
    if (!says_header_) {
      throw mistake(at_, "the first line of {} does not have the names that are given", file.path)
          .with_remedy("add header = false if it is a row, or header = true to replace its names");
    }
    if (choices_.has_no_others ? names_.size() != file.columns.size()
                               : names_.size() > file.columns.size()) {
      throw mistake(at_, "{} has {}, and {} are named", file.path,
                    counted(file.columns.size(), "column"), names_.size());
    }
    for (size_t i = 0; i < names_.size(); ++i) file.columns[i].name = names_[i];
  }

  Binder& binder_;
  Location at_;
  FileOptions options_;
  ColumnChoices choices_;
  std::vector<std::string> names_;
  std::vector<Type> listed_types_;
  std::string path_column_;
  bool reads_folders_ = true;
  bool says_header_ = false;
  std::string spelling_;
};

}  // namespace

std::vector<std::string> file_function_names() {
  std::vector<std::string> names;
  for (const Function& function : functions) names.emplace_back(function.name);
  return names;
}

NodePtr Binder::files(const ast::Expr& path) {
  const bool is_call = path.kind == Kind::call;
  if (is_call && (path.args.empty() || path.args[0].kind == Kind::named))
    throw mistake(path.at, "{} needs a path, or a list of them", path.text);
  const ast::Expr& paths = is_call ? path.args[0] : path;
  std::vector<std::string> patterns;
  for (const ExprPtr& pattern : constants(paths)) {
    if (!pattern->is_constant() || !pattern->type.is(Family::text) || pattern->value.is_null())
      throw mistake(paths.at, "a path must be text in single quotes");
    patterns.emplace_back(pattern->value.text());
  }
  if (patterns.empty()) throw mistake(paths.at, "the list of paths is empty");
  Reading reading(path, *this);
  return located(path.at, [&] {
    const std::string name = fmt::format("{}", fmt::join(patterns, ", "));
    auto& [found, schema] = use_.files[fmt::format("{}{}", patterns, reading.spelling())];
    if (!found) {
      found = reading.read(patterns, name);
      schema = found->layout->columns;
    }
    return make_node(ReadFiles{name, found}, new_columns(schema));
  });
}

}  // namespace weft::plan
