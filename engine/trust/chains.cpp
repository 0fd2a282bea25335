#include "engine/trust/chains.h"

#include <openssl/err.h>
#include <openssl/x509v3.h>

#include <ctime>

#include "engine/keys/issuers.h"
#include "engine/trust/provider.h"
#include "formats/certificates/revocation_list.h"
#include "formats/certificates/uri_constraints.h"
#include "formats/keys/oid.h"

namespace pqsign {

// Not anonymous, since Chains::Implementation holds some of these.
namespace chains {

using OwnedCertificate = Owned<X509, X509_free>;
using OwnedList = Owned<X509_CRL, X509_CRL_free>;

// These stacks own nothing but themselves.
void free_certificate_stack(STACK_OF(X509) * stack) { sk_X509_free(stack); }
void free_list_stack(STACK_OF(X509_CRL) * stack) { sk_X509_CRL_free(stack); }

void allocated(bool succeeded) {
  if (!succeeded) throw std::bad_alloc();
}

// The object must be made first, for libcrypto to know in which context to look for its algorithms.
template <class T, auto Free>
Owned<T, Free> parse_into(T* empty, T* (*parse)(T**, const uint8_t**, long), ByteView der, std::string_view what) {
  allocated(empty != nullptr);
  const uint8_t* end = der.data();
  const bool parsed = parse(&empty, &end, std::ssize(der)) != nullptr;
  Owned<T, Free> object(empty);
  ERR_clear_error();
  if (!parsed || end != der.data() + der.size()) damaged(what);
  return object;
}

bool is_weak(X509* certificate, bool signature_counts) {
  constexpr int least_bits = 112;
  const EVP_PKEY* key = X509_get0_pubkey(certificate);
  const auto is_a = [&](const char* type) { return key != nullptr && EVP_PKEY_is_a(key, type) == 1; };
  const bool has_a_size = is_a("RSA") || is_a("RSA-PSS") || is_a("DSA") || is_a("EC");
  if (has_a_size && EVP_PKEY_get_security_bits(key) < least_bits) return true;
  int digest = NID_undef;
  int bits = 0;
  return signature_counts && X509_get_signature_info(certificate, &digest, nullptr, &bits, nullptr) == 1 &&
         digest != NID_undef && bits < least_bits;
}

// An authority that has changed its key has lists under each.
bool names_another_key(const X509_CRL* list, const X509* issuer) {
  const Owned<AUTHORITY_KEYID, AUTHORITY_KEYID_free> named(
      static_cast<AUTHORITY_KEYID*>(X509_CRL_get_ext_d2i(list, NID_authority_key_identifier, nullptr, nullptr)));
  return X509_check_akid(issuer, named.get()) != X509_V_OK;
}

Hint hint_for(int code) {
  switch (code) {
    case X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT_LOCALLY:
      return "give {--ca} the authority at the top of its chain, and {--intermediates} any between";
    case X509_V_ERR_UNABLE_TO_GET_CRL: return "with {--crl}, give the list of each authority in the chain";
    case X509_V_ERR_UNABLE_TO_GET_CRL_ISSUER: return "give {--intermediates} the certificate of the list's issuer";
    case X509_V_ERR_CRL_HAS_EXPIRED: return "get the authority's latest list";
    default: return {};
  }
}

}  // namespace chains

class Chains::Implementation {
 public:
  Implementation(const Environment& environment, const ChainTrust& trust, std::optional<int64_t> time)
      : trust_(trust), time_(time), algorithms_(environment.algorithms), context_(validating_context(algorithms_)) {
    chains::allocated(store_ && list_stack_);
    add_authorities(issuer_check(environment));
    for_each_file(trust.intermediates, [&](ByteView text) {
      for (const KeyMember& member : certificates_in(text)) intermediates_.push_back(parse(member.der));
    });
    for_each_file(trust.revocation_lists, [&](ByteView text) { add_lists(text); });

    X509_VERIFY_PARAM* rules = X509_STORE_get0_param(store_.get());
    if (time) X509_VERIFY_PARAM_set_time(rules, *time);
    X509_VERIFY_PARAM_set_flags(rules, X509_V_FLAG_PARTIAL_CHAIN | X509_V_FLAG_CHECK_SS_SIGNATURE);
    if (!lists_.empty()) X509_VERIFY_PARAM_set_flags(rules, X509_V_FLAG_CRL_CHECK | X509_V_FLAG_CRL_CHECK_ALL);
    if (trust.purpose == pki::Purpose::Client) X509_VERIFY_PARAM_set_purpose(rules, X509_PURPOSE_SSL_CLIENT);
    if (trust.purpose == pki::Purpose::Server) X509_VERIFY_PARAM_set_purpose(rules, X509_PURPOSE_SSL_SERVER);
    usual_list_check_ = X509_STORE_CTX_get_check_crl(begin_validation(nullptr, nullptr).get());
    X509_STORE_set_check_crl(store_.get(), check_list_once);
    X509_STORE_set_verify_cb(store_.get(), excuse);
  }

  const ChainTrust& trust() const { return trust_; }

  Chain chain_of(ByteView certificate, ByteView others) {
    const chains::OwnedCertificate leaf = parse(certificate);
    std::vector<chains::OwnedCertificate> brought;
    while (!others.empty()) brought.push_back(parse(take_whole(others, DerTag::Sequence)));
    const Owned<STACK_OF(X509), chains::free_certificate_stack> untrusted(sk_X509_new_null());
    for (const auto* some : {&intermediates_, &brought}) {
      for (const auto& each : *some) chains::allocated(sk_X509_push(untrusted.get(), each.get()) > 0);
    }

    const auto validation = begin_validation(leaf.get(), untrusted.get());
    Chain chain;
    if (X509_verify_cert(validation.get()) == 1) {
      describe_path(X509_STORE_CTX_get0_chain(validation.get()), chain);
    } else {
      chain.links.push_back(link_of(leaf.get(), false));
      const X509* culprit = X509_STORE_CTX_get_current_cert(validation.get());
      const int code = X509_STORE_CTX_get_error(validation.get());
      chain.fault = fault_of(culprit != nullptr ? culprit : leaf.get(), code);
    }
    ERR_clear_error();
    return chain;
  }

  const CertifiedKey& certified_key(ByteView certificate, ByteView others) {
    const auto name = Hasher().digest(*find_digest("sha256"), joined(certificate, others)).bytes;
    if (const std::lock_guard lock(keys_mutex_); keys_.contains(name)) return keys_.at(name);

    const PublicKeyView key = decode_public_key(algorithms_, read_certificate(certificate).fields.public_key_info);
    CertifiedKey made{{make_key(*key.algorithm, key.key), key_id(key)}, chain_of(certificate, others)};
    Validity& period = made.key.periods.emplace_back(made.chain.links.front().validity);
    for (const Chain::Link& link : made.chain.links)
      period.not_after = std::min(period.not_after, link.validity.not_after);
    const std::lock_guard lock(keys_mutex_);
    const CertifiedKey& kept = keys_.try_emplace(name, std::move(made)).first->second;
    chains_by_key_.emplace(&kept.key, &kept.chain);
    return kept;
  }

  const Chain* chain_of(const KnownKey& key) {
    const std::lock_guard lock(keys_mutex_);
    const auto found = chains_by_key_.find(&key);
    return found == chains_by_key_.end() ? nullptr : found->second;
  }

 private:
  static void for_each_file(const Sources& sources, const std::function<void(ByteView)>& take) {
    for (const std::string& source : sources) {
      const Sources files = every_file_of(source);
      if (files.empty()) throw KeyError(fmt::format("the directory {} is empty", source));
      for (const std::string& file : files) {
        const SecretBytes text = read_key_source(file);
        concerning(input_name(file), [&] { take(text); });
      }
    }
  }

  chains::OwnedCertificate parse(ByteView der) const {
    return chains::parse_into<X509, X509_free>(X509_new_ex(context_, nullptr), d2i_X509, der, "certificate");
  }

  KeyMembers certificates_in(ByteView text) const {
    KeyMembers members = read_key_members(algorithms_, text);
    const std::vector<Certificate> certificates = certificates_among(members);
    if (certificates.size() != members.size()) throw KeyError("it holds something other than certificates");
    for (size_t i = 0; i < members.size(); ++i) {
      if (certificates[i].fields.whole.size() == members[i].der.size()) continue;
      throw KeyError("it holds a certificate with OpenSSL's trust settings, which pqsign would not honour",
                     "'openssl x509 -in FILE' prints the certificate alone");
    }
    return members;
  }

  // As in any list, a chain means its leaf. Paths still go up as far as any of the files leads, so that the dates,
  // limits and lists of the top hold too.
  void add_authorities(const HasSigned& has_signed) {
    std::vector<KeyMembers> files;  // into which `all` points
    std::vector<std::pair<CertificateFields, chains::OwnedCertificate>> all;
    for_each_file(trust_.authorities, [&](ByteView text) {
      const std::vector<Certificate> certificates = certificates_among(files.emplace_back(certificates_in(text)));
      const std::vector<bool> is_leaf = leaves_among(certificates, has_signed);
      for (size_t i = 0; i < certificates.size(); ++i) {
        const CertificateFields& own = certificates[i].fields;
        all.emplace_back(own, parse(own.whole));
        if (is_leaf[i]) authorities_.push_back(parse(own.whole));
      }
    });

    for (auto& [fields, certificate] : all) {
      // An authority that changes its key certifies the old one under its own name.
      const auto is_above = [&has_signed, &own = fields](const auto& other) {
        const bool is_itself =
            pki::same(other.first.subject, own.subject) && pki::same(other.first.public_key_info, own.public_key_info);
        return !is_itself && pki::same(other.first.subject, own.issuer) && has_signed(other.first, own);
      };
      if (std::ranges::any_of(all, is_above)) {
        intermediates_.push_back(std::move(certificate));
      } else {
        chains::allocated(X509_STORE_add_cert(store_.get(), certificate.get()) == 1);
      }
    }
  }

  void add_lists(ByteView text) {
    const pki::ObjectKind& kind = pki::revocation_list_kind;
    std::vector<std::string_view> objects;
    pki::find_objects(as_text(text), objects);
    if (objects.empty()) throw InputError("it holds no revocation list");
    pki::PemCodec codec;
    for (const std::string_view object : objects) {
      lists_.push_back(chains::parse_into<X509_CRL, X509_CRL_free>(X509_CRL_new_ex(context_, nullptr), d2i_X509_CRL,
                                                                   codec.decode(object, kind), kind.noun));
      chains::allocated(sk_X509_CRL_push(list_stack_.get(), lists_.back().get()) > 0);
    }
  }

  Owned<X509_STORE_CTX, X509_STORE_CTX_free> begin_validation(X509* leaf, STACK_OF(X509) * untrusted) {
    Owned<X509_STORE_CTX, X509_STORE_CTX_free> validation(X509_STORE_CTX_new_ex(context_, nullptr));
    chains::allocated(validation && X509_STORE_CTX_init(validation.get(), store_.get(), leaf, untrusted) == 1 &&
                      X509_STORE_CTX_set_app_data(validation.get(), this) == 1);
    X509_STORE_CTX_set0_crls(validation.get(), list_stack_.get());
    return validation;
  }

  static Implementation& owner_of(X509_STORE_CTX* validation) {
    return *static_cast<Implementation*>(X509_STORE_CTX_get_app_data(validation));
  }

  // Dates are the judge's to weigh, who knows of time stamps. The lists above the top of a path are left to
  // fault_in_lists().
  static int excuse(int is_fine, X509_STORE_CTX* validation) {
    const int code = X509_STORE_CTX_get_error(validation);
    if (is_fine == 1 || code == X509_V_ERR_CERT_HAS_EXPIRED || code == X509_V_ERR_CERT_NOT_YET_VALID) return 1;
    const int top = sk_X509_num(X509_STORE_CTX_get0_chain(validation)) - 1;
    const bool is_about_list = code == X509_V_ERR_UNABLE_TO_GET_CRL || code == X509_V_ERR_DIFFERENT_CRL_SCOPE ||
                               code == X509_V_ERR_CRL_SIGNATURE_FAILURE;
    return is_about_list && X509_STORE_CTX_get_error_depth(validation) == top;
  }

  using ListAndIssuer = std::pair<const X509_CRL*, std::array<uint8_t, 32>>;  // by the issuer's digest

  static ListAndIssuer name_of(const X509_CRL* list, const X509* issuer) noexcept {
    ListAndIssuer name{list, {}};
    if (X509_digest(issuer, EVP_sha256(), name.second.data(), nullptr) != 1) name.first = nullptr;
    return name;
  }

  bool is_current(const X509_CRL* list) const {
    const ASN1_TIME* end = X509_CRL_get0_nextUpdate(list);
    return end == nullptr || ASN1_TIME_cmp_time_t(end, time_.value_or(std::time(nullptr))) > 0;
  }

  // libcrypto would hash a list of a million serials again for each certificate. Unless the list has a scope, that
  // check depends only on the list, its issuer and the time.
  static int check_list_once(X509_STORE_CTX* validation, X509_CRL* list) noexcept {
    Implementation& self = owner_of(validation);
    const X509* issuer = X509_STORE_CTX_get0_current_issuer(validation);
    const ListAndIssuer name = issuer == nullptr ? ListAndIssuer() : name_of(list, issuer);
    if (name.first == nullptr || X509_CRL_get_ext_by_NID(list, NID_issuing_distribution_point, -1) >= 0) {
      return self.usual_list_check_(validation, list);
    }
    const std::lock_guard lock(self.lists_mutex_);
    if (self.is_current(list) && self.good_lists_.contains(name)) return 1;
    if (self.usual_list_check_(validation, list) != 1) return 0;
    self.good_lists_.insert(name);
    return 1;
  }

  Chain::Link link_of(X509* certificate, bool is_top) const {
    const Bytes der = to_der<Bytes>(i2d_X509, static_cast<const X509*>(certificate));
    const Certificate read = read_certificate(der);
    ByteView serial = read.fields.serial_number;
    const uint32_t flags = X509_get_extension_flags(certificate);
    const bool allows_code_signing = (X509_get_extended_key_usage(certificate) & XKU_CODE_SIGN) != 0;
    Chain::Link link{.subject = pki::subject_text(read.fields.subject),
                     .serial = pki::serial_text(take_der_element(serial).content),
                     .validity = read.validity,
                     .is_weak = chains::is_weak(certificate, !is_top),
                     .is_authority = X509_check_ca(certificate) == 1,
                     .names_code_signing = allows_code_signing && (flags & EXFLAG_XKUSAGE) != 0,
                     .allows_code_signing = allows_code_signing,
                     .may_sign = read.purposes.verify};
    if (!unusable_algorithm(algorithms_, read.fields.public_key_info)) {
      const PublicKeyView key = decode_public_key(algorithms_, read.fields.public_key_info);
      link.key_id = key_id(key);
      link.is_post_quantum = key.algorithm->post_quantum;
    }
    return link;
  }

  static Failure fault_of(const X509* certificate, int code) {
    const std::string subject = pki::subject_text(to_der<Bytes>(i2d_X509_NAME, X509_get_subject_name(certificate)));
    return {Status::Invalid, fmt::format("the certificate of '{}': {}", subject, X509_verify_cert_error_string(code)),
            chains::hint_for(code)};
  }

  bool has_signed(X509* issuer, X509_CRL* list) {
    const ListAndIssuer name = name_of(list, issuer);
    chains::allocated(name.first != nullptr);
    const std::lock_guard lock(lists_mutex_);
    if (const auto known = signed_lists_.find(name); known != signed_lists_.end()) return known->second;
    return signed_lists_[name] = X509_CRL_verify(list, X509_get0_pubkey(issuer)) == 1;
  }

  // For the top of a path. Null if it was not given.
  X509* find_issuer(X509* top) const {
    if (X509_self_signed(top, 0) == 1) return top;
    for (const auto* some : {&authorities_, &intermediates_}) {
      for (const chains::OwnedCertificate& each : *some) {
        if (X509_check_issued(each.get(), top) == X509_V_OK && X509_verify(top, X509_get0_pubkey(each.get())) == 1)
          return each.get();
      }
    }
    return nullptr;
  }

  // Of an issuer's lists libcrypto reads only one, and none above the top of the path, for which `issuer` is null.
  // Here a serial in any of them counts, and so each must be intact.
  std::optional<Failure> fault_in_lists(X509* certificate, X509* issuer, bool needs_one) {
    std::vector<X509_CRL*> lists;
    for (const chains::OwnedList& list : lists_) {
      X509_REVOKED* entry = nullptr;
      if (X509_CRL_get0_by_cert(list.get(), &entry, certificate) == 1)
        return fault_of(certificate, X509_V_ERR_CERT_REVOKED);
      if (X509_NAME_cmp(X509_CRL_get_issuer(list.get()), X509_get_issuer_name(certificate)) == 0)
        lists.push_back(list.get());
    }
    if (!lists.empty() && issuer == nullptr) issuer = find_issuer(certificate);
    if (!lists.empty() && issuer == nullptr) return fault_of(certificate, X509_V_ERR_UNABLE_TO_GET_CRL_ISSUER);

    std::erase_if(lists, [&](const X509_CRL* list) { return chains::names_another_key(list, issuer); });
    if (lists.empty())
      return needs_one ? std::optional(fault_of(certificate, X509_V_ERR_UNABLE_TO_GET_CRL)) : std::nullopt;
    if (!std::ranges::all_of(lists, [&](X509_CRL* list) { return has_signed(issuer, list); }))
      return fault_of(certificate, X509_V_ERR_CRL_SIGNATURE_FAILURE);
    std::erase_if(lists, [](const X509_CRL* list) { return X509_CRL_get_ext_by_NID(list, NID_delta_crl, -1) >= 0; });
    if (lists.empty()) return fault_of(certificate, X509_V_ERR_UNABLE_TO_GET_CRL);
    if (std::ranges::none_of(lists, [&](const X509_CRL* list) { return is_current(list); }))
      return fault_of(certificate, X509_V_ERR_CRL_HAS_EXPIRED);
    return std::nullopt;
  }

  void describe_path(const STACK_OF(X509) * path, Chain& chain) {
    const int length = sk_X509_num(path);
    bool has_authority = false;
    for (int i = 0; i < length; ++i) {
      X509* each = sk_X509_value(path, i);
      X509* above = i + 1 < length ? sk_X509_value(path, i + 1) : nullptr;
      chain.links.push_back(link_of(each, above == nullptr));
      for (const auto& authority : authorities_) has_authority = has_authority || X509_cmp(authority.get(), each) == 0;
      if (!lists_.empty() && !chain.fault) chain.fault = fault_in_lists(each, above, length == 1);
      for (int higher = i + 1; higher < length; ++higher) {
        if (!pki::has_unclear_uri(each, sk_X509_value(path, higher))) continue;
        chain.fault = {Status::Invalid,
                       fmt::format("the certificate of '{}': {}", chain.links.back().subject, pki::unclear_uri)};
      }
    }
    if (has_authority) return;
    chain.fault = {Status::Invalid,
                   fmt::format("the certificate of '{}' is not below the last of the chain that was given as trusted",
                               chain.links.front().subject),
                   "a file with a chain means its leaf: give {--ca} the root alone, and {--intermediates} the rest"};
  }

  const ChainTrust trust_;
  const std::optional<int64_t> time_;
  const Algorithms algorithms_;
  OSSL_LIB_CTX* const context_;
  std::vector<chains::OwnedCertificate> authorities_;  // one of which must be on each path
  std::vector<chains::OwnedCertificate> intermediates_;
  std::vector<chains::OwnedList> lists_;
  const Owned<X509_STORE, X509_STORE_free> store_{X509_STORE_new()};
  const Owned<STACK_OF(X509_CRL), chains::free_list_stack> list_stack_{sk_X509_CRL_new_null()};
  X509_STORE_CTX_check_crl_fn usual_list_check_ = nullptr;

  std::mutex lists_mutex_;
  std::set<ListAndIssuer> good_lists_;
  std::map<ListAndIssuer, bool> signed_lists_;

  std::mutex keys_mutex_;
  std::map<decltype(Digest::bytes), CertifiedKey> keys_;
  std::map<const KnownKey*, const Chain*> chains_by_key_;
};

Chains::Chains(const Environment& environment, const ChainTrust& trust, std::optional<int64_t> time)
    : implementation_(std::make_unique<Implementation>(environment, trust, time)) {}

Chains::~Chains() = default;

const ChainTrust& Chains::trust() const { return implementation_->trust(); }

Chain Chains::chain_of(ByteView certificate, ByteView others) const {
  return implementation_->chain_of(certificate, others);
}

const CertifiedKey& Chains::certified_key(ByteView certificate, ByteView others) const {
  return implementation_->certified_key(certificate, others);
}

const Chain* Chains::chain_of(const KnownKey& key) const { return implementation_->chain_of(key); }

}  // namespace pqsign
