// Whom a certificate is for: a subject, and alternative names. Only what every validator reads alike gets in, so what
// a profile has matched is what they will see.
#pragma once

#include <algorithm>
#include <string>

#include "formats/keys/der_writer.h"

namespace pqsign::pki {

struct AttributeType {
  std::string_view name;
  std::string_view oid;  // its content, in DER
  DerTag string_type;
  size_t longest;  // in characters
};

enum class NameKind { Dns, Ip, Email, Uri };

// A subject as RFC 4514 writes it, with the last attribute first. The result is in the order of a certificate, and its
// values are not yet checked. Throws Error.
std::vector<std::pair<const AttributeType*, std::string>> split_subject(std::string_view text);

// "dns:example.com". Throws Error.
std::pair<NameKind, std::string_view> split_name(std::string_view text);

// The 4 or 16 bytes of an address, or nothing.
std::string address_bytes(std::string_view text);

// The part of a name, or of a pattern, in which letter case means nothing: a host's, and a URI's scheme.
std::string_view caseless_part(NameKind kind, std::string_view name);

// Any Name in DER, as RFC 4514 writes it. This one is libcrypto's work. Throws Error.
std::string subject_text(ByteView der);

// Whether validators take two such Names for one, whatever their letter case and types of string. Throws Error.
bool same_subject(ByteView first, ByteView second);

// Those of any certificate's alternative names that are of the four kinds, as Name::text() gives them. Throws Error.
std::vector<std::string> name_texts(ByteView der);

// Its buffers are reused. Whatever adds to it throws Error for what is malformed, ambiguous or past a limit.
class Identity {
 public:
  static constexpr size_t most_attributes = 32;
  static constexpr size_t most_names = 256;

  struct Attribute {
    const AttributeType& type;
    std::string_view value;
  };
  struct Name {
    NameKind kind;
    std::string_view value;  // in lower case where case means nothing; for an address, its bytes
    std::string text() const;
  };

  void clear();
  void parse_subject(std::string_view text);
  void parse_name(std::string_view text);
  void read_subject(ByteView der);
  void read_names(ByteView der);

  size_t attribute_count() const { return attributes_.size(); }
  size_t name_count() const { return names_.size(); }
  Attribute attribute(size_t index) const { return {*attributes_[index].kind, value_of(attributes_[index])}; }
  Name name(size_t index) const { return {names_[index].kind, value_of(names_[index])}; }
  bool has_name_of(NameKind kind) const { return std::ranges::count(names_, kind, &Entry<NameKind>::kind) > 0; }

  void write_subject(DerWriter& der) const;
  Bytes subject() const;
  // As an extension, which is critical if there is no subject. Nothing if there is no name.
  void write_names(DerWriter& der) const;

 private:
  template <class Kind>
  struct Entry {
    Kind kind;
    size_t start;
    size_t size;
  };

  template <class Kind>
  std::string_view value_of(const Entry<Kind>& entry) const {
    return std::string_view(values_).substr(entry.start, entry.size);
  }
  void add_attribute(const AttributeType& type, std::string_view value);
  void add_name(NameKind kind, std::string_view value);

  std::string values_;
  std::vector<Entry<const AttributeType*>> attributes_;
  std::vector<Entry<NameKind>> names_;
};

}  // namespace pqsign::pki
