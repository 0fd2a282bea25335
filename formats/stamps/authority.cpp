#include "formats/stamps/authority.h"

#include <openssl/err.h>
#include <openssl/ts.h>
#include <openssl/x509v3.h>

#include <ctime>

#include "engine/core/hashes/digest.h"
#include "formats/keys/der.h"
#include "formats/keys/keys.h"
#include "formats/text/text.h"

namespace pqsign {
namespace stamps {
namespace {

using OwnedCertificate = Owned<X509, X509_free>;

void free_list(STACK_OF(X509) * list) { sk_X509_free(list); }

OwnedCertificate parse_certificate(ByteView der) {
  return OwnedCertificate(parse_whole(d2i_X509, X509_free, der, "authority's certificate"));
}

// Null for one that does not resist collisions.
const DigestAlgorithm* sound_digest(const X509_ALGOR& named) {
  switch (OBJ_obj2nid(named.algorithm)) {
    case NID_sha256: return find_digest("sha256");
    case NID_sha384: return find_digest("sha384");
    case NID_sha512: return find_digest("sha512");
    default: return nullptr;
  }
}

// Each failure is an InputError that completes "a time stamp that ...".
class StampToken {
 public:
  StampToken(ByteView der, ByteView signature) {
    const uint8_t* end = der.data();
    token_.reset(d2i_PKCS7(nullptr, &end, std::ssize(der)));
    if (token_ && end == der.data() + der.size()) info_.reset(PKCS7_to_TS_TST_INFO(token_.get()));
    if (!info_ || TS_TST_INFO_get_version(info_.get()) != 1) refuse("is damaged");

    TS_MSG_IMPRINT* imprint = TS_TST_INFO_get_msg_imprint(info_.get());
    const DigestAlgorithm* digest = sound_digest(*TS_MSG_IMPRINT_get_algo(imprint));
    if (digest == nullptr ||
        !std::ranges::equal(content_of(TS_MSG_IMPRINT_get_msg(imprint)), Hasher().digest(*digest, signature).view())) {
      refuse("is not on this signature");
    }
  }

  StampedTime time() const {
    const int64_t moment = stated_time();
    const int64_t margin = accuracy();
    return {moment - margin, moment + margin};
  }

  std::vector<X509*> own_certificates() const {
    const STACK_OF(X509)* own = token_->d.sign->cert;
    std::vector<X509*> certificates(std::max(sk_X509_num(own), 0));
    for (int i = 0; i < sk_X509_num(own); ++i) certificates[i] = sk_X509_value(own, i);
    return certificates;
  }

  // Gives the signer's certificate. Its chain must end at one of `anchors`, and is judged at the token's own time.
  OwnedCertificate verify(std::span<X509* const> anchors) const {
    constexpr int at_least_112_bits = 2;
    const Owned<X509_STORE, X509_STORE_free> store(X509_STORE_new());
    const Owned<STACK_OF(X509), free_list> known(sk_X509_new_null());
    require(store && known);
    for (X509* anchor : anchors) {
      require(X509_STORE_add_cert(store.get(), anchor) == 1 && sk_X509_push(known.get(), anchor) > 0);
    }
    X509_VERIFY_PARAM* rules = X509_STORE_get0_param(store.get());
    X509_VERIFY_PARAM_set_flags(rules, X509_V_FLAG_PARTIAL_CHAIN);
    X509_VERIFY_PARAM_set_auth_level(rules, at_least_112_bits);
    X509_VERIFY_PARAM_set_time(rules, stated_time());

    X509* found = nullptr;
    const int verified = TS_RESP_verify_signature(token_.get(), known.get(), store.get(), &found);
    OwnedCertificate signer(found);
    if (verified != 1) refuse("does not verify under a certificate for time stamping");
    if (sound_digest(*sk_PKCS7_SIGNER_INFO_value(token_->d.sign->signer_info, 0)->digest_alg) == nullptr) {
      refuse("is not signed with SHA-256, SHA-384 or SHA-512");
    }
    return signer;
  }

 private:
  [[noreturn]] static void refuse(const char* reason) {
    ERR_clear_error();
    throw InputError(reason);
  }

  // Less any fraction of a second.
  int64_t stated_time() const {
    std::tm parts{};
    if (ASN1_TIME_to_tm(TS_TST_INFO_get_time(info_.get()), &parts) != 1) refuse("has no valid time");
    return timegm(&parts);
  }

  // Rounded up to whole seconds.
  int64_t accuracy() const {
    const TS_ACCURACY* stated = TS_TST_INFO_get_accuracy(info_.get());
    if (stated == nullptr) return 0;

    const auto part = [](const ASN1_INTEGER* integer) {
      int64_t value = 0;
      if (integer != nullptr && ASN1_INTEGER_get_int64(&value, integer) != 1) value = -1;
      if (value < 0 || value > INT32_MAX) refuse("has no valid accuracy");
      return value;
    };
    const int64_t microseconds = 1000 * part(TS_ACCURACY_get_millis(stated)) + part(TS_ACCURACY_get_micros(stated));
    return part(TS_ACCURACY_get_seconds(stated)) + (microseconds + 999'999) / 1'000'000;
  }

  Owned<PKCS7, PKCS7_free> token_;
  Owned<TS_TST_INFO, TS_TST_INFO_free> info_;
};

}  // namespace
}  // namespace stamps

void StampAuthorities::add(ByteView certificate) {
  stamps::OwnedCertificate parsed = stamps::parse_certificate(certificate);
  const bool has_usable_key = X509_get0_pubkey(parsed.get()) != nullptr;
  const bool may_stamp =
      X509_check_purpose(parsed.get(), X509_PURPOSE_TIMESTAMP_SIGN, 0) == 1 || X509_check_ca(parsed.get()) != 0;
  ERR_clear_error();

  const char* hint = "give the certificate of a time-stamping authority, or of the CA above it";
  if (!has_usable_key) throw KeyError("libcrypto cannot verify a time stamp with the certificate's key", hint);
  if (!may_stamp) throw KeyError("the certificate is not for time stamping, and is not a CA's", hint);
  certificates_.emplace_back(std::move(parsed));
}

std::optional<StampedTime> StampAuthorities::attested(ByteView token, ByteView signature,
                                                      const IsRevoked& is_revoked) const {
  const auto has_revoked_key = [&](const X509* certificate) {
    const X509_PUBKEY* key = X509_get_X509_PUBKEY(certificate);
    return is_revoked(key_id_of_der(to_der<Bytes>(i2d_X509_PUBKEY, key)));
  };
  std::vector<X509*> anchors;
  for (const auto& each : certificates_) {
    if (!has_revoked_key(each.get())) anchors.push_back(each.get());
  }
  try {
    const stamps::StampToken parsed(token, signature);
    if (std::ranges::any_of(parsed.own_certificates(), has_revoked_key)) return std::nullopt;
    parsed.verify(anchors);
    return parsed.time();
  } catch (const InputError&) {
    return std::nullopt;
  }
}

Bytes stamp_signer(ByteView token, ByteView signature) {
  const stamps::StampToken parsed(token, signature);
  parsed.time();
  return to_der<Bytes>(i2d_X509, parsed.verify(parsed.own_certificates()).get());
}

bool holds_certificates_of(ByteView token, ByteView other, ByteView signature) {
  const stamps::StampToken holder(token, signature), model(other, signature);
  const std::vector<X509*> held = holder.own_certificates();
  return std::ranges::all_of(model.own_certificates(), [&](const X509* wanted) {
    return std::ranges::any_of(held, [&](const X509* each) { return X509_cmp(each, wanted) == 0; });
  });
}

StampedTime claimed_time(ByteView token, ByteView signature) { return stamps::StampToken(token, signature).time(); }

bool may_be_below(ByteView certificate, ByteView other) {
  return X509_self_signed(stamps::parse_certificate(certificate).get(), 0) != 1 &&
         X509_check_ca(stamps::parse_certificate(other).get()) != 0;
}

std::string authority_name(ByteView certificate) {
  const Owned<BIO, BIO_free> text(BIO_new(BIO_s_mem()));
  const stamps::OwnedCertificate parsed = stamps::parse_certificate(certificate);
  constexpr unsigned long in_utf8 = XN_FLAG_RFC2253 & ~ASN1_STRFLGS_ESC_MSB;
  require(text && X509_NAME_print_ex(text.get(), X509_get_subject_name(parsed.get()), 0, in_utf8) >= 0);

  char* start = nullptr;
  const long size = BIO_get_mem_data(text.get(), &start);
  return printable({start, static_cast<size_t>(size)});
}

}  // namespace pqsign
