#include "formats/envelopes/cms/stamps.h"

#include <openssl/err.h>

#include "formats/keys/der.h"

namespace pqsign::cms {
namespace {

using OwnedAttributes = Owned<Attributes, Attributes_free>;

// Null if they are damaged.
OwnedAttributes unsigned_attributes_of(const SignerInfo& info) {
  if (info.unsigned_attributes == nullptr) return OwnedAttributes(sk_X509_ATTRIBUTE_new_null());
  Bytes set;
  append(set, content_of(info.unsigned_attributes));
  set.front() = static_cast<uint8_t>(DerTag::Set);

  const uint8_t* start = set.data();
  OwnedAttributes attributes(d2i_Attributes(nullptr, &start, std::ssize(set)));
  ERR_clear_error();
  return attributes;
}

void replace_verbatim(Verbatim*& part, ByteView der) {
  if (part == nullptr) part = ASN1_STRING_type_new(V_ASN1_SEQUENCE);
  require(part != nullptr && ASN1_STRING_set(part, der.data(), static_cast<int>(der.size())) == 1);
}

void add_stamp(SignerInfo& info, ByteView stamp) {
  const OwnedAttributes attributes = unsigned_attributes_of(info);
  if (!attributes) damaged("list of a signer's unsigned attributes");
  Owned<X509_ATTRIBUTE, X509_ATTRIBUTE_free> attribute(X509_ATTRIBUTE_create_by_NID(
      nullptr, NID_id_smime_aa_timeStampToken, V_ASN1_SEQUENCE, stamp.data(), static_cast<int>(stamp.size())));
  require(attribute && sk_X509_ATTRIBUTE_push(attributes.get(), attribute.release()) > 0);

  auto set = to_der<Bytes>(i2d_Attributes, attributes.get());
  set.front() = static_cast<uint8_t>(DerTag::Constructed1);
  replace_verbatim(info.unsigned_attributes, set);
}

}  // namespace

std::vector<Bytes> stamps_of(const SignerInfo& info) {
  std::vector<Bytes> stamps;
  if (info.unsigned_attributes == nullptr) return stamps;

  const OwnedAttributes attributes = unsigned_attributes_of(info);
  for (int i = 0; i < sk_X509_ATTRIBUTE_num(attributes.get()); ++i) {
    X509_ATTRIBUTE* attribute = sk_X509_ATTRIBUTE_value(attributes.get(), i);
    if (OBJ_obj2nid(X509_ATTRIBUTE_get0_object(attribute)) != NID_id_smime_aa_timeStampToken) continue;
    for (int j = 0; j < X509_ATTRIBUTE_count(attribute); ++j) {
      const ASN1_TYPE* value = X509_ATTRIBUTE_get0_type(attribute, j);
      if (value->type == V_ASN1_SEQUENCE) append(stamps.emplace_back(), content_of(value->value.sequence));
    }
  }
  return stamps;
}

Bytes with_stamps(ByteView ber, const StampSource& source) {
  const uint8_t* start = ber.data();
  const Owned<ContentInfo, ContentInfo_free> whole(d2i_ContentInfo(nullptr, &start, std::ssize(ber)));
  require(whole != nullptr);
  Verbatim*& stored = whole->signed_data->signer_infos;
  const Owned<SignerInfos, SignerInfos_free> infos(
      parse_whole(d2i_SignerInfos, SignerInfos_free, content_of(stored), "CMS signature"));
  if (sk_SignerInfo_num(infos.get()) == 0) throw InputError("it has no signature to stamp");

  for (int i = 0; i < sk_SignerInfo_num(infos.get()); ++i) {
    SignerInfo& info = *sk_SignerInfo_value(infos.get(), i);
    const std::vector<Bytes> held = stamps_of(info);
    const std::optional<Bytes> stamp = source(content_of(info.signature), held);
    if (!stamp) continue;
    if (held.size() >= most_stamps) {
      throw InputError(fmt::format("a signature would have more than the limit of {} time stamps", most_stamps));
    }
    add_stamp(info, *stamp);
  }

  replace_verbatim(stored, to_der<Bytes>(i2d_SignerInfos, infos.get()));
  return to_der<Bytes>(i2d_ContentInfo, whole.get());
}

}  // namespace pqsign::cms
