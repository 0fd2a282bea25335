#include "engine/jobs/certificates/verify_certificates.h"

#include "engine/jobs/certificates/common.h"
#include "engine/jobs/run/items.h"

namespace pqsign {
namespace {

// A verdict has the certificate's serial as its id.
class CertificateVerifier {
 public:
  explicit CertificateVerifier(Job& job) : job_(job), policy_(job.session().policy()) {}

  void operator()(const Objects& objects, const Devices::Device& /*device*/, Page& page) {
    const Job::Timer timer(job_, Stage::Compute);
    for (const Objects::Object& object : objects) {
      std::string id;
      const std::optional<Failure> failure = object.unread != nullptr ? *object.unread : check(objects[object], id);
      const Label label{object.label.path, object.label.line, id};
      failure ? job_.ledger().failed(page, label, *failure) : job_.ledger().passed(page, label, nullptr, object.size);
    }
  }

 private:
  std::optional<Failure> check(std::string_view text, std::string& id) {
    try {
      const Chain chain = policy_.chains()->chain_of(codec_.decode(text, pki::certificate_kind));
      id = '"' + chain.links.front().serial + '"';
      return judge_certificate(policy_, chain);
    } catch (const Error& error) {
      return Failure::of(error);
    }
  }

  Job& job_;
  const Policy& policy_;
  pki::PemCodec codec_;
};

void verify_certificates(Job& job, const VerifyCertificates& request) {
  job.plan().add_trust(request.trust);
  ObjectReader reader = plan_objects(job, request.files, request.shard);
  job.session().use_policy(std::make_shared<const Policy>(job.environment(), request.trust));
  job.ledger().remark(job.session().policy().unchecked(""));
  drive_items(job, reader, [&] { return CertificateVerifier(job); });
  reader.confirm_unchanged();
  if (reader.items_read() > 0) job.ledger().allow_empty();  // a shard may have none of them
}

}  // namespace

Outcome run(Session& session, const JobSettings& settings, const VerifyCertificates& request) {
  return Job::run("cert verify", session, settings, [&](Job& job) { verify_certificates(job, request); });
}

}  // namespace pqsign
