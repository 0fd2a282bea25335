#include "formats/keys/bcrypt_pbkdf.h"

#include <openssl/bn.h>
#include <openssl/evp.h>

#include <array>
#include <utility>

#include "engine/core/base/compiler.h"
#include "engine/core/base/error.h"
#include "engine/core/base/owned.h"
#include "formats/keys/ssh_wire.h"

namespace pqsign {
namespace bcrypt {
namespace {

constexpr size_t subkeys = 18;
constexpr size_t box_size = 256;
constexpr size_t output_size = 32;

using State = std::array<uint32_t, subkeys + 4 * box_size>;  // Blowfish's P-array, and then its four S-boxes
using Hashed = std::array<uint32_t, 16>;                     // a SHA-512 digest
using Number = Owned<BIGNUM, BN_free>;

void check(bool succeeded) {
  if (!succeeded) throw SystemError("libcrypto could not derive a key from the passphrase");
}

template <size_t Count>
void read_words(ByteView bytes, std::array<uint32_t, Count>& words) {
  WireReader reader(bytes, "digest");
  for (uint32_t& word : words) word = reader.number();
}

// 2^bits * arctan(1/x), by its Taylor series. Each term is off by less than 2.
Number scaled_arctangent(int bits, BN_ULONG x) {
  Number sum(BN_new());
  const Number power(BN_new()), term(BN_new());
  const auto divide = [](const Number& number, BN_ULONG by) { check(BN_div_word(number.get(), by) < by); };
  check(sum && power && term && BN_set_bit(power.get(), bits) == 1);
  divide(power, x);
  for (BN_ULONG k = 0; BN_is_zero(power.get()) == 0; ++k) {
    check(BN_copy(term.get(), power.get()) != nullptr);
    divide(term, 2 * k + 1);
    check((k % 2 == 0 ? BN_add : BN_sub)(sum.get(), sum.get(), term.get()) == 1);
    divide(power, x * x);
  }
  return sum;
}

// Blowfish begins with the fraction of pi, which is 16 arctan(1/5) - 4 arctan(1/239).
State fraction_of_pi() {
  constexpr int guard_bytes = 8;
  constexpr int bits = 8 * (sizeof(State) + guard_bytes);
  const Number pi = scaled_arctangent(bits + 4, 5);
  std::array<uint8_t, 1 + bits / 8> digits{};
  check(BN_sub(pi.get(), pi.get(), scaled_arctangent(bits + 2, 239).get()) == 1 &&
        BN_bn2binpad(pi.get(), digits.data(), digits.size()) > 0);
  State state{};
  read_words(ByteView(digits).subspan(1), state);
  return state;
}

void encipher(const State& state, uint32_t& left, uint32_t& right) {
  const uint32_t* p = state.data();
  const uint32_t* s = p + subkeys;
  const auto f = [s](uint32_t x) {
    return ((s[x >> 24] + s[box_size + (x >> 16 & 0xff)]) ^ s[2 * box_size + (x >> 8 & 0xff)]) +
           s[3 * box_size + (x & 0xff)];
  };
  uint32_t a = left ^ p[0];
  uint32_t b = right;
  for (size_t round = 1; round < subkeys - 1; round += 2) {
    b ^= f(a) ^ p[round];
    a ^= f(b) ^ p[round + 1];
  }
  left = b ^ p[subkeys - 1];
  right = a;
}

// ExpandKey of Provos and Mazieres, "A Future-Adaptable Password Scheme", section 4.
void expand_key(State& state, const Hashed& salt, const Hashed& key) {
  for (size_t i = 0; i < subkeys; ++i) state[i] ^= key[i % key.size()];
  uint32_t left = 0;
  uint32_t right = 0;
  for (size_t i = 0; i < state.size(); i += 2) {
    left ^= salt[i % salt.size()];
    right ^= salt[(i + 1) % salt.size()];
    encipher(state, left, right);
    state[i] = left;
    state[i + 1] = right;
  }
}

void hash_to_words(ByteView bytes, Hashed& words) {
  Secret<std::array<uint8_t, sizeof(Hashed)>> digest;
  check(EVP_Digest(bytes.data(), bytes.size(), digest.value.data(), nullptr, EVP_sha512(), nullptr) == 1);
  read_words(digest.value, words);
}

SecretBytes bcrypt_hash(const Hashed& passphrase, ByteView salt) {
  constexpr int repeats = 64;
  static const State initial = fraction_of_pi();
  Secret<Hashed> hashed_salt;
  hash_to_words(salt, hashed_salt.value);

  Secret<State> state;
  state.value = initial;
  expand_key(state.value, hashed_salt.value, passphrase);
  for (int i = 0; i < repeats; ++i) {
    expand_key(state.value, {}, hashed_salt.value);
    expand_key(state.value, {}, passphrase);
  }

  Secret<std::array<uint32_t, output_size / 4>> text;
  read_words(as_bytes(std::string_view("OxychromaticBlowfishSwatDynamite")), text.value);
  for (size_t block = 0; block < text.value.size(); block += 2) {
    for (int i = 0; i < repeats; ++i) encipher(state.value, text.value[block], text.value[block + 1]);
  }

  SecretBytes output(output_size);  // little-endian, unlike all else here
  for (size_t i = 0; i < output_size; ++i) output[i] = static_cast<uint8_t>(text.value[i / 4] >> (8 * (i % 4)));
  return output;
}

}  // namespace
}  // namespace bcrypt

SecretBytes bcrypt_pbkdf(ByteView passphrase, ByteView salt, uint32_t rounds, size_t size) {
  using namespace bcrypt;
  const StackWiper wiper(StackWiper::one_sponge);
  Secret<Hashed> hashed;
  hash_to_words(passphrase, hashed.value);

  // Unlike PBKDF2's, the blocks are interleaved, so that no part of the key is cheaper than the whole.
  SecretBytes key(size);
  const size_t blocks = divide_up(size, output_size);
  for (size_t block = 0; block < blocks; ++block) {
    Bytes numbered_salt(salt.begin(), salt.end());
    append_wire_number(numbered_salt, block + 1);
    SecretBytes link(numbered_salt.begin(), numbered_salt.end());
    for (uint32_t round = 0; round < rounds; ++round) {
      link = bcrypt_hash(hashed.value, link);
      for (size_t at = block; at < size; at += blocks) key[at] ^= link[at / blocks];
    }
  }
  return key;
}

}  // namespace pqsign
