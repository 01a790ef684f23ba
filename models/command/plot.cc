#include <fmt/format.h>

#include <cmath>

#include "models/command/comparison.h"
#include "results/exports.h"

namespace kg::model {
namespace {

constexpr double kLeft = 56, kRight = 980, kTop = 12, kBottom = 280;
constexpr double kFinestDb = 160;  // Beyond fp32. Anything finer is drawn there.
constexpr std::array kColours{"#2f7ed8", "#d97706", "#0d9488", "#a855f7", "#db2777", "#65a30d"};

double height_of(double db) {
  return kTop + (kBottom - kTop) * (std::clamp(db, -20.0, kFinestDb) + 20) / (kFinestDb + 20);
}

std::string series(const ModeReport& mode, const char* colour, bool accumulated) {
  std::string line;
  std::string marks;
  for (std::size_t i = 0; i < mode.rows.size(); ++i) {
    const Row& row = mode.rows[i];
    const bool is_bad = is_failure(row.status);
    const std::optional<double> db = accumulated ? row.layer.accumulated_db : row.layer.isolated_db;
    if (!is_bad && (!db || (*db >= kExactDb && row.layer.offer == nullptr))) continue;
    const double x = kLeft + (kRight - kLeft) * (static_cast<double>(i) + 0.5) /
                                 static_cast<double>(mode.rows.size());
    const double y = height_of(db.value_or(-kExactDb));
    line += fmt::format("{:.1f},{:.1f} ", x, y);
    marks += fmt::format(
        R"(<circle cx="{:.1f}" cy="{:.1f}" r="{}" fill="{}"{}><title>{}</title></circle>)", x, y,
        is_bad ? 6 : 3, colour, is_bad ? R"( stroke="red" stroke-width="3")" : "",
        xml_text(fmt::format("{}: {} on {}, {}", row.name, row.op, row.variant(),
                             db ? fmt::format("{:.1f} dB", *db) : "no result")));
  }
  return (accumulated
              ? fmt::format(R"(<polyline points="{}" fill="none" stroke="{}"/>)", line, colour)
              : "") +
         marks;
}

std::string chart(const Comparison& comparison, const char* title, bool accumulated) {
  std::string svg =
      fmt::format(R"(<h2>{0}</h2><svg viewBox="0 0 1000 310" role="img" aria-label="{0}">)", title);
  for (int db = 0; db <= kFinestDb; db += 20) {
    svg += fmt::format(
        R"(<path d="M{0} {1:.1f}H{2}" stroke="#8884"/><text x="{3}" y="{1:.1f}" dy="4" text-anchor="end">{4} dB</text>)",
        kLeft, height_of(db), kRight, kLeft - 6, db);
  }
  svg += fmt::format(
      R"(<text x="{}" y="302">first layer</text><text x="{}" y="302" text-anchor="end">layer {}</text>)",
      kLeft, kRight, comparison.modes.front().rows.size());
  for (std::size_t i = 0; i < comparison.modes.size(); ++i)
    svg += series(comparison.modes[i], kColours.at(i % kColours.size()), accumulated);
  return svg + "</svg>\n";
}

}  // namespace

std::string comparison_page(const Comparison& comparison) {
  std::string legend;
  for (std::size_t i = 0; i < comparison.modes.size(); ++i) {
    const ModeReport& mode = comparison.modes[i];
    const Row* bad = mode.first_bad();
    legend += fmt::format(R"(<li><b style="color:{}">● {}</b> {:.1f} dB against {}{}</li>)",
                          kColours.at(i % kColours.size()), mode.name, mode.snr_db, mode.against,
                          bad != nullptr ? "; the first bad layer is " + xml_text(bad->name) : "");
  }
  std::string lines;
  const std::string text = comparison_text(comparison);
  for (const std::string_view line : split(text, '\n')) lines += xml_text(line) + "\n";
  return fmt::format(R"(<!doctype html>
<meta name="generator" content="kernelgate">
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>{0} · kernelgate</title>
<style>:root {{ color-scheme: light dark }} body {{ font: 15px system-ui; max-width: 70rem; margin: auto; padding: 1rem }}
text {{ fill: currentColor; font-size: 12px }} ul {{ list-style: none; padding: 0 }} pre {{ overflow: auto; font-size: 12px }}</style>
<h1>{0}</h1><ul>{1}</ul><p>Signal to noise: higher on the page is more error. A red ring is a kernel past its limit.</p>
{2}{3}<h2>Layers</h2><pre>{4}</pre></html>
)",
                     xml_text(comparison.model), legend,
                     chart(comparison, "Accumulated error", true),
                     chart(comparison, "Error in isolation", false), lines);
}

}  // namespace kg::model
