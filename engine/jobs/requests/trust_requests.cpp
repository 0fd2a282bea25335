#include <fmt/core.h>

#include <ctime>

#include "engine/jobs/requests/request.h"
#include "engine/jobs/trust/edit_trust.h"
#include "engine/jobs/trust/update_trust.h"
#include "engine/trust/trust_sources.h"
#include "formats/text/time.h"

namespace pqsign {
namespace {

// Its first operand is the trust file.
class TrustRequest : public Request {
 public:
  Wording wording() const override { return {.done = "saved", .noun = "trust file"}; }
  bool writes_standard_output() const override { return false; }

 protected:
  TrustRequest(Options& options, const Catalogue& catalogue, const char* operands) : Request(options, catalogue) {
    options.list({"FILE", "FILE", operands}, operands_).required().may_be_key();
  }

  const std::string& file() const { return operands_.front(); }
  size_t operand_count() const { return operands_.size(); }
  OptionalText operand(size_t index) const {
    return index < operands_.size() ? OptionalText(operands_[index]) : std::nullopt;
  }
  Words operands_from(size_t index) const {
    return {operands_.begin() + static_cast<ptrdiff_t>(std::min(index, operands_.size())), operands_.end()};
  }

  void expect(bool is_met, const char* what) const {
    if (!is_met) options().refuse(fmt::format("it takes {}", what));
  }

 private:
  Words operands_;
};

class TrustRulesOptions {
 public:
  void describe(Options& options) {
    options.number("--threshold", threshold_, highest_threshold, "How many signers must have signed");
    options.list({"--require", "KEY=VALUE", "This pair must have been signed"}, pairs_);
    options.value({"--expires", "WHEN", "A date, an RFC 3339 time, or a span such as 52w"},
                  [this](const std::string& text) {
                    expires_ = When::parse(text).from(std::time(nullptr));
                    if (*expires_ <= std::time(nullptr)) throw RequestError("that time has passed");
                  });
    options.also_check([this] { rules(); });
  }

  EditTrust::Rules rules() const {
    return {threshold_ == 0 ? std::nullopt : std::optional(threshold_), expires_, distinct_pairs(pairs_)};
  }

  bool is_empty() const { return threshold_ == 0 && pairs_.empty() && !expires_; }

 private:
  unsigned threshold_ = 0;
  Words pairs_;
  std::optional<int64_t> expires_;
};

void check_trust_name(const std::string& name) {
  if (!is_utf8(name)) throw RequestError("a name must be UTF-8");
}

class TrustInitRequest final : public TrustRequest {
 public:
  TrustInitRequest(Options& options, const Catalogue& catalogue)
      : TrustRequest(options, catalogue, "The new trust file") {
    options.text({"--name", "NAME", "What it and its successors are called"}, name_).required();
    rules_.describe(options);
    options.also_check([this] {
      expect(operand_count() == 1, "one file");
      check_trust_name(name_);
    });
  }

 private:
  Outcome run_job(Session& session, const JobSettings& settings) const override {
    return pqsign::run(session, settings, EditTrust{file(), EditTrust::Create{name_, rules_.rules()}});
  }

  std::string name_;
  TrustRulesOptions rules_;
};

class TrustSetRequest final : public TrustRequest {
 public:
  TrustSetRequest(Options& options, const Catalogue& catalogue) : TrustRequest(options, catalogue, "The trust file") {
    rules_.describe(options);
    options.also_check([this] {
      expect(operand_count() == 1 && !rules_.is_empty(), "one file, and {--threshold}, {--require} or {--expires}");
    });
  }

 private:
  Outcome run_job(Session& session, const JobSettings& settings) const override {
    return pqsign::run(session, settings, EditTrust{file(), rules_.rules()});
  }

  TrustRulesOptions rules_;
};

class TrustAddRequest final : public TrustRequest {
 public:
  TrustAddRequest(Options& options, const Catalogue& catalogue)
      : TrustRequest(options, catalogue, "The trust file, a signer's name, and its keys") {
    options.flag("--required", required_, "Nothing verifies without this signer");
    options.list({"--timestamps", "CERT", "Trust the time stamps of this authority"}, authorities_);
    options.also_check([this] {
      expect(operand_count() > 2 || (operand_count() == 1 && !authorities_.empty() && !required_),
             "the trust file, and then a signer's name and key, or {--timestamps}");
      check_trust_name(operand(1).value_or(""));
      refuse_file_as_name(operand(1).value_or(""));
    });
  }

 private:
  // With the name forgotten, the first key would be taken for it, and left out.
  static void refuse_file_as_name(std::string_view name) {
    for (const std::string_view ending : {".pub", ".crt", ".cer", ".pem", ".der", ".jwk", ".key"}) {
      if (!name.ends_with(ending) && !name.starts_with("env:") && !name.starts_with("fd:")) continue;
      throw RequestError(std::string(name) + " is a key, and no signer's name", "give the name before the keys");
    }
  }

  Outcome run_job(Session& session, const JobSettings& settings) const override {
    return pqsign::run(session, settings,
                       EditTrust{file(), EditTrust::Add{operand(1), operands_from(2), required_, authorities_}});
  }

  bool required_ = false;
  Sources authorities_;
};

class TrustRemoveRequest final : public TrustRequest {
 public:
  TrustRemoveRequest(Options& options, const Catalogue& catalogue)
      : TrustRequest(options, catalogue, "The trust file, and a signer's name") {
    options.list({"--timestamps", "CERT", "Take out this authority"}, authorities_);
    options.also_check([this] {
      expect(operand_count() == 2 || (operand_count() == 1 && !authorities_.empty()),
             "the trust file, and then a signer's name, or {--timestamps}");
    });
  }

 private:
  Outcome run_job(Session& session, const JobSettings& settings) const override {
    return pqsign::run(session, settings, EditTrust{file(), EditTrust::Remove{operand(1), authorities_}});
  }

  Sources authorities_;
};

class TrustRevokeRequest final : public TrustRequest {
 public:
  TrustRevokeRequest(Options& options, const Catalogue& catalogue)
      : TrustRequest(options, catalogue, "The trust file, and files of keys or key ids") {
    options.value(
        {"--since", "WHEN", "What was stamped before this time still counts"}, [this](const std::string& text) {
          since_ = parse_time(text);
          if (since_ && *since_ >= 0 && *since_ <= std::time(nullptr)) return;
          throw RequestError(fmt::format(
              "it takes a date (2026-01-31) or a time with its zone (2026-01-31T12:00:00Z) that has passed, not '{}'",
              text));
        });
    options.also_check([this] { expect(operand_count() > 1, "the trust file, and then the keys to revoke"); });
  }

 private:
  Outcome run_job(Session& session, const JobSettings& settings) const override {
    return pqsign::run(session, settings, EditTrust{file(), EditTrust::Revoke{operands_from(1), since_}});
  }

  TrustFile::Since since_;
};

class TrustUpdateRequest final : public TrustRequest {
 public:
  TrustUpdateRequest(Options& options, const Catalogue& catalogue)
      : TrustRequest(options, catalogue, "The trust file, and its successor") {
    options.text({"--bundle", "FILE", "The bundle in which the successor is signed"}, bundle_).required();
    options.also_check([this] { expect(operand_count() == 2, "the trust file, and then its successor"); });
  }

  Wording wording() const override { return {.done = "accepted", .noun = "trust file"}; }

 private:
  Outcome run_job(Session& session, const JobSettings& settings) const override {
    return pqsign::run(session, settings, UpdateTrust{file(), operand(1).value_or(""), bundle_});
  }

  std::string bundle_;
};

class TrustShowRequest final : public PlainRequest {
 public:
  TrustShowRequest(Options& options, const Catalogue& catalogue) : PlainRequest(options, catalogue) {
    options.text({"FILE", "FILE", "The trust file"}, source_).required();
  }

 private:
  std::string answer(Session& session, bool /*is_printed*/) const override {
    return describe_trust_file(load_trust_file(session.environment(), source_));
  }

  std::string source_;
};

}  // namespace

std::unique_ptr<Request> trust_show_request(Options& options, const Catalogue& catalogue) {
  return std::make_unique<TrustShowRequest>(options, catalogue);
}

std::unique_ptr<Request> trust_init_request(Options& options, const Catalogue& catalogue) {
  return std::make_unique<TrustInitRequest>(options, catalogue);
}

std::unique_ptr<Request> trust_set_request(Options& options, const Catalogue& catalogue) {
  return std::make_unique<TrustSetRequest>(options, catalogue);
}

std::unique_ptr<Request> trust_add_request(Options& options, const Catalogue& catalogue) {
  return std::make_unique<TrustAddRequest>(options, catalogue);
}

std::unique_ptr<Request> trust_remove_request(Options& options, const Catalogue& catalogue) {
  return std::make_unique<TrustRemoveRequest>(options, catalogue);
}

std::unique_ptr<Request> trust_revoke_request(Options& options, const Catalogue& catalogue) {
  return std::make_unique<TrustRevokeRequest>(options, catalogue);
}

std::unique_ptr<Request> trust_update_request(Options& options, const Catalogue& catalogue) {
  return std::make_unique<TrustUpdateRequest>(options, catalogue);
}

}  // namespace pqsign
