#include "engine/jobs/certificates/revoke.h"

#include <ctime>

#include "engine/jobs/certificates/common.h"
#include "engine/keys/signature_check.h"
#include "formats/certificates/revocation_list.h"
#include "formats/text/encoding.h"

namespace pqsign {
namespace {

class RevocationJob {
 public:
  RevocationJob(Job& job, const MakeRevocationList& request) : job_(job), request_(request) {}

  void run() {
    PlannedOutput& output = plan();
    open_certifying_keys(job_, request_.keys);
    const pki::Issuer issuer = load_issuer(job_.session(), request_.certificate, pki::Issuer::Signing::RevocationLists);
    const std::vector<pki::Serial> serials = load_serials();
    job_.begin();
    output.open();  // it holds a lock, so that of two runs that extend one list neither loses a serial
    const pki::RevocationList previous = request_.previous ? load_previous(issuer) : pki::RevocationList{};

    const KnownKey& key = only_certifying_key(job_.session());
    const int64_t now = std::time(nullptr);
    const SecretBytes signed_part = pki::write_revocation_list(issuer, pki::algorithm_identifier(key.algorithm()),
                                                               previous, serials, {now, request_.expires.from(now)});
    const TextBuffer text = sign_object(job_.session(), signed_part, pki::revocation_list_kind);
    made_ = read(text.view(), made_codec_);
    output.write(text.view());
    output.commit();
    job_.ledger().pass_now({request_.output}, &key);
    job_.ledger().remark(fmt::format("it lists {}, {} of them new", counted(made_->entries.size(), "serial"),
                                     made_->entries.size() - previous.entries.size()));
  }

 private:
  static constexpr size_t largest_list = size_t{256} << 20;

  PlannedOutput& plan() {
    Plan& plan = job_.plan();
    PlannedOutput& output = plan.add_output(
        request_.output, {"the revocation list", [this](OlderFile& older) { return reason_to_keep(older); }});
    plan.add_keys(request_.keys);
    plan.add_public_keys({request_.certificate});
    for (const std::string& path : request_.serials) plan.add_content(path, "a list of serials");
    if (request_.previous && !is_rewritten(*request_.previous, request_.output)) {
      plan.add_input(*request_.previous, "the previous list");
    }
    plan.refuse_clashes();
    return output;
  }

  SecretBytes text_of(const std::string& path) const {
    return decode_if_text(File::open_input(path, &job_.cancellation()).read_all(largest_list));
  }

  static pki::RevocationList read(std::string_view text, pki::PemCodec& codec) {
    return pki::read_revocation_list(codec.decode(text, pki::revocation_list_kind));
  }

  std::vector<pki::Serial> load_serials() const {
    std::vector<pki::Serial> all;
    for (const std::string& path : request_.serials) {
      const SecretBytes text = text_of(path);
      const auto serials = concerning(input_name(path), [&] { return pki::parse_serials(as_text(text)); });
      all.insert(all.end(), serials.begin(), serials.end());
    }
    return all;
  }

  pki::RevocationList load_previous(const pki::Issuer& issuer) {
    const std::string path = request_.previous.value_or("");
    previous_text_ = text_of(path);
    return concerning(input_name(path), [&] {
      pki::RevocationList list = read(as_text(previous_text_), previous_codec_);
      if (!pki::same_subject(list.issuer, issuer.subject())) {
        throw InputError(fmt::format("it is the revocation list of another issuer: '{}', and not '{}'",
                                     pki::subject_text(list.issuer), pki::subject_text(issuer.subject())));
      }
      if (!is_by_own_key(list)) {
        throw InputError("its signature does not match", "it has changed, or another key has signed it");
      }
      return list;
    });
  }

  bool is_by_own_key(const pki::RevocationList& list) const {
    const PublicKeyView key = only_certifying_key(job_.session()).public_half();
    return verifies_on(job_.devices(), key, list.object.signed_part, list.object.signature);
  }

  // The plan asks again before it replaces the file, and by then the new list is there to compare.
  std::optional<ReasonToKeep> reason_to_keep(OlderFile& older) const {
    const SecretBytes text = older.take_up_to(largest_list);
    pki::PemCodec codec;
    try {
      const pki::RevocationList list = read(as_text(text), codec);
      if (!made_ || (request_.previous && made_->succeeds(list) && is_by_own_key(list))) return std::nullopt;
    } catch (const Error&) {
      return ReasonToKeep{"is not one whole revocation list"};
    }
    return ReasonToKeep{"is a revocation list that the new one does not follow",
                        "give it as {--previous}, or replace it with {--force}"};
  }

  Job& job_;
  const MakeRevocationList& request_;
  SecretBytes previous_text_;  // the lists point into these three
  pki::PemCodec previous_codec_, made_codec_;
  std::optional<pki::RevocationList> made_;
};

}  // namespace

Outcome run(Session& session, const JobSettings& settings, const MakeRevocationList& request) {
  return Job::run("cert crl", session, settings, [&](Job& job) { RevocationJob(job, request).run(); });
}

}  // namespace pqsign
