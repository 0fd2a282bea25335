#include "engine/trust/provider.h"

#include <openssl/core_dispatch.h>
#include <openssl/core_names.h>
#include <openssl/core_object.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/objects.h>
#include <openssl/provider.h>

#include "engine/keys/signature_check.h"
#include "formats/certificates/request.h"

// See provider-base(7), provider-decoder(7), provider-keymgmt(7) and provider-signature(7). No exception may reach
// libcrypto, so one makes the operation fail.
namespace pqsign::provider {
namespace {

constexpr const char* provider_name = "pqsign";

struct State {
  std::vector<const Algorithm*> algorithms;
  std::deque<std::string> names;
  std::vector<OSSL_ALGORITHM> decoders, key_managers, verifiers;
  OSSL_FUNC_BIO_read_ex_fn* read = nullptr;
  Devices devices{{.names = "cpu"}, [](const std::string& /*warning*/) {}};
};

// It is never destroyed, since another thread may be using it while the process exits.
State& state() {
  static State& only = *new State;
  return only;
}

template <class Function>
OSSL_DISPATCH entry(int id, Function* function) {
  return {id, reinterpret_cast<void (*)()>(function)};
}

Bytes read_all_of(OSSL_CORE_BIO* input) {
  Bytes der;
  std::array<uint8_t, 4096> piece;
  for (size_t size = 0; state().read(input, piece.data(), piece.size(), &size) == 1 && size > 0;) {
    append(der, ByteView(piece).first(size));
  }
  return der;
}

// libcrypto passes the key that this refers to on to load_key().
int decode_key(void* /*decoder*/, OSSL_CORE_BIO* input, int /*selection*/, OSSL_CALLBACK* take, void* taker,
               OSSL_PASSPHRASE_CALLBACK* /*ask*/, void* /*asked*/) {
  constexpr int left_to_other_decoders = 1;
  try {
    static const auto& known = *new pki::KeyAlgorithms(state().algorithms);
    const Bytes der = read_all_of(input);
    const pki::KeyInfo info = pki::read_key_info(der);
    const Algorithm* algorithm = known.of(info);
    if (algorithm == nullptr) return left_to_other_decoders;

    const Key key{.algorithm = algorithm, .public_key = {info.key.begin(), info.key.end()}};
    std::array<const void*, 1> reference = {&key};
    int type = OSSL_OBJECT_PKEY;
    std::string oid(algorithm->oid);
    const std::array object = {
        OSSL_PARAM_construct_int(OSSL_OBJECT_PARAM_TYPE, &type),
        OSSL_PARAM_construct_utf8_string(OSSL_OBJECT_PARAM_DATA_TYPE, oid.data(), 0),
        OSSL_PARAM_construct_octet_string(OSSL_OBJECT_PARAM_REFERENCE, &reference, sizeof reference),
        OSSL_PARAM_construct_end()};
    return take(object.data(), taker);
  } catch (const std::exception&) {
    return left_to_other_decoders;
  }
}

void* load_key(const void* reference, size_t size) {
  try {
    return size == sizeof(void*) ? new Key(**static_cast<const Key* const*>(reference)) : nullptr;
  } catch (const std::exception&) {
    return nullptr;
  }
}

void free_key(void* key) { delete static_cast<Key*>(key); }
int key_has(const void* key, int parts) { return key != nullptr && (parts & OSSL_KEYMGMT_SELECT_PRIVATE_KEY) == 0; }

struct Verifying {
  const Key* key = nullptr;
};

void* new_verifying(void* /*provider*/, const char* /*properties*/) { return new (std::nothrow) Verifying; }
void free_verifying(void* verifying) { delete static_cast<Verifying*>(verifying); }

int begin_verifying(void* verifying, const char* digest, void* key, const OSSL_PARAM* /*parameters*/) {
  static_cast<Verifying*>(verifying)->key = static_cast<const Key*>(key);
  return key != nullptr && (digest == nullptr || *digest == '\0');
}

int verify(void* verifying, const uint8_t* signature, size_t signature_size, const uint8_t* message, size_t size) {
  const Key& key = *static_cast<Verifying*>(verifying)->key;
  try {
    return verifies_on(state().devices, {key.algorithm, key.public_key}, {message, size}, {signature, signature_size});
  } catch (const std::exception&) {
    return 0;
  }
}

void* new_decoder(void* provider) { return provider; }
void free_decoder(void* /*decoder*/) {}

const OSSL_ALGORITHM* algorithms_for(void* /*provider*/, int operation, int* may_not_be_kept) {
  *may_not_be_kept = 0;
  switch (operation) {
    case OSSL_OP_DECODER: return state().decoders.data();
    case OSSL_OP_KEYMGMT: return state().key_managers.data();
    case OSSL_OP_SIGNATURE: return state().verifiers.data();
    default: return nullptr;
  }
}

int start(const OSSL_CORE_HANDLE* /*core*/, const OSSL_DISPATCH* offered, const OSSL_DISPATCH** own, void** provider) {
  static const std::array functions = {entry(OSSL_FUNC_PROVIDER_QUERY_OPERATION, algorithms_for), OSSL_DISPATCH{}};
  for (; offered->function_id != 0; ++offered) {
    if (offered->function_id == OSSL_FUNC_BIO_READ_EX) state().read = OSSL_FUNC_BIO_read_ex(offered);
  }
  *own = functions.data();
  *provider = &state();
  return state().read != nullptr;
}

void expect(bool succeeded) {
  if (!succeeded) throw SystemError("libcrypto could not be set up to validate certificates");
}

void offer(const Algorithm& algorithm) {
  static const std::array decoder = {entry(OSSL_FUNC_DECODER_NEWCTX, new_decoder),
                                     entry(OSSL_FUNC_DECODER_FREECTX, free_decoder),
                                     entry(OSSL_FUNC_DECODER_DECODE, decode_key), OSSL_DISPATCH{}};
  static const std::array key_manager = {entry(OSSL_FUNC_KEYMGMT_LOAD, load_key),
                                         entry(OSSL_FUNC_KEYMGMT_FREE, free_key), entry(OSSL_FUNC_KEYMGMT_HAS, key_has),
                                         OSSL_DISPATCH{}};
  static const std::array verifier = {entry(OSSL_FUNC_SIGNATURE_NEWCTX, new_verifying),
                                      entry(OSSL_FUNC_SIGNATURE_FREECTX, free_verifying),
                                      entry(OSSL_FUNC_SIGNATURE_DIGEST_VERIFY_INIT, begin_verifying),
                                      entry(OSSL_FUNC_SIGNATURE_DIGEST_VERIFY, verify), OSSL_DISPATCH{}};
  const std::string oid(algorithm.oid);
  const std::string name(algorithm.name);
  int number = OBJ_txt2nid(oid.c_str());
  if (number == NID_undef) number = OBJ_create(oid.c_str(), name.c_str(), name.c_str());
  expect(number != NID_undef);
  if (algorithm.signs() && OBJ_find_sigid_algs(number, nullptr, nullptr) == 0) {
    expect(OBJ_add_sigid(number, NID_undef, number) == 1);
  }

  State& all = state();
  const char* names =
      all.names.emplace_back(fmt::format("{}:{}:{}", OBJ_nid2sn(number), OBJ_nid2ln(number), oid)).c_str();
  all.algorithms.push_back(&algorithm);
  all.decoders.push_back({names, "provider=pqsign,input=der,structure=SubjectPublicKeyInfo", decoder.data(), nullptr});
  all.key_managers.push_back({names, "provider=pqsign", key_manager.data(), nullptr});
  if (algorithm.signs()) all.verifiers.push_back({names, "provider=pqsign", verifier.data(), nullptr});
}

OSSL_LIB_CTX* make_context(Algorithms algorithms) {
  OSSL_LIB_CTX* context = OSSL_LIB_CTX_new();
  expect(context != nullptr && OSSL_PROVIDER_load(context, "default") != nullptr);
  for (const Algorithm* algorithm : algorithms) {
    if (algorithm->oid.empty()) continue;
    const Owned<EVP_KEYMGMT, EVP_KEYMGMT_free> its_own(
        EVP_KEYMGMT_fetch(context, std::string(algorithm->oid).c_str(), nullptr));
    if (!its_own) offer(*algorithm);
  }
  for (auto* table : {&state().decoders, &state().key_managers, &state().verifiers}) table->emplace_back();
  expect(OSSL_PROVIDER_add_builtin(context, provider_name, start) == 1 &&
         OSSL_PROVIDER_load(context, provider_name) != nullptr);
  ERR_clear_error();
  return context;
}

}  // namespace
}  // namespace pqsign::provider

OSSL_LIB_CTX* pqsign::validating_context(Algorithms algorithms) {
  static OSSL_LIB_CTX* const context = provider::make_context(algorithms);
  return context;
}
