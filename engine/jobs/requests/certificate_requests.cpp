#include "engine/jobs/requests/certificate_requests.h"

#include <ctime>

#include "engine/jobs/certificates/create.h"
#include "engine/jobs/certificates/issue.h"
#include "engine/jobs/certificates/revoke.h"
#include "engine/jobs/certificates/verify_certificates.h"
#include "engine/jobs/requests/item_options.h"
#include "engine/jobs/requests/request.h"
#include "engine/jobs/requests/trust_options.h"

namespace pqsign {
namespace {

void describe_issuer(Options& options, std::string& certificate) {
  options.text({"--cert", "FILE", "The key's certificate, with any above it"}, certificate).required();
}

void describe_authority(Options& options, IssuingSources& sources) {
  describe_issuer(options, sources.certificate);
  options.text({"--profile", "FILE", "What a certificate says, and who may have one"}, sources.profile).required();
}

Option& describe_identity(Options& options, std::string& subject, Words& names) {
  Option& option = options.text({"--subject", "SUBJECT", "Such as 'CN=device 1,O=Acme'"}, subject);
  options.list({"--name", "NAME", "dns:HOST, ip:ADDRESS, email:ADDRESS or uri:URI"}, names);
  return option;
}

void describe_expiry(Options& options, When& expires) {
  const auto take = [&expires](const std::string& text) {
    expires = When::parse(text);
    const int64_t now = std::time(nullptr);
    if (expires.from(now) <= now) throw RequestError("that time has passed");
  };
  options.value({"--expires", "WHEN", "A date, an RFC 3339 time, or a span such as 90d"}, take).required();
}

// One whose job has keys that sign, and an output.
template <class SigningJob>
class CertifyingRequest : public Request {
 public:
  bool writes_standard_output() const final { return job_.output == "-"; }

 protected:
  CertifyingRequest(Options& options, const Catalogue& catalogue) : Request(options, catalogue) {
    describe_signing_keys(options, job_.keys.keys).required();
  }

  SigningJob& job() { return job_; }
  void describe_output(Options& options) {
    options.text({"-o,--output", "FILE", "Write here, and not to standard output"}, job_.output);
    describe_results();
  }

 private:
  virtual void complete(SigningJob& /*job*/) const {}

  Outcome run_job(Session& session, const JobSettings& settings) const final {
    SigningJob job = job_;
    job.keys.options.self_check = !tuning().no_self_check;
    complete(job);
    return pqsign::run(session, settings, job);
  }

  SigningJob job_;
};

class CertCreateRequest final : public CertifyingRequest<CreateCertificate> {
 public:
  CertCreateRequest(Options& options, const Catalogue& catalogue) : CertifyingRequest(options, catalogue) {
    describe_identity(options, job().subject, job().names).required();
    options.flag("--ca", is_authority_, "Make it an authority's");
    const auto take = [this](const std::string& name) { job().purposes.insert(pki::purpose_called(name).value()); };
    options.value({"--purpose", "USE", "client, server or code-signing (the default)"}, take)
        .one_of({"client", "server", "code-signing"})
        .repeatable()
        .excludes({"--ca"});
    describe_expiry(options, job().expires);
    describe_output(options);
  }

  Wording wording() const override { return {.done = "made", .noun = "certificate"}; }

 private:
  void complete(CreateCertificate& job) const override {
    if (job.purposes.empty()) job.purposes = {is_authority_ ? pki::Purpose::Ca : pki::Purpose::CodeSigning};
  }

  bool is_authority_ = false;
};

class CertRequestRequest final : public CertifyingRequest<RequestCertificates> {
 public:
  CertRequestRequest(Options& options, const Catalogue& catalogue) : CertifyingRequest(options, catalogue) {
    describe_identity(options, job().subject, job().names);
    describe_output(options);
    options.also_check([this, &options] {
      if (job().subject.empty() && job().names.empty()) options.refuse("{--subject} or {--name} is required");
    });
  }

  Wording wording() const override { return {.done = "made", .noun = "request"}; }
};

class CertIssueRequest final : public CertifyingRequest<IssueCertificates> {
 public:
  CertIssueRequest(Options& options, const Catalogue& catalogue) : CertifyingRequest(options, catalogue) {
    describe_authority(options, job().authority);
    options.text({"--requests", "FILE", "A file of requests in PEM, or a directory"}, job().requests);
    options.text({"--jsonl", "FILE", "Records with a request or a key, one a line"}, job().records)
        .excludes({"--requests"});
    describe_shard(options, shard_);
    describe_output(options);
    options.also_check([this, &options] {
      if (!job().requests && !job().records) options.refuse("{--requests} or {--jsonl} is required");
    });
  }

  Wording wording() const override {
    return {.done = "issued", .noun = "certificate", .nothing = "there is no request"};
  }

 private:
  void complete(IssueCertificates& job) const override { job.shard = shard_.value_or(Shard()); }

  std::optional<Shard> shard_;
};

class CertCrlRequest final : public CertifyingRequest<MakeRevocationList> {
 public:
  CertCrlRequest(Options& options, const Catalogue& catalogue) : CertifyingRequest(options, catalogue) {
    describe_issuer(options, job().certificate);
    options.list({"--serials", "FILE", "Those to revoke, in hex, one a line"}, job().serials);
    options.text({"--previous", "FILE", "The last list, whose entries are kept"}, job().previous);
    options.flag("--first", is_first_, "There is no earlier list").excludes({"--previous"});
    describe_expiry(options, job().expires);
    describe_output(options);
    options.also_check([this, &options] {
      if (is_first_ || job().previous) return;
      options.refuse("{--previous} or {--first} is required", "a list that leaves a serial out makes it valid again");
    });
  }

  Wording wording() const override { return {.done = "made", .noun = "revocation list"}; }

 private:
  bool is_first_ = false;
};

class CertVerifyRequest final : public Request {
 public:
  CertVerifyRequest(Options& options, const Catalogue& catalogue) : Request(options, catalogue) {
    describe_certificate_trust(options, trust_);
    options.group("Input");
    options.list({"FILE", "FILE", "Certificates, or directories; - is standard input"}, files_);
    options.text({"--jsonl", "FILE", "Records, as 'cert issue' writes them"}, records_).excludes({"FILE"});
    describe_shard(options, shard_);
    describe_results();
    options.also_check([this, &options] {
      if (files_.empty() && !records_) options.refuse("a FILE or {--jsonl} is required");
    });
  }

  Wording wording() const override {
    return {.done = "verified", .noun = "certificate", .nothing = "there is nothing to verify"};
  }
  bool writes_standard_output() const override { return false; }

 private:
  Outcome run_job(Session& session, const JobSettings& settings) const override {
    return pqsign::run(session, settings, VerifyCertificates{trust_, files_, records_, shard_.value_or(Shard())});
  }

  Trust trust_;
  Words files_;
  OptionalPath records_;
  std::optional<Shard> shard_;
};

}  // namespace

IssueBatchRequest::IssueBatchRequest(Options& options) { describe_authority(options, sources_); }

std::unique_ptr<Request> cert_create_request(Options& options, const Catalogue& catalogue) {
  return std::make_unique<CertCreateRequest>(options, catalogue);
}

std::unique_ptr<Request> cert_request_request(Options& options, const Catalogue& catalogue) {
  return std::make_unique<CertRequestRequest>(options, catalogue);
}

std::unique_ptr<Request> cert_issue_request(Options& options, const Catalogue& catalogue) {
  return std::make_unique<CertIssueRequest>(options, catalogue);
}

std::unique_ptr<Request> cert_crl_request(Options& options, const Catalogue& catalogue) {
  return std::make_unique<CertCrlRequest>(options, catalogue);
}

std::unique_ptr<Request> cert_verify_request(Options& options, const Catalogue& catalogue) {
  return std::make_unique<CertVerifyRequest>(options, catalogue);
}

}  // namespace pqsign
