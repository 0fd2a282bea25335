#include "engine/core/memory/uncached_copy.h"

#include <gtest/gtest.h>

#include <numeric>

namespace pqsign::test {
namespace {

TEST(Cache, AnUncachedCopyOfAnySizeAndAlignmentWritesItsBytesAndNoOthers) {
  Bytes source(300);
  std::iota(source.begin(), source.end(), 1);
  for (size_t offset = 0; offset <= 64; ++offset) {
    for (size_t size = 0; size < source.size(); ++size) {
      Bytes expected(400);
      Bytes copied(400);
      std::ranges::copy(ByteView(source).last(size), &expected[offset]);
      copy_uncached(ByteView(source).last(size), ByteSpan(copied).subspan(offset, size));
      finish_uncached_copies();
      ASSERT_EQ(copied, expected) << offset << " " << size;
    }
  }
}

}  // namespace
}  // namespace pqsign::test
