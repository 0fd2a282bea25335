// A profile: what an authority's certificates say, and who may have one. pqsign-cert(1) gives its fields.
#pragma once

#include "formats/certificates/identity.h"
#include "formats/certificates/purpose.h"
#include "formats/text/time.h"

namespace pqsign::pki {

// Why no certificate for these purposes can be made for the identity, if none can.
std::optional<std::string> unfit_for(const Purposes& purposes, const Identity& identity);

class Profile {
 public:
  // Takes decoded text. Throws Error for anything that is unknown, repeated or malformed.
  explicit Profile(ByteView text);

  const When& expires() const { return expires_; }
  const Purposes& purposes() const { return purposes_; }

  // Why it does not allow the identity, if it does not.
  std::optional<std::string> objection_to(const Identity& identity) const;

 private:
  using SubjectPattern = std::vector<std::pair<const AttributeType*, std::string>>;
  struct NamePattern {
    NameKind kind;
    std::string text;  // for an address, its bytes
    std::string mask;  // of those

    explicit NamePattern(std::string_view pattern);
    bool allows(const Identity::Name& name) const;
  };

  bool allows_subject(const Identity& identity) const;

  When expires_;
  Purposes purposes_;
  std::vector<SubjectPattern> subjects_;
  std::vector<NamePattern> names_;
};

}  // namespace pqsign::pki
