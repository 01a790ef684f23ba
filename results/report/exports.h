// Results for other programs. In each format, a user's text stays text.
#pragma once
#include "results/report/findings.h"

namespace kg {

// The verdict, then the worst cases, in as much as a GitHub comment can hold.
std::string markdown_summary(const Findings& findings);

// A test for each case. A gap is an error, so that it is red wherever the gate is.
std::string junit_xml(const Diff& diff);

// A row for each case.
std::string csv_table(const Diff& diff, const Run& head);

// Also for HTML.
std::string xml_text(std::string_view text);

}  // namespace kg
