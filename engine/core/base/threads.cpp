#include "engine/core/base/threads.h"

#include <sys/mman.h>

namespace pqsign {
namespace {

// Each thread reserves addresses for a stack and a heap. Under `ulimit -v`, threads that were started until one failed
// would leave none for the work itself. A thread reserves its heap only when it first allocates, so room is kept for
// the heap of each one that has been started.
bool has_addresses_to_spare(size_t started) {
  constexpr size_t for_the_work = size_t{256} << 20;
  constexpr size_t for_a_heap = size_t{64} << 20;
  const size_t size = for_the_work + started * for_a_heap;
  void* addresses = mmap(nullptr, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return addresses != MAP_FAILED && munmap(addresses, size) == 0;
}

}  // namespace

int start_with_full_stack(pthread_t& thread, const std::function<void()>& work) {
  constexpr size_t full_stack = size_t{8} << 20;
  const auto start = [](void* given) -> void* {
    (*static_cast<const std::function<void()>*>(given))();
    return nullptr;
  };

  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, full_stack);
  const int refusal = pthread_create(&thread, &attributes, start, const_cast<std::function<void()>*>(&work));
  pthread_attr_destroy(&attributes);
  return refusal;
}

bool Crew::add(const std::function<void()>& work) {
  if (full_) return false;

  Member& member = members_.emplace_back(Member{work});
  full_ = !has_addresses_to_spare(members_.size() - 1) || start_with_full_stack(member.thread, member.work) != 0;
  if (full_) members_.pop_back();
  return !full_;
}

void Crew::join() {
  for (const Member& member : members_) pthread_join(member.thread, nullptr);
  members_.clear();
}

}  // namespace pqsign
