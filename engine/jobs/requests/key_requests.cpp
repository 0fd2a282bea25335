#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ctime>

#include "engine/jobs/keys/keygen.h"
#include "engine/jobs/requests/request.h"
#include "formats/keys/openssh.h"
#include "formats/text/time.h"

namespace pqsign {
namespace {

class KeygenRequest final : public PlainRequest {
 public:
  KeygenRequest(Options& options, const Catalogue& catalogue) : PlainRequest(options, catalogue) {
    options.text({"-o,--output", "NAME", "Write NAME.key and NAME.pub"}, job_.name).required();
    options
        .text({"--alg", "ALG",
               "ml-dsa-65 (the default), -44, -87; falcon-512,\n-1024; "
               "slh-dsa-{sha2,shake}-{128,192,256}{s,f};\nml-dsa-{44,65}-ed25519;\n"
               "ml-kem-512, -768, -1024; or ed25519"},
              algorithm_)
        .one_of(short_names(catalogue.algorithms));
    options.number("--count", job_.count, size_t{1} << 30, "Put N keys into the two files");
    describe_passphrase(options, job_.passphrase);
    options.text({"--from", "KEY", "Copy this key, under a new passphrase"}, from_).excludes({"--alg", "--count"});
    describe_secret(options, {"--from-passphrase", "FROM", "Where its older passphrase is"}, "a passphrase",
                    from_passphrase_)
        .needs("--from");
    options.flag("--no-passphrase", in_the_clear_, "Do not encrypt the copy")
        .needs("--from")
        .excludes({"--passphrase"});
    describe_force(options, job_.force);
    describe_own_keys(options);
    describe_tuning();
    options.also_check([this] {
      if (job_.name.ends_with('/') || job_.name == "-")
        throw RequestError("-o takes a NAME, for NAME.key and NAME.pub");
      choose_algorithm();
    });
  }

 private:
  // Those of a family's algorithms are without the family's.
  static Words short_names(Algorithms algorithms) {
    Words names;
    for (const Algorithm* each : algorithms) {
      const std::string_view name = each->name.substr(each->bound_to.empty() ? 0 : each->bound_to.size() + 1);
      if (std::ranges::count(names, name) == 0) names.emplace_back(name);
    }
    return names;
  }

  void describe_own_keys(Options& options) {
    Words families;
    for (const Envelope* each : catalogue().envelopes) {
      if (each->own_keys == nullptr || std::ranges::count(families, each->own_keys->family) > 0) continue;
      families.emplace_back(each->own_keys->family);
    }
    const auto take_format = [this](const std::string& family) {
      for (const Envelope* each : catalogue().envelopes) {
        if (each->own_keys != nullptr && each->own_keys->family == family) format_ = each->own_keys;
      }
    };
    options.group("Keys that certify themselves");
    options.value({"--format", "FORM", fmt::format("{}", fmt::join(families, ", "))}, take_format)
        .one_of(families)
        .needs("--user-id")
        .excludes({"--count", "--from"});
    options.text({"--user-id", "TEXT", "Whose key it is: 'NAME <ADDRESS>'"}, order_.user_id).needs("--format");
    options
        .value({"--expires", "WHEN", "A date, an RFC 3339 time, or a span such as 104w"},
               [this](const std::string& text) { expires_ = When::parse(text); })
        .needs("--format");
  }

  void choose_algorithm() {
    const Algorithms all = catalogue().algorithms;
    if (format_ == nullptr) {
      job_.algorithm = algorithm_ ? find_algorithm(all, *algorithm_) : &default_algorithm(all);
      if (job_.algorithm == nullptr) options().refuse(fmt::format("{} needs {{--format}}", *algorithm_));
      return;
    }

    const std::string name = algorithm_.value_or(std::string(format_->default_algorithm));
    job_.algorithm = find_algorithm(all, fmt::format("{}-{}", format_->family, name));
    if (job_.algorithm == nullptr) {
      std::vector<const Algorithm*> own(all.begin(), all.end());
      std::erase_if(own, [this](const Algorithm* each) { return each->bound_to != format_->family; });
      throw RequestError(fmt::format("the format {} has no keys of {}", format_->family, name),
                         fmt::format("it has {}", fmt::join(short_names(own), ", ")));
    }
    order_.now = std::time(nullptr);
    if (expires_) order_.expires = expires_->from(order_.now);
    format_->check(order_);
  }

  std::string answer(Session& session, bool /*is_printed*/) const override {
    if (from_) {
      const OptionalText passphrase = in_the_clear_ ? std::nullopt : OptionalText(job_.passphrase.value_or("prompt"));
      const Words ids = pqsign::run(session, CopyKeys{*from_, from_passphrase_, job_.name, passphrase, job_.force});
      tell(session, ids.size(), "key", ids.front());
    } else {
      const std::string id = format_ != nullptr ? pqsign::run(session, MakeTransferableKey{job_, *format_, order_})
                                                : pqsign::run(session, job_);
      tell(session, job_.count, std::string(job_.algorithm->name) + " key", id);
    }
    return "";
  }

  void tell(const Session& session, size_t count, const std::string& noun, const std::string& first_id) const {
    Listener& listener = session.environment().listener;
    listener.info(fmt::format("wrote {0} to {1}.key and {1}.pub", counted(count, noun), job_.name));
    if (count == 1) listener.info("id " + first_id);
  }

  OptionalText algorithm_, from_, from_passphrase_;
  const KeyFormat* format_ = nullptr;
  KeyFormat::Order order_;
  std::optional<When> expires_;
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
