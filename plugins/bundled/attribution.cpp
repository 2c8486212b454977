#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <map>

#include <weft/plugin.hpp>

#include "plugins/bundled/bundled.hpp"
#include "plugins/bundled/clauses.hpp"

namespace weft::bundled {
namespace {

/// Holds any LONG and any DOUBLE exactly, so that one loop serves every type of time.
using Time = long double;
constexpr Time never = std::numeric_limits<Time>::infinity();

/// How far before a conversion an event may lie.
struct Window {
  explicit Window(const ClauseValue& value) {
    try {
      seconds = value.number();
    } catch (const std::invalid_argument&) {
      const std::string text = lower_case(value.text());
      const size_t split = text.find('&');
      if (!read(text.substr(0, split)) ||
          (split != std::string::npos && !read(text.substr(split + 1)))) {
        throw std::invalid_argument(
            "the clause WINDOW needs seconds, 'rows:K', 'seconds:K' or 'rows:K&seconds:K', not " +
            text);
      }
    }
    if (seconds && !(*seconds >= 0))
      throw std::invalid_argument("the clause WINDOW needs seconds that are not negative");
  }

  bool read(std::string_view part) {
    const size_t colon = part.find(':');
    if (colon == std::string_view::npos) return false;
    const std::string_view unit = trimmed(part.substr(0, colon));
    const std::string_view amount = trimmed(part.substr(colon + 1));
    if (unit == "rows" && !rows) return (rows = number_in<size_t>(amount)).has_value();
    return unit == "seconds" && !seconds && (seconds = number_in<double>(amount)).has_value();
  }

  std::optional<size_t> rows;
  std::optional<double> seconds;
};

struct Model {
  enum class Kind : uint8_t { first_click, last_click, uniform, exponential };

  explicit Model(const std::vector<ClauseValue>& values)
      : kind(static_cast<Kind>(
            values[0].choice({"first_click", "last_click", "uniform", "exponential"}))) {
    if (kind != Kind::exponential) {
      if (values.size() > 1)
        throw std::invalid_argument("the model " + values[0].text() + " takes no parameter");
      return;
    }
    if (values.size() == 2 || values.size() == 3) decay = values[1].number();
    if (decay <= 0 || decay >= 1) {
      throw std::invalid_argument(
          "the model exponential needs a factor between 0 and 1, and at most a unit after it, as "
          "in MODEL('exponential', 0.5, 'day')");
    }
    constexpr std::array<double, 5> seconds{0, 1, 60, 3600, 86400};
    if (values.size() == 3)
      unit_seconds = seconds[values[2].choice({"row", "second", "minute", "hour", "day"})];
  }

  /// Of the event at `index` of `count`, which lies `age_seconds` before the last of them. Ages
  /// count from there, not from the conversion, so that the weights cannot all round to 0.
  double weight(size_t index, size_t count, double age_seconds) const {
    if (kind == Kind::first_click) return index == 0;
    if (kind == Kind::last_click) return index == count - 1;
    if (kind == Kind::uniform) return 1;
    return std::pow(decay, unit_seconds > 0 ? age_seconds / unit_seconds
                                            : static_cast<double>(count - 1 - index));
  }

  Kind kind;
  double decay = 0;
  double unit_seconds = 0;  ///< 0 if the decay is by row.
};

class Attribution {
 public:
  explicit Attribution(Contract& contract)
      : window_(contract.use_clause("WINDOW").single()),
        model_(some_values(contract.use_clause("MODEL"), "MODEL")) {
    for (size_t i = 0; i < contract.input_count(); ++i) {
      const Input input = contract.input(i);
      input.is_dimension() ? add_list(input) : add_source(contract, input);
    }
    if (sources_.empty()) throw std::invalid_argument("it needs an input with PARTITION BY");
    add_roles(contract, "CONVERSION_EVENT_TYPE_VALUE", Role::conversion);
    if (roles_.empty() && std::ranges::count(lists_, Role::conversion, &List::role) == 0) {
      throw std::invalid_argument(
          "it needs the clause CONVERSION_EVENT_TYPE_VALUE, or a DIMENSION input named conversion");
    }
    add_roles(contract, "EXCLUDING_EVENT_TYPE_VALUE", Role::excluded);
    contract.set_output(
        event_columns(contract).with<double>("attribution").with<double>("time_to_conversion"));
    contract.complete();
  }

  void begin(Inputs inputs) {
    for (const List& list : lists_) {
      for (const Row row : inputs[list.input]) {
        if (const auto type = row[list.type]) add_role(std::string(*type), list.role);
      }
    }
  }

  void operate_on_multiple_inputs(Inputs inputs, Emitter& out) {
    gather(inputs);
    touches_.clear();
    for (Event& event : events_) {
      if (event.time == never) break;
      if (event.role == Role::touch) touches_.push_back(&event);
      if (event.role != Role::conversion) continue;
      share(event.time);
      touches_.clear();
    }
    for (const Event& event : events_) emit(event, out);
  }

 private:
  enum class Role : uint8_t { touch, conversion, excluded };

  struct Source {
    size_t input;
    Column<std::string_view> type;
    Column<int64_t> ticks;
    Column<double> fractional;
  };
  /// A DIMENSION input of event types.
  struct List {
    size_t input;
    Column<std::string_view> type;
    Role role;
  };
  struct Event {
    Time time;  ///< `never` if it is NULL or not finite.
    Row row;
    const Source* source;
    Role role;
    double credit = 0;
    std::optional<double> seconds_to_conversion = {};
  };

  void add_source(const Contract& contract, const Input& input) {
    if (!input.is_partitioned()) throw std::invalid_argument("it needs PARTITION BY on its input");
    const InputColumn type = input.find(contract.use_clause("EVENT_COLUMN_NAME").single_value());
    const InputColumn time =
        input.find(contract.use_clause("TIMESTAMP_COLUMN_NAME").single_value());
    if (!time.is_temporal() && !time.is_number())
      throw std::invalid_argument(time.name + " must be a time or a number, not " + time.type);
    if (sources_.empty()) {
      type_name_ = type.name;
      time_ = time;
    } else if (time.type != time_.type && !(time.is_integer() && time_.is_integer())) {
      throw std::invalid_argument(time.name + " is " + time_.type + " in one input and " +
                                  time.type + " in another; cast one of them");
    }
    Source source{input.index(), input.column<std::string_view>(type), {}, {}};
    if (time.is_temporal())
      source.ticks = input.ticks(time);
    else if (time.is_integer())
      source.ticks = input.column<int64_t>(time);
    else
      source.fractional = input.column<double>(time);
    sources_.push_back(source);
  }

  void add_list(const Input& input) {
    const std::string name = lower_case(input.name());
    if ((name != "conversion" && name != "excluding") || input.schema().size() != 1) {
      throw std::invalid_argument(
          "a DIMENSION input must be named conversion or excluding, and have one column");
    }
    lists_.push_back({input.index(), input.column<std::string_view>(input.schema()[0]),
                      name == "conversion" ? Role::conversion : Role::excluded});
  }

  void add_roles(const Contract& contract, const std::string& name, Role role) {
    if (const auto clause = contract.optional_clause(name)) {
      for (const ClauseValue& value : some_values(*clause, name)) add_role(value.text(), role);
    }
  }
  void add_role(const std::string& type, Role role) {
    if (roles_.emplace(type, role).first->second != role)
      throw std::invalid_argument("the event " + type + " is both a conversion and excluded");
  }

  /// Several inputs have only these columns in common.
  Output event_columns(const Contract& contract) const {
    if (sources_.size() == 1) return contract.input(sources_[0].input).columns();
    Output output = Output().with_keys().with<std::string_view>(type_name_);
    if (time_.is_integer()) return std::move(output).with<int64_t>(time_.name);
    if (time_.is_number()) return std::move(output).with<double>(time_.name);
    if (time_.type == "DATE" || time_.type == "TIME(0)" || time_.type == "TIME(3)")
      return std::move(output).with<int32_t>(time_.name, time_.type);
    return std::move(output).with<int64_t>(time_.name, time_.type);
  }

  /// Puts a key's events in time order. Ties keep the order of the inputs, and of their rows.
  void gather(Inputs inputs) {
    events_.clear();
    for (const Source& source : sources_) {
      for (const Row row : inputs[source.input]) {
        const auto type = row[source.type];
        const auto role = type ? roles_.find(*type) : roles_.end();
        events_.push_back({time_of(source, row), row, &source,
                           role == roles_.end() ? Role::touch : role->second});
      }
    }
    if (!std::ranges::is_sorted(events_, {}, &Event::time))
      std::ranges::stable_sort(events_, {}, &Event::time);
  }

  static Time time_of(const Source& source, Row row) {
    if (source.ticks.slot >= 0) return row[source.ticks] ? *row[source.ticks] : never;
    const std::optional<double> time = row[source.fractional];
    return time && std::isfinite(*time) ? *time : never;
  }

  /// Rounded to a DOUBLE once, so that 300 ms equals a window of 0.3 seconds.
  double seconds_between(Time from, Time to) const {
    if (!time_.is_temporal()) return static_cast<double>(to - from);
    return static_cast<double>((to - from) * time_.nanos_per_tick) / 1e9;
  }

  /// Divides a credit of 1 among the touches in the window of a conversion.
  void share(Time conversion) {
    std::span<Event* const> window(touches_);
    window = window.last(std::min(window.size(), window_.rows.value_or(SIZE_MAX)));
    while (!window.empty() && window_.seconds &&
           seconds_between(window[0]->time, conversion) > *window_.seconds)
      window = window.subspan(1);
    double total = 0;
    for (size_t i = 0; i < window.size(); ++i) {
      Event& event = *window[i];
      event.seconds_to_conversion = seconds_between(conversion, event.time);
      event.credit =
          model_.weight(i, window.size(), seconds_between(event.time, window.back()->time));
      total += event.credit;
    }
    for (Event* event : window) event->credit /= total;
  }

  void emit(const Event& event, Emitter& out) const {
    const Source& source = *event.source;
    if (sources_.size() == 1) {
      out.add(event.row);
    } else {
      out.add(event.row[source.type]);
      source.ticks.slot >= 0 ? out.add(event.row[source.ticks])
                             : out.add(event.row[source.fractional]);
    }
    event.role == Role::conversion ? out.add(std::nullopt) : out.add(event.credit);
    out.add(event.seconds_to_conversion);
    out.end_row();
  }

  Window window_;
  Model model_;
  std::vector<Source> sources_;
  std::vector<List> lists_;
  std::string type_name_;
  InputColumn time_;  ///< Of the first source.
  std::map<std::string, Role, std::less<>> roles_;

  std::vector<Event> events_;
  std::vector<Event*> touches_;  ///< Since the last conversion.
};

}  // namespace

WeftFunction attribution() {
  return function<Attribution>(
      "attribution",
      "attribution(ON t PARTITION BY k ORDER BY c [ON ...] EVENT_COLUMN_NAME('e') "
      "TIMESTAMP_COLUMN_NAME('c') CONVERSION_EVENT_TYPE_VALUE('buy', ...) "
      "[EXCLUDING_EVENT_TYPE_VALUE('x', ...)] WINDOW('rows:K&seconds:K') MODEL('first_click' | "
      "'last_click' | 'uniform' | 'exponential', factor [, unit])): shares the credit for each "
      "conversion among the events before it. Adds attribution and time_to_conversion.");
}

}  // namespace weft::bundled
