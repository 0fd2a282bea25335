#include "engine/jobs/certificates/verify_certificates.h"

#include "engine/jobs/certificates/common.h"
#include "engine/jobs/run/items.h"
#include "engine/jobs/streams/stream.h"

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
      Label label = object.label;
      label.id = id;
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

// A verdict has the record's own id.
class CertifiedRecordVerifier {
 public:
  explicit CertifiedRecordVerifier(Job& job) : job_(job), policy_(job.session().policy()) {}

  void operator()(const Lines& lines, const Devices::Device& /*device*/, Page& page) {
    const Job::Timer timer(job_, Stage::Compute);
    refuse_pem_as_records(lines, "give it without {--jsonl}");
    for (const Lines::Line& line : lines) {
      const std::optional<Failure> failure = check(lines, line);
      const Label label{.line = line.number, .id = line.too_long ? "" : parser_.id()};
      failure ? job_.ledger().failed(page, label, *failure) : job_.ledger().passed(page, label, nullptr, line.size);
    }
  }

 private:
  std::optional<Failure> check(const Lines& lines, const Lines::Line& line) {
    try {
      const Record& record = parser_.parse(lines[line]);
      if (record.certificate) return judge_certificate(policy_, policy_.chains()->chain_of(*record.certificate));
      if (!record.error.empty()) throw never_signed(record);
      throw InputError("the record has no 'certificate_base64'");
    } catch (const Error& error) {
      return Failure::of(error);
    }
  }

  Job& job_;
  const Policy& policy_;
  RecordParser parser_{RecordParser::Use::Certificate};
};

template <class Worker, class Reader>
void verify_from(Job& job, const Trust& trust, Reader& reader) {
  job.session().use_policy(std::make_shared<const Policy>(job.environment(), trust));
  job.ledger().remark(job.session().policy().unchecked(""));
  drive_items(job, reader, [&] { return Worker(job); });
  reader.confirm_unchanged();
  if (reader.items_read() > 0) job.ledger().allow_empty();  // a shard may have none of them
}

void verify_certificates(Job& job, const VerifyCertificates& request) {
  job.plan().add_trust(request.trust);
  if (!request.records) {
    ObjectReader reader = plan_objects(job, request.files, request.shard, ObjectReader::Reading::Whole);
    return verify_from<CertificateVerifier>(job, request.trust, reader);
  }
  const StreamSelection stream{.path = *request.records, .shard = request.shard};
  LineReader reader =
      open_stream(job, plan_stream(job, stream), stream, {.is_text = true}, LineReader::Reading::Parallel);
  verify_from<CertifiedRecordVerifier>(job, request.trust, reader);
}

}  // namespace

Outcome run(Session& session, const JobSettings& settings, const VerifyCertificates& request) {
  return Job::run("cert verify", session, settings, [&](Job& job) { verify_certificates(job, request); });
}

}  // namespace pqsign
