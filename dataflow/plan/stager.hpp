#pragma once

#include <map>

#include "dataflow/plan/fragment.hpp"
#include "dataflow/plan/imdc_use.hpp"
#include "dataflow/plan/join_keys.hpp"

namespace weft::plan {

struct Rewrite;

/// Cuts a bound plan into stages. Rows move between groups only where what is known of their
/// partitioning falls short, and are sorted only where what is known of their order does.
class Stager {
 public:
  /// Each optimises `root`, and throws `FillNeeded` if an IMDC that it reads must be filled first.
  static Plan query(NodePtr root, ImdcUse& use);
  /// `root` has the table's columns.
  static Plan write(NodePtr root, const Table& table, const Location& at, ImdcUse& use);
  /// Also gives the stage whose buckets are the ordinals of the segments that change. The key of
  /// each segment that it writes has one more level, as `Stage.Write.rewrites` says.
  static std::pair<Plan, uint32_t> rewrite(const Rewrite& rewrite, ImdcUse& use);
  /// Its result is the pieces of an export sink. `settings` is an `Export` message.
  static Plan to_files(NodePtr root, const Columns& written, const Columns& keys,
                       const Bytes& settings, ImdcUse& use);

 private:
  /// Where the node being lowered stands.
  struct Setting {
    /// Inside a function: its tables, lined up.
    const std::map<const NamedRows*, Fragment>* function_tables = nullptr;
    /// In a query whose partitions are to be the groups, so that no row may move.
    const Alignment* by_partition = nullptr;
  };

  struct Shuffle {
    Exprs keys;
    Scheme scheme;
    wire::Unmatched unmatched = wire::Unmatched::FAIL;
    std::string reason;
    decltype(Stage::unmatched) complaint;
  };

  /// One input of an operator that matches the rows of two by their keys.
  struct Side {
    const Node* node;
    Fragment rows;
    Exprs keys;
  };
  enum class Meeting : uint8_t {
    aligned,    ///< In the same stored partitions, or ranges of them.
    local,      ///< In one group, or in that of the enclosing function.
    broadcast,  ///< Every group of the first side sees all of the second.
    shuffled,
  };
  struct JoinMethod {
    Meeting meeting;
    bool mirrored = false;  ///< The table is made of the left side.
    bool nearest = false;   ///< It is an as-of join.
    Setting setting;
  };

  explicit Stager(ImdcUse& use) : use_(use), explains_(use.describes) {}

  // stager.cpp: ending stages, and moving rows between them.
  Fragment optimise_and_lower(NodePtr root);
  Fragment lower(const Node& node, Setting setting);
  uint32_t seal(Fragment fragment, const std::function<void(wire::Stage::Sink::Builder)>& sink);
  uint32_t seal_in_order(Fragment fragment, const Columns& columns, bool piece_per_group = false);
  Fragment receive(uint32_t stage, const Columns& sent, double rows, const Columns& wanted);
  /// All the rows in one group, in source order.
  Fragment gather(Fragment fragment, const Columns& columns, size_t row_limit = no_limit);
  /// All the rows in every group of whichever fragment absorbs the result.
  Fragment broadcast(Fragment fragment, const Columns& columns);
  Fragment shuffle(Fragment fragment, const Columns& columns, Shuffle how);
  /// `columns` are the table's. Any that follow are further levels of the key.
  Fragment to_partitions(Fragment rows, const Columns& columns, const Table& table,
                         const Location& at);
  Fragment shuffle_by_hash(Fragment fragment, const Columns& columns, const Exprs& keys,
                           double rows, std::string_view purpose);

  template <class Describe>
  void note(Fragment& fragment, const Describe& describe) const {
    if (explains_) fragment.steps.push_back(describe());
  }

  // stage_partitioning.cpp: bringing equal keys into one group, by the cheapest means. The operator
  // that follows has `Reach::key`; or `Reach::row`, if it treats each row of its first side alone.
  /// Without moving a row, unless that would leave the work to too few groups. It may merge levels
  /// of the scheme, but without `merges_freely` only where ranges of the sort key then divide them.
  static bool keep_in_place(Fragment& rows, const Exprs& keys, Setting setting,
                            bool merges_freely = true);
  /// `purpose` names the operator, as "GROUP BY" does.
  void partition_by(Fragment& rows, const Columns& columns, const Exprs& keys, Setting setting,
                    std::string_view purpose);
  /// Lowers one side. Under `by_partition`, one that cannot run so is gathered instead.
  Side lower_side(const Node& node, Setting setting);
  /// The second side may be broadcast only if the operator has `Reach::row`.
  Meeting bring_together(Side& first, Side& second, Setting setting, Reach reach);
  /// Drops the other levels of the grouping of rows that are `is_row_local`.
  static void merge_groups(Fragment& rows, const std::vector<size_t>& levels);
  static bool align_in_place(Side& first, Side& second, Setting setting, bool could_broadcast);

  // stage_aggregate.cpp
  Fragment lower(const Node& node, const Aggregate& aggregate, Setting setting);
  /// `inputs` are the keys, and then the arguments or the states of each call.
  void add_aggregate(Fragment& fragment, const Aggregate& aggregate, const Exprs& inputs,
                     const Columns& columns, bool reads_states, bool writes_states,
                     Reach reach) const;
  /// Gives the keys and states. The DISTINCT calls all take their values from `source`, if any.
  void aggregate_in_part(Fragment& rows, const Aggregate& aggregate, const ExprPtr& source,
                         Setting setting);

  // stage_reads.cpp
  Fragment lower(const Node& node, const Scan& scan, Setting setting);
  Fragment lower(const Node& node, const ReadFiles& read, Setting setting);
  Fragment lower(const Node& node, const Series& series, Setting setting);
  Fragment lower(const Node& node, const Values& values, Setting setting);
  Fragment lower(const Node& node, const ReadNamed& read, Setting setting);

  // stage_operators.cpp
  Fragment lower(const Node& node, const Filter& filter, Setting setting);
  Fragment lower(const Node& node, const Project& project, Setting setting);
  static bool is_local(const Fragment& fragment);
  static void forbid_by_partition(Setting setting, std::string_view what);
  /// Whether two stored groupings put equal keys in equal groups.
  static bool share_scheme(const Grouping& left, const Grouping& right);
  static void add_groups(Grouping& to, const Grouping& from);

  // stage_sort.cpp
  Fragment lower(const Node& node, const Sort& sort, Setting setting);
  Fragment lower(const Node& node, const Limit& limit, Setting setting);
  void add_sort(Fragment& fragment, Sort sort, Reach reach = Reach::group) const;
  void add_limit(Fragment& fragment, Limit limit, Reach reach) const;
  /// Groups whose source order is that of the key.
  Fragment shuffle_by_range(Fragment rows, const Columns& columns, const Sort::Key& key);

  // stage_windows.cpp
  Fragment lower(const Node& node, const Windows& given, Setting setting);

  // stage_union.cpp
  Fragment lower(const Node& node, const UnionAll& all, Setting setting);
  /// Gives one side of a UNION groups of its own, which follow those of the sides before it.
  void set_apart(Fragment& side, const Columns& columns, uint32_t number);

  // stage_join.cpp
  Fragment lower(const Node& node, const Join& join, Setting setting);
  /// A few rows for every group, among which is one with a NULL key if the side has any.
  Fragment witnesses_of(Side side);
  /// Joins sides that have met.
  Fragment hash_join(const Columns& columns, const Join& join, Side probe, Side build,
                     JoinMethod method) const;

  // stage_broadcast_left.cpp
  static bool should_broadcast_left(const Join& join, Side& left, Side& right);
  Fragment join_broadcast_left(const Columns& columns, const Join& join, Side left, Side right);
  /// A semi, anti or mark join whose left side has been broadcast. Its rows are one group.
  Fragment judge_broadcast_left(const Columns& columns, Join join, Side left, Side right);

  // stage_merge_join.cpp
  Fragment lower(const Node& node, const AsofJoin& join, Setting setting);
  Fragment lower(const Node& node, const WindowJoin& join, Setting setting);
  /// For sides that have met, of which the left ascends in the keys.
  Fragment merge_join(const Node& node, JoinKeys keys, Side left, Side right,
                      Meeting meeting) const;

  // stage_calls.cpp
  Fragment lower(const Node& node, const CallPlugin& call, Setting setting);
  Fragment lower(const Node& node, const CallLambda& call, Setting setting);
  /// Brings the rows of each key of the keyed inputs into one group.
  void cogroup(const Node& node, const CallPlugin& call, std::vector<Fragment>& inputs,
               Setting setting);

  // stage_imdc.cpp
  Fragment lower(const Node& node, const Cached& cached, Setting setting);
  /// `rows`, read from an IMDC whose groups are all fresh.
  Fragment through_imdc(Fragment rows, const Columns& all, const Columns& wanted,
                        const ImdcRequest& request, uint64_t signature);
  Fragment read_imdc(const Imdc& imdc, const Shape& shape, const Columns& all,
                     const Columns& wanted);

  // stage_alignment.cpp
  Fragment lower(const Node& node, const Map& map, Setting setting);
  Fragment lower(const Node& node, const Fold& fold, Setting setting);
  Fragment align(const Alignment& alignment, const Alignment::Input& input);

  ImdcUse& use_;
  bool explains_;
  bool may_be_slight_ = false;
  bool is_slight_ = false;  ///< Each table is then read as one group.
  Plan plan_;
  size_t lowered_ = 0;
  ColumnSet wanted_in_order_;
  /// The stage that has computed named rows, and a guess at their number.
  std::map<const NamedRows*, std::pair<uint32_t, double>> computed_;
};

}  // namespace weft::plan
