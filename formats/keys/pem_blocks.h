// Writes PEM blocks (RFC 7468), and finds those of a text that people edit, and that secret stores fold into one line.
#pragma once

#include <optional>
#include <string_view>

#include "engine/core/base/secret.h"

namespace pqsign {

inline constexpr std::string_view pem_begin = "-----BEGIN ";
inline constexpr std::string_view pem_end = "-----END ";
inline constexpr std::string_view pem_dashes = "-----";

void append_pem_block(SecretBytes& out, std::string_view label, ByteView bytes, size_t line_length = 64);

// Whether the file, however it was saved, begins with a block of that label.
bool begins_with_pem_block(ByteView file, std::string_view label);

// The bytes of a file that holds one such block, and nothing else. Throws Error, which says that `what` is damaged.
SecretBytes only_pem_block(ByteView file, std::string_view label, std::string_view what);

// Other text may stand between the blocks. A block is passed over if it begins in a comment: one that #, // or ; starts
// and the line ends, or one within /* */ or <!-- -->.
class PemBlocks {
 public:
  struct Block {
    std::string_view label;
    std::string_view body;
  };

  explicit PemBlocks(std::string_view text);

  // Throws Error for a block that lacks its BEGIN line, its END line or both.
  std::optional<Block> next();

  bool any_commented_out() const { return any_commented_out_; }

  // Throws Error, with the number of the line on which `place`, a part of the text, begins.
  [[noreturn]] void refuse(std::string_view place, std::string_view problem) const;

 private:
  bool at_word() const;
  void follow_comments();
  void refuse_remains_of_block() const;
  void skip_block();
  Block take_block();

  std::string_view passed() const { return text_.substr(0, text_.size() - rest_.size()); }

  const std::string_view text_;
  const bool one_line_;
  std::string_view rest_;
  std::string_view comment_end_;  // what ends the comment that `rest_` begins in; empty outside one
  bool any_commented_out_ = false;
};

}  // namespace pqsign
