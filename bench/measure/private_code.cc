#include "bench/measure/private_code.h"

#include <fcntl.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <span>
#include <vector>

namespace kg {
namespace {

// Bits of an entry of /proc/self/pagemap.
constexpr std::uint64_t kPresent = std::uint64_t{1} << 63U, kOfAFile = std::uint64_t{1} << 61U;

// Writing a byte back makes the system copy its page. Only pages that are mapped already can have
// run, which in a large library is a small share.
void copy_mapped_pages(int pagemap, std::uintptr_t start, std::size_t bytes) {
  const auto page = static_cast<std::uintptr_t>(sysconf(_SC_PAGESIZE));
  const std::uintptr_t first = start / page;
  std::vector<std::uint64_t> entries((start + bytes + page - 1) / page - first);
  const std::size_t entry_bytes = sizeof(std::uint64_t);
  if (pread(pagemap, entries.data(), entries.size() * entry_bytes,
            static_cast<off_t>(first * entry_bytes)) < 0) {
    return;
  }
  auto* code = reinterpret_cast<char*>(first * page);  // NOLINT(performance-no-int-to-ptr)
  // It stays executable throughout, since this function is part of it.
  if (mprotect(code, entries.size() * page, PROT_READ | PROT_WRITE | PROT_EXEC) != 0) return;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    if ((entries[i] & kPresent) == 0 || (entries[i] & kOfAFile) == 0) continue;
    volatile char* byte = code + i * page;
    const char value = *byte;
    *byte = value;
  }
  mprotect(code, entries.size() * page, PROT_READ | PROT_EXEC);
}

int copy_object(dl_phdr_info* object, std::size_t /*size*/, void* pagemap) {
  if (object->dlpi_addr == getauxval(AT_SYSINFO_EHDR)) return 0;  // The system's own, with no file.
  for (const auto& segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
    if (segment.p_type == PT_LOAD && segment.p_flags == (PF_R | PF_X)) {
      copy_mapped_pages(*static_cast<int*>(pagemap), object->dlpi_addr + segment.p_vaddr,
                        segment.p_memsz);
    }
  }
  return 0;
}

}  // namespace

void make_code_private() {
  int pagemap = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
  if (pagemap < 0) return;
  dl_iterate_phdr(copy_object, &pagemap);
  close(pagemap);
}

}  // namespace kg
