#include "formats/stamps/stamp.h"

#include <openssl/err.h>
#include <openssl/ts.h>

#include <ctime>

#include "engine/core/base/random.h"
#include "engine/core/hashes/digest.h"
#include "formats/keys/der.h"
#include "formats/stamps/authority.h"
#include "formats/text/text.h"

namespace pqsign {
namespace stamps {
namespace {

Owned<ASN1_INTEGER, ASN1_INTEGER_free> integer_of(uint64_t value) {
  Owned<ASN1_INTEGER, ASN1_INTEGER_free> integer(ASN1_INTEGER_new());
  require(integer && ASN1_INTEGER_set_uint64(integer.get(), value) == 1);
  return integer;
}

// Every authority takes SHA-256.
Owned<TS_MSG_IMPRINT, TS_MSG_IMPRINT_free> imprint_of(ByteView signature) {
  Digest digest = Hasher().digest(*find_digest("sha256"), signature);
  Owned<TS_MSG_IMPRINT, TS_MSG_IMPRINT_free> imprint(TS_MSG_IMPRINT_new());
  const Owned<X509_ALGOR, X509_ALGOR_free> algorithm(X509_ALGOR_new());
  require(imprint && algorithm &&
          X509_ALGOR_set0(algorithm.get(), OBJ_nid2obj(NID_sha256), V_ASN1_NULL, nullptr) == 1 &&
          TS_MSG_IMPRINT_set_algo(imprint.get(), algorithm.get()) == 1 &&
          TS_MSG_IMPRINT_set_msg(imprint.get(), digest.bytes.data(), static_cast<int>(digest.algorithm->size)) == 1);
  return imprint;
}

void check_granted(const TS_STATUS_INFO& info) {
  constexpr size_t longest_text = 200;
  const long status = ASN1_INTEGER_get(TS_STATUS_INFO_get0_status(&info));
  if (status == TS_STATUS_GRANTED || status == TS_STATUS_GRANTED_WITH_MODS) return;

  std::string reason = fmt::format("refused the request, with the status {}", status);
  if (const ASN1_UTF8STRING* text = sk_ASN1_UTF8STRING_value(TS_STATUS_INFO_get0_text(&info), 0)) {
    reason += fmt::format(": {}", as_text(content_of(text)).substr(0, longest_text));
  }
  throw InputError(reason);
}

}  // namespace
}  // namespace stamps

StampRequest::StampRequest(ByteView signature) : signature_(signature.begin(), signature.end()) {
  std::array<uint8_t, sizeof nonce_> random{};
  fill_random(random);
  nonce_ = std::bit_cast<uint64_t>(random);

  const Owned<TS_REQ, TS_REQ_free> request(TS_REQ_new());
  require(request && TS_REQ_set_version(request.get(), 1) == 1 &&
          TS_REQ_set_msg_imprint(request.get(), stamps::imprint_of(signature).get()) == 1 &&
          TS_REQ_set_nonce(request.get(), stamps::integer_of(nonce_).get()) == 1 &&
          TS_REQ_set_cert_req(request.get(), 1) == 1);
  der_ = to_der<Bytes>(i2d_TS_REQ, request.get());
}

Bytes StampRequest::token_in(ByteView reply) const {
  const uint8_t* end = reply.data();
  const Owned<TS_RESP, TS_RESP_free> response(d2i_TS_RESP(nullptr, &end, std::ssize(reply)));
  ERR_clear_error();
  if (!response) throw InputError("answered with something that is no RFC 3161 reply");
  stamps::check_granted(*TS_RESP_get_status_info(response.get()));

  const ASN1_INTEGER* nonce = TS_TST_INFO_get_nonce(TS_RESP_get_tst_info(response.get()));
  if (nonce == nullptr || ASN1_INTEGER_cmp(nonce, stamps::integer_of(nonce_).get()) != 0) {
    throw InputError("answered another request: the nonce is not ours");
  }

  Bytes token = to_der<Bytes>(i2d_PKCS7, TS_RESP_get_token(response.get()));
  try {
    stamp_signer(token, signature_);
  } catch (const Error& error) {
    throw InputError(fmt::format("answered with a time stamp that {}", error.what()));
  }

  // It would excuse no revocation, and would stand in the way of a right one.
  constexpr int64_t day = 86400;
  if (claimed_time(token, signature_).earliest > std::time(nullptr) + day) {
    throw InputError("answered with a time that is over a day ahead of this machine's clock");
  }
  return token;
}

}  // namespace pqsign
