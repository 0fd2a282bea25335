// What the tests of formats/ share.
#pragma once

#include <gtest/gtest.h>

#include <array>
#include <random>
#include <string>

#include "engine/core/base/error.h"
#include "engine/core/base/secret.h"
#include "formats/text/encoding.h"
#include "formats/text/json_writer.h"

namespace pqsign::test {

class Seeded : public testing::Test {
 protected:
  Bytes random_bytes(size_t size) {
    Bytes bytes(size);
    for (uint8_t& byte : bytes) byte = static_cast<uint8_t>(random());
    return bytes;
  }

  std::string awkward_text() {
    constexpr std::array<std::string_view, 12> parts = {"a", "\"", "\\", "\n",   "\t", "é",
                                                        "😀", " ",  "}",  "\x01", "/",  "="};
    std::string text = "x";
    for (size_t left = random() % 12; left > 0; --left) text += parts[random() % parts.size()];
    return text;
  }

  std::mt19937 random{7};
};

inline SecretBytes file_of(std::string_view text) { return {text.begin(), text.end()}; }

// ASCII as Windows saves it: in UTF-16LE, after a byte-order mark.
inline std::string json_string(std::string_view text) {
  TextBuffer json;
  JsonWriter(json).text(text);
  return std::string(json.view());
}

inline std::string in_utf16(std::string_view ascii) {
  std::string wide = "\xff\xfe";
  for (const char c : ascii) wide += {c, '\0'};
  return wide;
}

// Whether `action` throws an Error whose message holds `words`.
template <class Action>
testing::AssertionResult refuses(std::string_view words, Action action) {
  try {
    action();
  } catch (const Error& error) {
    if (std::string_view(error.what()).find(words) != std::string_view::npos) return testing::AssertionSuccess();
    return testing::AssertionFailure() << "the error is: " << error.what();
  }
  return testing::AssertionFailure() << "there is no error";
}

}  // namespace pqsign::test
