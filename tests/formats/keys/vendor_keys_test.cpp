// Each layout of a key, over rows that have only what formats/ looks at.
#include "formats/keys/keys.h"
#include "tests/formats/keys/support.h"
#include "tests/support/algorithms.h"

namespace pqsign::test {
namespace {

constexpr Algorithm with_seed = {.name = "with-seed",
                                 .oid = "1.3.9999.1",
                                 .seed_size = 32,
                                 .public_key_size = 150,
                                 .private_key_size = 300,
                                 .keys = {.layout = KeyLayout::SeedOrExpanded}};
constexpr Algorithm with_fields = {
    .name = "with-fields",
    .oid = "1.3.9999.2",
    .other_oids = {"1.3.9999.7"},
    .seed_size = 32,
    .public_key_size = 9,
    .private_key_size = 7,
    .keys = {.layout = KeyLayout::WrappedPair, .fields = KeyFields{'k', 'p', {1, 2, 3}}}};
constexpr std::array rows = {&with_seed, &with_fields};

// Written apart from the code under test.
std::string element(char tag, const std::string& content) {
  const auto size = static_cast<char>(content.size());
  if (content.size() < 128) return std::string{tag, size} + content;
  if (content.size() < 256) return std::string{tag, '\x81', size} + content;
  return std::string{tag, '\x82', static_cast<char>(content.size() >> 8), size} + content;
}

std::string octets(const std::string& content) { return element(0x04, content); }
std::string sequence(const std::string& content) { return element(0x30, content); }
std::string version() { return element(0x02, {'\0'}); }
std::string identifier(std::string_view oid) { return sequence(element(0x06, std::string(as_text(unhex(oid))))); }
std::string pkcs8(std::string_view oid, const std::string& key) {
  return sequence(version() + identifier(oid) + octets(key));
}

std::string parts_of(std::string_view oid, const std::string& key) {
  const PrivateKeyParts parts = decode_private_key(rows, as_bytes(pkcs8(oid, key)));
  return fmt::format("{}|{}|{}", as_text(parts.seed), as_text(parts.expanded), as_text(parts.public_key));
}

TEST(VendorKeys, ASeedOrAPrivateKeyIsReadBareOrWrapped) {
  const std::string seed = element('\x80', std::string(30, 's'));  // it only looks wrapped
  const std::string key(300, 'k');
  const std::string pub(150, 'p');
  const auto read = [](const std::string& stored) { return parts_of("2bce0f01", stored); };
  for (const std::string& form : {seed, octets(seed), element('\x80', seed)}) EXPECT_EQ(read(form), seed + "||");
  for (const std::string& form : {key, octets(key)}) EXPECT_EQ(read(form), "|" + key + "|");
  for (const std::string& form : {key + pub, octets(key + pub)}) EXPECT_EQ(read(form), fmt::format("|{}|{}", key, pub));
  EXPECT_EQ(read(sequence(octets(seed) + octets(key))), seed + "|" + key + "|");

  for (const std::string& form : {std::string(), seed + "x", octets(key + "x"), octets(key) + "x",
                                  octets(key).substr(0, 302), element('\x80', key), sequence(octets(seed)),
                                  sequence(octets(key) + octets(seed)), sequence(octets(seed) + octets(key) + "x")}) {
    EXPECT_TRUE(refuses("the with-seed private key is damaged", [&] { read(form); })) << to_hex(as_bytes(form));
  }
}

TEST(VendorKeys, AKeyWithoutASeedIsReadWholeOrByItsFields) {
  const auto read = [](const std::string& stored) { return parts_of("2bce0f07", stored); };
  const std::string fields = version() + octets("a") + octets("bb") + octets("ccc");
  EXPECT_EQ(read("kabbccc"), "|kabbccc|");
  EXPECT_EQ(read(sequence(fields)), "|kabbccc|");
  EXPECT_EQ(read(sequence(fields + sequence(octets("12345678")))), "|kabbccc|p12345678");
  for (const std::string& form : {std::string(32, 's'), sequence(fields + octets("12345678")),
                                  sequence(fields + sequence(octets("1234567"))), sequence(fields.substr(3) + "x")}) {
    EXPECT_TRUE(refuses("damaged", [&] { read(form); })) << to_hex(as_bytes(form));
  }
}

TEST(VendorKeys, LengthsOfEveryFormAreWrittenAsDerHasThem) {
  for (const size_t size : {1, 126, 127, 254, 255, 3000}) {
    const std::string key(size, 'k');
    EXPECT_EQ(as_text(encode_public_key({&with_seed, as_bytes(key)})),
              sequence(identifier("2bce0f01") + element(0x03, '\0' + key)));
    EXPECT_EQ(as_text(encode_private_key(with_fields, as_bytes(key))), pkcs8("2bce0f02", octets(key)));
  }
}

TEST(VendorKeys, AKeyOfANeighbouringAlgorithmIsNamed) {
  const std::vector<std::pair<std::string, std::string>> cases = {{"608648016503040321", "HashML-DSA-65"},
                                                                  {"2b0601040102820b070404", "round 3 Dilithium"},
                                                                  {"2b0601040102820b0c0404", "draft of ML-DSA"},
                                                                  {"2bce0f0301", "Falcon of an older encoding"},
                                                                  {"2b6571", "ED448"},
                                                                  {"2bce0f63", "1.3.9999.99"}};
  for (const auto& tried : cases) {
    const std::string spki = sequence(identifier(tried.first) + element(0x03, std::string(58, '\0')));
    EXPECT_TRUE(refuses(tried.second, [&] { parts_of(tried.first, "key"); }));
    EXPECT_TRUE(refuses(tried.second, [&] { decode_public_key(rows, as_bytes(spki)); }));
  }
}

TEST(VendorKeys, ATrustedCertificateIsReadUnlessItIsRejectedForSigning) {
  const LibcryptoKey key = new_ed25519_key();
  const Owned<X509, X509_free> certificate(X509_new());
  X509_gmtime_adj(X509_getm_notBefore(certificate.get()), 0);
  X509_gmtime_adj(X509_getm_notAfter(certificate.get()), 0);
  X509_set_pubkey(certificate.get(), key.get());
  ASSERT_GT(X509_sign(certificate.get(), key.get(), nullptr), 0);
  const auto read = [&] {
    const std::string pem = pem_of(KeyKind::Certificate, to_der<Bytes>(i2d_X509_AUX, certificate.get()));
    const std::string trusted = replaced(pem, " CERTIFICATE", " TRUSTED CERTIFICATE");
    return list_keys(builtin_algorithms(), read_key_members(builtin_algorithms(), file_of(trusted)), ListRole::Grants);
  };
  X509_add1_trust_object(certificate.get(), OBJ_nid2obj(NID_code_sign));
  X509_add1_reject_object(certificate.get(), OBJ_nid2obj(NID_server_auth));
  const ListedKey listed = read().keys.at(0);
  EXPECT_EQ(encode_public_key({listed.algorithm, listed.key}), to_der<Bytes>(i2d_PUBKEY, key.get()));
  X509_add1_reject_object(certificate.get(), OBJ_nid2obj(NID_anyExtendedKeyUsage));
  EXPECT_TRUE(read().keys.empty());
  EXPECT_STREQ(read().passed_over.at(0).what(), "by the certificate's trust settings, the key is not for signatures");
}

}  // namespace
}  // namespace pqsign::test
