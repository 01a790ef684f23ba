#include <kernelgate/broadcast.h>

#include <fmt/format.h>

#include <kernelgate/error.h>

namespace kg {

std::vector<Index> broadcast(std::span<const Index> a, std::span<const Index> b) {
  if (a.size() < b.size()) std::swap(a, b);
  std::vector<Index> whole(a.begin(), a.end());
  for (Index back = 0; back < std::ssize(b); ++back) {
    Index& size = whole.rbegin()[back];
    const Index other = b.rbegin()[back];
    if (size != other && size != 1 && other != 1)
      throw InputError(fmt::format("sizes {} and {} do not broadcast", std::min(size, other),
                                   std::max(size, other)));
    if (size == 1) size = other;
  }
  return whole;
}

Index broadcast_source(Index position, std::span<const Index> whole, std::span<const Index> own) {
  Index source = 0;
  Index step = 1;
  for (Index back = 0; back < std::ssize(own); ++back) {
    const Index size = whole.rbegin()[back];
    if (own.rbegin()[back] > 1) {
      source += position % size * step;
      step *= size;
    }
    position /= size;
  }
  return source;
}

}  // namespace kg
