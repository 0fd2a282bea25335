#include <openssl/evp.h>

#include <optional>

#include "formats/text/base64_blocks.h"
#include "formats/text/text.h"
#include "tests/formats/support.h"

namespace pqsign::test {
namespace {

using Base64 = Seeded;

std::string encoded_by_libcrypto(ByteView bytes) {
  Bytes text(bytes.size() * 2 + 5);
  text.resize(EVP_EncodeBlock(text.data(), bytes.data(), static_cast<int>(bytes.size())));
  return std::string(as_text(text));
}

// The bytes, if there are any, that libcrypto reads from the text and would spell in just that way.
std::optional<Bytes> decoded_by_libcrypto(std::string_view text) {
  Bytes bytes(text.size() + 3);
  const int size = EVP_DecodeBlock(bytes.data(), as_bytes(text).data(), static_cast<int>(text.size()));
  for (int padding = 0; padding <= std::min(size, 2); ++padding) {
    bytes.resize(size - padding);
    if (encoded_by_libcrypto(bytes) == text) return bytes;
  }
  return std::nullopt;
}

// From a buffer of the text's own size, so that a sanitizer sees any read past it.
std::optional<Bytes> decoded(std::string_view text) {
  const Bytes exact(text.begin(), text.end());
  Bytes bytes;
  return from_base64(as_text(exact), bytes) ? std::optional(bytes) : std::nullopt;
}

TEST_F(Base64, EverySizeHasLibcryptosDigits) {
  for (size_t size = 0; size < 3400; size += size < 300 ? 1 : 47) {
    const Bytes bytes = random_bytes(size);
    TextBuffer text;
    append_base64(text += "x", bytes);
    ASSERT_EQ(text.view(), "x" + encoded_by_libcrypto(bytes));
    ASSERT_EQ(decoded(text.view().substr(1)), bytes);
  }
}

TEST_F(Base64, EveryCharacterInEveryPlaceGetsLibcryptosVerdict) {
  for (const size_t size : {24, 49, 50, 72}) {
    const std::string good = encoded_by_libcrypto(random_bytes(size));
    for (size_t place = 0; place < good.size(); ++place) {
      for (int character = 0; character < 256; ++character) {
        std::string text = good;
        text[place] = static_cast<char>(character);
        ASSERT_EQ(decoded(text), decoded_by_libcrypto(text)) << text;
      }
    }
  }
}

// libcrypto drops white space from the ends of whatever part it is given.
TEST_F(Base64, RunsOfSpaceOrPaddingGetLibcryptosVerdict) {
  for (int round = 0; round < 20000; ++round) {
    std::string text = encoded_by_libcrypto(random_bytes(random() % 100));
    const size_t place = random() % (text.size() + 1);
    text.replace(place, random() % 9, random() % 9, " \n=-A"[random() % 5]);
    ASSERT_EQ(decoded(text), decoded_by_libcrypto(text)) << text;
  }
}

std::string url_safe(std::string text) {
  std::erase(text, '=');
  std::ranges::replace(text, '+', '-');
  std::ranges::replace(text, '/', '_');
  return text;
}

TEST_F(Base64, TheUrlSafeFormDiffersInTwoDigitsAndThePadding) {
  for (size_t size = 0; size < 300; ++size) {
    const Bytes bytes = random_bytes(size);
    TextBuffer text;
    append_base64url(text += "+", bytes);
    ASSERT_EQ(text.view(), "+" + url_safe(encoded_by_libcrypto(bytes)));
    Bytes again;
    ASSERT_TRUE(from_base64url(text.view().substr(1), again));
    ASSERT_EQ(again, bytes);
  }
}

TEST_F(Base64, TheUrlSafeFormHasOneSpelling) {
  for (const size_t size : {24, 49, 50, 69}) {
    const std::string good = url_safe(encoded_by_libcrypto(random_bytes(size)));
    Bytes bytes;
    for (size_t place = 0; place <= good.size(); ++place) {
      for (int character = 0; character < 256; ++character) {
        const std::string text = std::string(good).replace(place, 1, 1, static_cast<char>(character));
        const bool is_digit = std::isalnum(character) != 0 || character == '-' || character == '_';
        if (from_base64url(text, bytes)) {
          ASSERT_EQ(url_safe(encoded_by_libcrypto(bytes)), text);
        } else {
          ASSERT_TRUE(!is_digit || place + 1 >= good.size()) << text;  // the last digit may have spare bits
        }
      }
    }
  }
}

// The tests above reach only the quickest codec that this CPU has.
void check_block_codec(const base64::BlockCodec& codec, const Bytes& bytes, const std::string& text,
                       std::string_view last_digits) {
  const size_t blocks = bytes.size() / base64::block_bytes;
  Bytes digits(text.size());
  codec.encode(bytes.data(), blocks, digits.data());
  ASSERT_EQ(as_text(digits), text);
  Bytes again(bytes.size());
  ASSERT_TRUE(codec.decode(digits.data(), blocks, again.data()));
  ASSERT_EQ(again, bytes);
  for (size_t place = 0; place < digits.size(); ++place) {
    for (int character = 0; character < 256; ++character) {
      digits[place] = character;
      const bool is_digit = std::isalnum(character) != 0 || last_digits.find(static_cast<char>(character)) != npos;
      ASSERT_EQ(codec.decode(digits.data(), blocks, again.data()), is_digit) << as_text(digits);
    }
    digits[place] = text[place];
  }
}

TEST_F(Base64, EachCodecOfBlocksHasLibcryptosDigitsAndRefusesAllOthers) {
  const auto standard = base64::block_codecs(base64::Alphabet::Standard);
  if (standard.empty()) GTEST_SKIP() << "this machine lacks AVX2";
  for (const size_t blocks : {1, 2, 3, 15}) {
    const Bytes bytes = random_bytes(blocks * base64::block_bytes);
    const std::string text = encoded_by_libcrypto(bytes);
    for (const auto& codec : standard) check_block_codec(codec, bytes, text, "+/");
    for (const auto& codec : base64::block_codecs(base64::Alphabet::UrlSafe)) {
      check_block_codec(codec, bytes, url_safe(text), "-_");
    }
  }
}

TEST_F(Base64, SecretBase64IsTheUsualOne) {
  for (size_t size = 0; size < 200; ++size) {
    const Bytes bytes = random_bytes(size);
    TextBuffer usual;
    TextBuffer secret;
    append_base64(usual, bytes);
    append_secret_base64(secret, bytes);
    ASSERT_EQ(secret.view(), usual.view());
  }
}

TEST_F(Base64, Base64HasOneSpelling) {
  Bytes bytes;
  for (const char* good : {"", "eA==", "eHk=", "eHl6"}) EXPECT_TRUE(from_base64(good, bytes)) << good;
  for (const char* bad :
       {"eA", "eB==", "eHl=", "e===", "eA==eA==", "eA=A", "    eHl6", "eHl6\n\n\n\n", "eHl6----", "eH_6"}) {
    EXPECT_FALSE(from_base64(bad, bytes)) << bad;
  }
}

}  // namespace
}  // namespace pqsign::test
