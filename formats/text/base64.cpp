// Base64: on SIMD lanes where the CPU has them, and else by libcrypto, which is ten times slower.
#include <openssl/evp.h>

#include <algorithm>
#include <array>
#include <limits>
#include <optional>

#include "engine/core/base/compiler.h"
#include "engine/core/base/integers.h"
#include "formats/text/base64_blocks.h"
#include "formats/text/text.h"

namespace pqsign {
namespace {

using base64::Alphabet;
using base64::block_bytes;
using base64::block_digits;
using base64::BlockCodec;

template <Alphabet A>
std::optional<BlockCodec> quickest_codec() {
  static const auto quickest = [] {
    const std::vector<BlockCodec> codecs = base64::block_codecs(A);
    return codecs.empty() ? std::nullopt : std::optional(codecs.front());
  }();
  return quickest;
}

size_t digits_for(size_t bytes) { return 4 * divide_up<size_t>(bytes, 3); }

// Fills `out`, three bytes for every four digits, and returns how many of them are padding.
// libcrypto takes padding for zeros wherever it stands, and ignores the spare bits of the last group.
std::optional<size_t> decode_by_libcrypto(std::string_view text, ByteSpan out) {
  const size_t padding = text.size() - std::min(text.find('='), text.size());
  const int decoded = EVP_DecodeBlock(out.data(), as_bytes(text).data(), static_cast<int>(text.size()));
  if (padding > 2 || decoded != std::ssize(out)) return std::nullopt;
  std::array<uint8_t, 5> last{};
  EVP_EncodeBlock(last.data(), &out[out.size() - 3], static_cast<int>(3 - padding));
  return text.ends_with(as_text(ByteView(last).first(4))) ? std::optional(padding) : std::nullopt;
}

// The same for a block or less, which is filled up with zeros.
std::optional<size_t> decode_last_block(const BlockCodec& codec, std::string_view text, ByteSpan out) {
  const size_t padding = text.ends_with("==") ? 2 : text.ends_with('=') ? 1 : 0;
  Secret<std::array<uint8_t, block_digits>> digits;
  Secret<std::array<uint8_t, block_bytes>> bytes;
  digits.value.fill('A');
  std::copy(text.begin(), text.end() - padding, digits.value.begin());
  if (!codec.decode(digits.value.data(), 1, bytes.value.data())) return std::nullopt;
  std::copy_n(bytes.value.begin(), out.size(), out.begin());
  const bool has_spare_bits = padding > 0 && out[out.size() - padding] != 0;
  return has_spare_bits ? std::nullopt : std::optional(padding);
}

// These two fill `out`, three bytes for every four digits or fewer.
bool decode_unpadded(const BlockCodec& codec, std::string_view text, ByteSpan out) {
  const size_t blocks = text.size() / block_digits;
  if (blocks > 0 && !codec.decode(as_bytes(text).data(), blocks, out.data())) return false;

  const std::string_view rest = text.substr(blocks * block_digits);
  if (rest.empty()) return true;
  std::array<char, block_digits> padded;
  padded.fill('=');
  std::ranges::copy(rest, padded.begin());
  const std::string_view last(padded.data(), divide_up<size_t>(rest.size(), 4) * 4);
  return decode_last_block(codec, last, out.subspan(blocks * block_bytes)) == last.size() - rest.size();
}

bool decode_url_safe_by_libcrypto(std::string_view text, ByteSpan out) {
  for (size_t done = 0; done * block_digits < text.size(); ++done) {
    const std::string_view digits = text.substr(done * block_digits, block_digits);
    std::array<char, block_digits> standard;
    standard.fill('=');
    std::ranges::transform(digits, standard.begin(), [](char c) { return c == '-' ? '+' : c == '_' ? '/' : c; });
    const size_t groups = divide_up<size_t>(digits.size(), 4);
    if (digits.find_first_of("+/=") != npos ||
        !decode_by_libcrypto({standard.data(), 4 * groups}, out.subspan(done * block_bytes, 3 * groups))) {
      return false;
    }
  }
  return true;
}

void encode_last_block(const BlockCodec& codec, ByteView rest, ByteSpan out) {
  Secret<std::array<uint8_t, block_bytes>> bytes;
  Secret<std::array<uint8_t, block_digits>> digits;
  std::ranges::copy(rest, bytes.value.begin());
  codec.encode(bytes.value.data(), 1, digits.value.data());
  std::copy_n(digits.value.begin(), out.size(), out.begin());
  std::ranges::fill(out.last((3 - rest.size() % 3) % 3), '=');
}

template <class Container>
bool decode_base64(std::string_view text, Container& out) {
  if (text.size() % 4 != 0 || text.size() > size_t{std::numeric_limits<int>::max()}) return false;
  out.resize(text.size() / 4 * 3);
  if (text.empty()) return true;
  const auto codec = quickest_codec<Alphabet::Standard>();
  const size_t blocks = codec ? (text.size() - 4) / block_digits : 0;  // never the group with the padding
  if (blocks > 0 && !codec->decode(as_bytes(text).data(), blocks, out.data())) return false;
  const std::string_view rest = text.substr(blocks * block_digits);
  const ByteSpan room = ByteSpan(out).subspan(blocks * block_bytes);
  const auto padding = codec ? decode_last_block(*codec, rest, room) : decode_by_libcrypto(rest, room);
  if (padding) out.resize(out.size() - *padding);
  return padding.has_value();
}

// Returns the digits after the whole blocks, which are padded, and may be in the standard alphabet.
template <Alphabet A>
ByteSpan encode_base64(TextBuffer& out, ByteView bytes) {
  const ByteSpan room = out.extend(digits_for(bytes.size()) + 1);
  const auto codec = quickest_codec<A>();
  const size_t blocks = codec ? bytes.size() / block_bytes : 0;
  if (blocks > 0) codec->encode(bytes.data(), blocks, room.data());
  const ByteView rest = bytes.subspan(blocks * block_bytes);
  const ByteSpan last = room.subspan(blocks * block_digits, digits_for(rest.size()));
  if (codec) {
    encode_last_block(*codec, rest, last);
  } else {
    EVP_EncodeBlock(last.data(), rest.data(), static_cast<int>(rest.size()));
  }
  out.truncate(out.size() - 1);  // the room for libcrypto's terminator
  return last;
}

}  // namespace

std::vector<BlockCodec> base64::block_codecs([[maybe_unused]] Alphabet alphabet) {
  std::vector<BlockCodec> codecs;
#ifdef __x86_64__
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi2")) return codecs;
  if (__builtin_cpu_supports("avx512vbmi") && __builtin_cpu_supports("avx512vl"))
    codecs.push_back(avx512_codec(alphabet));
  codecs.push_back(avx2_codec(alphabet));
#endif
  return codecs;
}

void append_base64(TextBuffer& out, ByteView bytes) { encode_base64<Alphabet::Standard>(out, bytes); }

void append_base64url(TextBuffer& out, ByteView bytes) {
  const ByteSpan rest = encode_base64<Alphabet::UrlSafe>(out, bytes);
  std::ranges::replace(rest, '+', '-');
  std::ranges::replace(rest, '/', '_');
  out.truncate(out.size() - (3 - bytes.size() % 3) % 3);
}

bool from_base64url(std::string_view text, Bytes& out) {
  out.resize(divide_up<size_t>(text.size(), 4) * 3);
  const auto codec = quickest_codec<Alphabet::UrlSafe>();
  const bool is_sound = codec ? decode_unpadded(*codec, text, out) : decode_url_safe_by_libcrypto(text, out);
  out.resize(text.size() * 3 / 4);
  return is_sound;
}

void append_secret_base64(TextBuffer& out, ByteView bytes) {
  out.hold_secrets();
  const ByteSpan room = out.extend(digits_for(bytes.size()));
  std::ranges::fill(room, '=');
  for (size_t bit = 0; bit < 8 * bytes.size(); bit += 6) {
    const int32_t pair = bytes[bit / 8] << 8 | (bit / 8 + 1 < bytes.size() ? bytes[bit / 8 + 1] : 0);
    const int32_t digit = pair >> (10 - bit % 8) & 63;
    const auto from = [&](int32_t first, int32_t step) { return less_mask(first - 1, digit) & step; };
    room[bit / 6] = static_cast<uint8_t>('A' + digit + from(26, 'a' - 'Z' - 1) + from(52, '0' - 'z' - 1) +
                                         from(62, '+' - '9' - 1) + from(63, '/' - '+' - 1));
  }
}

bool from_base64(std::string_view text, Bytes& out) { return decode_base64(text, out); }
bool from_base64(std::string_view text, SecretBytes& out) { return decode_base64(text, out); }

bool from_loose_base64(std::string_view text, SecretBytes& out) {
  if (decode_base64(text, out)) return true;
  SecretBytes standard;
  standard.reserve(text.size() + 3);
  for (const char c : text) {
    if (c > ' ' || !is_blank({&c, 1})) standard.push_back(c == '-' ? '+' : c == '_' ? '/' : c);
  }
  standard.resize(divide_up<size_t>(standard.size(), 4) * 4, '=');
  return decode_base64(as_text(standard), out);
}

}  // namespace pqsign
