#include "results/report/page/page.h"

namespace kg {

std::string page_with_data(std::string_view page, std::string_view json) {
  constexpr std::string_view kDataPlace = "/*data*/";
  const std::size_t place = page.find(kDataPlace);
  std::string filled(page.substr(0, place));
  for (const char character : json) {
    // It could end the script, or start a comment in it.
    if (character == '<') {
      filled += "\\u003c";
    } else {
      filled += character;
    }
  }
  return filled.append(page.substr(place + kDataPlace.size()));
}

}  // namespace kg
