#include <fmt/format.h>

#include "engine/jobs/keys/keygen.h"
#include "engine/jobs/requests/request.h"
#include "formats/keys/openssh.h"

namespace pqsign {
namespace {

class KeygenRequest final : public PlainRequest {
 public:
  KeygenRequest(Options& options, const Catalogue& catalogue)
      : PlainRequest(options, catalogue), job_{.algorithm = &default_algorithm(catalogue.algorithms)} {
    options.text({"-o,--output", "NAME", "Write NAME.key and NAME.pub"}, job_.name).required();
    describe_algorithm(options, catalogue.algorithms, job_.algorithm,
                       "ml-dsa-65 (the default), -44, -87; falcon-512,\n-1024; "
                       "slh-dsa-{sha2,shake}-{128,192,256}{s,f};\nml-dsa-{44,65}-ed25519;\n"
                       "ml-kem-512, -768, -1024; or ed25519");
    options.number("--count", job_.count, size_t{1} << 30, "Put N keys into the two files");
    describe_passphrase(options, job_.passphrase);
    options.text({"--from", "KEY", "Copy this key, under a new passphrase"}, from_).excludes({"--alg", "--count"});
    options.text({"--from-passphrase", "FROM", "Where its older passphrase is"}, from_passphrase_).needs("--from");
    options.flag("--no-passphrase", in_the_clear_, "Do not encrypt the copy")
        .needs("--from")
        .excludes({"--passphrase"});
    describe_force(options, job_.force);
    describe_tuning();
    options.also_check([this] {
      if (job_.name.ends_with('/') || job_.name == "-")
        throw RequestError("-o takes a NAME, for NAME.key and NAME.pub");
    });
  }

 private:
  std::string answer(Session& session, bool /*is_printed*/) const override {
    if (from_) {
      const OptionalText passphrase = in_the_clear_ ? std::nullopt : OptionalText(job_.passphrase.value_or("prompt"));
      const Words ids = pqsign::run(session, CopyKeys{*from_, from_passphrase_, job_.name, passphrase, job_.force});
      tell(session, ids.size(), "key", ids.front());
    } else {
      tell(session, job_.count, std::string(job_.algorithm->name) + " key", pqsign::run(session, job_));
    }
    return "";
  }

  void tell(const Session& session, size_t count, const std::string& noun, const std::string& first_id) const {
    Listener& listener = session.environment().listener;
    listener.info(fmt::format("wrote {0} to {1}.key and {1}.pub", counted(count, noun), job_.name));
    if (count == 1) listener.info("id " + first_id);
  }

  OptionalText from_, from_passphrase_;
  bool in_the_clear_ = false;
  MakeKeys job_;
};

class PubkeyRequest final : public PlainRequest {
 public:
  PubkeyRequest(Options& options, const Catalogue& catalogue) : PlainRequest(options, catalogue) {
    describe_signing_keys(options, job_.keys);
    options.list({"-p,--public-key", "KEY", "Or a certificate, or a public key in any form"}, job_.public_keys)
        .excludes({"--key", "--passphrase", "--pin", "--key-timeout"});
    options.choice({"--format", "FORM", "pem (the default), ssh or jwk"}, {"pem", "ssh", "jwk"}, job_.form);
    options.text({"--ssh-key-type", "NAME", "For ssh: the name to write for the key's type"}, job_.ssh_key_type)
        .one_of({ssh_key_types.begin(), ssh_key_types.end()});

    options.also_check([this, &options] {
      if (job_.keys.sources.empty() && job_.public_keys.empty())
        options.refuse("{--key} or {--public-key} is required");
      if (!job_.ssh_key_type.empty() && job_.form != ExportPublicKeys::Form::Ssh) {
        options.refuse("{--ssh-key-type} needs {--format} ssh");
      }
    });
  }

 private:
  std::string answer(Session& session, bool is_printed) const override {
    return pqsign::run(session, job_, is_printed);
  }

  ExportPublicKeys job_;
};

}  // namespace

std::unique_ptr<Request> keygen_request(Options& options, const Catalogue& catalogue) {
  return std::make_unique<KeygenRequest>(options, catalogue);
}

std::unique_ptr<Request> pubkey_request(Options& options, const Catalogue& catalogue) {
  return std::make_unique<PubkeyRequest>(options, catalogue);
}

}  // namespace pqsign
