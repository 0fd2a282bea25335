// No reader leaves a secret behind: in its own buffers, in a library's, or on the stack.
#include <gtest/gtest.h>
#include <simdjson.h>
#include <unistd.h>

#include <fstream>
#include <random>
#include <sstream>

#include "engine/core/base/error.h"
#include "engine/schemes/table.h"
#include "formats/keys/key_list.h"
#include "formats/keys/pem.h"
#include "formats/lists/record.h"
#include "formats/text/encoding.h"
#include "formats/text/text.h"

namespace pqsign::test {
namespace {

// A secret of letters that the test itself holds only in disguise, so that any copy in memory is a reader's.
class Secrets : public testing::Test {
 protected:
  void SetUp() override {
#ifdef PQSIGN_SANITIZED
    GTEST_SKIP() << "sanitizers have their own memory";
#endif
    // Listed beforehand, since reading a file would reuse the very memory that is to be searched.
    std::ifstream maps("/proc/self/maps");
    for (std::string line; std::getline(maps, line);) {
      void* start = nullptr;
      void* end = nullptr;
      char dash = 0;
      std::istringstream(line) >> start >> dash >> end;
      if (line.ends_with("[heap]") && heap_ == nullptr) heap_ = static_cast<uint8_t*>(start);
      if (line.ends_with("[stack]")) stack_ = {static_cast<uint8_t*>(start), static_cast<uint8_t*>(end)};
    }
    ASSERT_TRUE(heap_ != nullptr && !stack_.empty());
  }

  // Puts a new secret in place of the run of '@' in `text`, whose characters are `stride` bytes apart.
  void plant(SecretBytes& text, size_t stride) {
    const size_t start = as_text(text).find('@');
    for (size_t i = 0; i < length; ++i) {
      disguised_[i] = ('A' + random_() % 26) ^ disguise;
      text[start + i * stride] = disguised_[i] ^ disguise;
    }
  }

  // Whether 12 letters of the secret stand anywhere, `stride` bytes apart. Not inlined, and with few locals, so that
  // it overwrites little of the stack.
  __attribute__((noinline)) bool left_behind(size_t stride) const {
    constexpr size_t window = 12;
    for (const ByteView region : {stack_, ByteView(heap_, static_cast<const uint8_t*>(sbrk(0)))}) {
      for (size_t at = 0; at + window * stride <= region.size(); ++at) {
        if (region[at] < 'A' || region[at] > 'Z') continue;
        for (size_t from = 0; from + window <= length; from += 4) {
          size_t same = 0;
          while (same < window && (region[at + same * stride] ^ disguise) == disguised_[from + same]) ++same;
          if (same == window) return true;
        }
      }
    }
    return false;
  }

  static constexpr size_t length = 44;
  const std::string place = std::string(length, '@');

 private:
  static constexpr uint8_t disguise = 0x80;
  std::array<uint8_t, length> disguised_{};
  const uint8_t* heap_ = nullptr;
  ByteView stack_;
  std::mt19937 random_{7};
};

TEST_F(Secrets, TheSearchFindsACopy) {
  SecretBytes text(place.begin(), place.end());
  plant(text, 1);
  EXPECT_TRUE(left_behind(1));
  wipe(text);
  EXPECT_FALSE(left_behind(1));
}

TEST_F(Secrets, NoneIsLeftOfAKemRecordUnderAnyKernel) {
  const std::string ciphertext = R"("ciphertext":")" + std::string(200, 'e') + '"';
  const std::vector<std::string> lines = {
      "{" + ciphertext + R"(,"secret":")" + place + R"("})",
      R"({"secret":")" + place + R"(",)" + ciphertext + "}",
      "{" + ciphertext + R"(,"s\u0065cret":"\/)" + place + R"("})",
      "{" + ciphertext + R"(,"kept":{"a\n":[")" + place + R"("]}})",
      "{" + ciphertext + R"(,"secret":")" + place,
  };
  const simdjson::implementation* const usual = simdjson::get_active_implementation();
  for (const simdjson::implementation* kernel : simdjson::get_available_implementations()) {
    if (!kernel->supported_by_runtime_system()) continue;
    simdjson::get_active_implementation() = kernel;
    for (const std::string& line : lines) {
      SecretBytes text(line.begin(), line.end());
      text.resize(line.size() + line_padding);
      plant(text, 1);
      bool accepted = true;
      try {
        RecordParser(RecordParser::Use::Ciphertext).parse(as_text(text).substr(0, line.size()));
      } catch (const Error&) {
        accepted = false;
      }
      wipe(text);
      EXPECT_FALSE(left_behind(1)) << kernel->name() << ": " << line;
      EXPECT_EQ(accepted, line.ends_with('}')) << line;
    }
  }
  simdjson::get_active_implementation() = usual;
}

// The seed has a digit too many, so it is refused once it has been decoded. The long kid puts any copy of what follows
// it where no later allocation covers that.
TEST_F(Secrets, NoneIsLeftOfAJwk) {
  const std::string jwk = R"({"kty":"AKP","alg":"ML-DSA-44","pub":")" + std::string(1750, 'A') + R"(","kid":")" +
                          std::string(20000, 'k') + R"(","priv":")" + place;
  for (const std::string& file : {jwk + R"("})", R"({"keys":[)" + jwk + R"("}]})", jwk}) {
    SecretBytes text(file.begin(), file.end());
    plant(text, 1);
    EXPECT_THROW(read_key_members(builtin_algorithms(), text), Error);
    wipe(text);
    EXPECT_FALSE(left_behind(1)) << file.substr(file.size() - 4);
  }
}

TEST_F(Secrets, NoneIsLeftOfAFileInUtf16) {
  SecretBytes text = {0xff, 0xfe};
  for (const char c : std::string(100, ' ') + place) text.insert(text.end(), {static_cast<uint8_t>(c), 0});
  plant(text, 2);
  text = decode_text(std::move(text));
  ASSERT_EQ(text.size(), 100 + length);
  wipe(text);
  for (const size_t stride : {1, 2, 4}) EXPECT_FALSE(left_behind(stride)) << stride;
}

}  // namespace
}  // namespace pqsign::test
