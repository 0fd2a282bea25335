#include "engine/core/base/threads.h"

#include <sys/mman.h>

namespace pqsign {
namespace {

// Each thread reserves addresses for a stack and a heap. Under `ulimit -v`, threads that were started until one failed
// would leave none for the work itself.
bool has_addresses_to_spare() {
  constexpr size_t size = size_t{256} << 20;
  void* addresses = mmap(nullptr, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return addresses != MAP_FAILED && munmap(addresses, size) == 0;
}

}  // namespace

bool Crew::add(const std::function<void()>& work) {
  if (full_) return false;

  std::jthread thread = has_addresses_to_spare() ? try_thread(work) : std::jthread();
  full_ = !thread.joinable();
  if (!full_) threads_.push_back(std::move(thread));
  return !full_;
}

}  // namespace pqsign
