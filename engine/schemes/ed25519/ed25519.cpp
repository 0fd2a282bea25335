#include "engine/schemes/ed25519/ed25519.h"

#include <openssl/evp.h>

#include "engine/core/error.h"
#include "engine/core/owned.h"

namespace pqsign::ed25519 {
namespace {

using OpenKey = Owned<EVP_PKEY, EVP_PKEY_free>;
using Context = Owned<EVP_MD_CTX, EVP_MD_CTX_free>;

void require(bool succeeded) {
  if (!succeeded) throw SystemError("libcrypto cannot use Ed25519");
}

OpenKey open_private(ByteView seed) {
  OpenKey key(EVP_PKEY_new_raw_private_key(EVP_PKEY_ED25519, nullptr, seed.data(), seed.size()));
  require(key != nullptr);
  return key;
}

}  // namespace

Key key_from_seed(const Algorithm& algorithm, ByteView seed) {
  Key key{&algorithm, Bytes(algorithm.public_key_size), SecretBytes(seed.begin(), seed.end())};
  size_t size = key.public_key.size();
  require(EVP_PKEY_get_raw_public_key(open_private(seed).get(), key.public_key.data(), &size) == 1);
  return key;
}

Bytes sign(const Key& key, ByteView message) {
  Bytes signature(key.algorithm->signature_size);
  size_t size = signature.size();
  const Context context(EVP_MD_CTX_new());
  require(context &&
          EVP_DigestSignInit(context.get(), nullptr, nullptr, nullptr, open_private(key.private_key).get()) == 1 &&
          EVP_DigestSign(context.get(), signature.data(), &size, message.data(), message.size()) == 1);
  return signature;
}

bool verify(const Key& key, ByteView message, ByteView signature) {
  const OpenKey opened(
      EVP_PKEY_new_raw_public_key(EVP_PKEY_ED25519, nullptr, key.public_key.data(), key.public_key.size()));
  const Context context(EVP_MD_CTX_new());
  require(opened && context && EVP_DigestVerifyInit(context.get(), nullptr, nullptr, nullptr, opened.get()) == 1);
  return EVP_DigestVerify(context.get(), signature.data(), signature.size(), message.data(), message.size()) == 1;
}

}  // namespace pqsign::ed25519
