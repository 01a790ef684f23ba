// The dashboard: static files that need no server and no network.
#pragma once
#include "base/git.h"
#include "history/history.h"
#include "results/report/findings.h"
#include "results/report/page/page.h"

namespace kg {

// site/page.html, with its style and scripts.
extern const std::string_view kDashboardPage;

inline constexpr const char* kTilesFolder = "kernelgate-tiles";

// Writes index.html and the tiles that have changed, and removes those that are no longer used.
// `address` is what a commit's id is appended to for its link. Throws InputError.
void write_site(const History& history, const std::string& address,
                const std::filesystem::path& folder);

// The same for one run, as a single page. It opens on the findings or, without them, on speed
// against error.
std::string report_page(const Run& run, const std::optional<Findings>& findings,
                        const Git& git = Git());

}  // namespace kg
