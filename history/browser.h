// For tests and benchmarks: a page as headless Chromium shows it.
#pragma once
#include "base/process.h"

namespace kg {

inline bool has_chromium() { return run_to_end({{"sh", "-c", "command -v chromium"}}).code == 0; }

// The markup after its scripts have run. The browser can reach no host. If it `waits` for tiles,
// the page's clock is not a real one.
inline std::string rendered(const std::filesystem::path& page, const std::string& fragment = "",
                            bool waits = true) {
  return run_to_end({{"chromium", "--headless", "--no-sandbox", "--disable-gpu",
                      "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND",
                      "--user-data-dir=" + page.string() + ".profile",
                      waits ? "--virtual-time-budget=5000" : "--timeout=30000", "--dump-dom",
                      "file://" + page.string() + "#" + fragment}})
      .output;
}

}  // namespace kg
