// PEM blocks (RFC 7468), whatever they hold.
#pragma once

#include <string_view>

#include "engine/core/base/secret.h"

namespace pqsign {

inline constexpr std::string_view pem_begin = "-----BEGIN ";
inline constexpr std::string_view pem_end = "-----END ";
inline constexpr std::string_view pem_dashes = "-----";

void append_pem_block(SecretBytes& out, std::string_view label, ByteView bytes, size_t line_length = 64);

// These two take decoded text.
bool begins_with_pem_block(std::string_view text, std::string_view label);

// The bytes of a text that holds one such block, and nothing else. Throws Error, which says that `what` is damaged.
SecretBytes only_pem_block(std::string_view text, std::string_view label, std::string_view what);

struct PemBlock {
  std::string_view label;
  std::string_view body;
};

// Takes the block whose BEGIN line the text begins with. It may have lost its line breaks. Throws Error.
PemBlock take_pem_block(std::string_view& text);

}  // namespace pqsign
