#include "engine/core/base/secret.h"

#include <alloca.h>
#include <openssl/crypto.h>

namespace pqsign {
namespace {

// Other libraries bind their symbols lazily, which saves every vector register on the stack. A call need not preserve
// any of them.
void wipe_vector_registers() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f")) {
    asm volatile(".irp i,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n vpxord %zmm\\i, %zmm\\i, %zmm\\i\n .endr");
  }
  if (__builtin_cpu_supports("avx")) {  // NOLINT(bugprone-branch-clone): it cannot tell one asm from another
    asm volatile("vzeroall");
  } else {
    asm volatile(".irp i,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n pxor %xmm\\i, %xmm\\i\n .endr");
  }
#endif
}

}  // namespace

__attribute__((noinline)) StackWiper::~StackWiper() {
  auto* below = static_cast<uint8_t*>(alloca(depth_));
  wipe({below, depth_});
  wipe_vector_registers();
}

bool equal_secrets(ByteView a, ByteView b) {
  return a.size() == b.size() && declassified(CRYPTO_memcmp(a.data(), b.data(), a.size())) == 0;
}

}  // namespace pqsign

// NOLINTNEXTLINE(bugprone-std-namespace-modification): the standard allows it, since the allocator is ours
template class std::vector<uint8_t, pqsign::WipingAllocator<uint8_t>>;
