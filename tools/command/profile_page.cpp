#include "profile_page.hpp"

#include <array>
#include <system_error>

#include "embedded_file.hpp"
#include "profile_charts.hpp"

namespace weft::command {
namespace {

constexpr size_t most_kept_bytes = size_t{3} << 20;
/// A slow statement and a failed one stay, whatever their size.
constexpr size_t fewest_kept = 2;

constexpr auto page_files = std::to_array<EmbeddedFile>({
#include "page_files.inc"
});
constexpr std::string_view style_sheet = page_files[0].contents;

constexpr std::string_view page_frame = R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
{}<style>{}</style></head>
<body>{}</body></html>
)";

std::system_error unwritable(const std::string& path) {
  return {errno, std::generic_category(), "cannot write the profile " + path};
}

}  // namespace

ProfilePage::ProfilePage(std::string path, std::string script_name)
    : path_(std::move(path)),
      script_name_(std::move(script_name)),
      file_(std::fopen(path_.c_str(), "wbe"), std::fclose) {
  if (!file_) throw unwritable(path_);
}

void ProfilePage::add(const Profile& profile) {
  total_ += profile.elapsed;
  const std::pair rank(!profile.failure.empty(), profile.elapsed);
  kept_bytes_ += kept_.emplace(rank, Entry{count_++, ProfileSection(profile)})->second.bytes();
  while (kept_bytes_ > most_kept_bytes && kept_.size() > fewest_kept) {
    const auto quickest = kept_.extract(kept_.begin());
    kept_bytes_ -= quickest.mapped().bytes();
    left_out_ += quickest.key().second;
  }
}

Html ProfilePage::sections() const {
  std::map<size_t, Html> in_order;
  for (const auto& [rank, entry] : kept_) {
    // The one that failed, or else the slowest, is open.
    in_order[entry.order].add(
        R"(<details{}><summary>{}<i><i style="width:{:.1f}%"></i></i></summary>{}</details>)"
        "\n",
        &entry == &kept_.rbegin()->second ? " open" : "", entry.section.heading,
        percent(rank.second, total_), entry.section.body);
  }
  Html all;
  for (const auto& [order, section] : in_order) all.add("{}", section);
  return all;
}

void ProfilePage::write(const std::optional<Error>& failure) {
  Html body("<header><h1>Weft profile <code>{}</code></h1><p>{} ran jobs, in {}.", script_name_,
            amount(count_, "statement"), readable_time(total_));
  if (kept_.size() < count_) {
    body.add(" The quickest {}, which took {} together, are left out.",
             readable_count(count_ - kept_.size()), readable_time(left_out_));
  }
  body.add("</p></header>\n");
  if (failure) body.add(R"(<pre class="failure">{}</pre>)", failure->what());
  body.add("{}", sections());
  const std::string page =
      fmt::format(page_frame, Html("<title>Profile of {}</title>", script_name_).markup(),
                  style_sheet, body.markup());
  if (std::fwrite(page.data(), 1, page.size(), file_.get()) != page.size() ||
      std::fclose(file_.release()) != 0)
    throw unwritable(path_);
}

}  // namespace weft::command
