#include "engine/jobs/trust/edit_trust.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/trust/trust_sources.h"
#include "formats/text/text.h"
#include "formats/text/time.h"

namespace pqsign {
namespace {

class TrustEditor {
 public:
  TrustEditor(const Environment& environment, TrustFile& file) : environment_(environment), file_(file) {}

  void operator()(const EditTrust::Create& create) {
    file_.name = create.name;
    (*this)(create.rules);
  }

  void operator()(const EditTrust::Rules& rules) {
    if (rules.threshold) file_.threshold = *rules.threshold;
    if (rules.expires) file_.expires = rules.expires;
    for (const auto& [name, value] : rules.values) file_.values[name] = value;
  }

  void operator()(const EditTrust::Add& add) {
    for (Bytes& certificate : load_authorities(environment_, add.authorities)) {
      if (is_revoked(certificate)) {
        throw KeyError(fmt::format("the key of {} is revoked, and that cannot be undone", authority_name(certificate)));
      }
      if (std::ranges::count(file_.authorities, certificate) == 0) file_.authorities.push_back(std::move(certificate));
    }
    if (!add.signer) return;

    const auto known = std::ranges::find(file_.signers, *add.signer, &TrustFile::Signer::name);
    if (known == file_.signers.end()) refuse_namesake(*add.signer);
    TrustFile::Signer& signer =
        known != file_.signers.end() ? *known : file_.signers.emplace_back(TrustFile::Signer{*add.signer});
    signer.required = signer.required || add.required;
    add_keys(signer, add.keys);
  }

  void operator()(const EditTrust::Remove& remove) {
    const char* const revoke_it = "'pqsign trust revoke' withdraws an authority that is below a trusted one";
    const std::vector<Bytes> removed = load_authorities(environment_, remove.authorities);
    for (const Bytes& certificate : removed) {
      if (std::erase(file_.authorities, certificate) > 0) continue;
      throw RequestError(fmt::format("the trust file has no such certificate of {}", authority_name(certificate)),
                         revoke_it);
    }
    for (const Bytes& certificate : removed) {
      const auto is_above = [&](const Bytes& other) { return may_be_below(certificate, other); };
      if (is_revoked(certificate) || std::ranges::none_of(file_.authorities, is_above)) continue;
      throw RequestError(
          fmt::format("the stamps of {} may still count, through a CA that stays", authority_name(certificate)),
          revoke_it);
    }
    const auto is_named = [&](const TrustFile::Signer& signer) { return signer.name == remove.signer; };
    if (remove.signer && std::erase_if(file_.signers, is_named) == 0) {
      throw RequestError(fmt::format("the trust file has no signer called '{}'", *remove.signer),
                         "'pqsign trust show' names them");
    }
  }

  void operator()(const EditTrust::Revoke& revoke) {
    Revocations revocations = load_revocations(environment_, revoke.keys);
    for (const std::string& id : revocations.classical_ids) revocations.sources.try_emplace(id);
    if (revocations.sources.empty()) throw KeyError("there is no key to revoke");

    std::set<std::string> held = held_ids();
    for (const Bytes& certificate : file_.authorities) {
      held.insert(id_in(certificate));
      if (!revoke.since || !revocations.sources.contains(id_in(certificate))) continue;
      throw RequestError(fmt::format("that would revoke {}, and with it the stamps that a date is to keep",
                                     authority_name(certificate)),
                         "give the signer's certificate without its chain; an authority is revoked without {--since}");
    }
    for (const auto& [id, source] : revocations.sources) {
      if (!held.contains(id)) warn(fmt::format("the key {} is no signer's; it is revoked all the same", id));
      TrustFile::Since& since = file_.revoked.emplace(id, revoke.since).first->second;
      if (withdraws_as_much(revoke.since, since)) {
        since = revoke.since;
      } else {
        warn(fmt::format("the key {} stays revoked {}", id, since ? "since " + format_time(*since) : "altogether"));
      }
    }
  }

 private:
  void warn(const std::string& message) const { environment_.listener.warning(message, {}); }

  // One person would get two votes.
  void refuse_namesake(const std::string& name) const {
    for (const TrustFile::Signer& signer : file_.signers) {
      if (!same_but_for_case(signer.name, name)) continue;
      throw RequestError(fmt::format("the trust file has a signer called '{}' already", signer.name),
                         "spell it so to give that signer a key, or else choose another name");
    }
  }

  static std::string id_in(ByteView certificate) {
    return key_id_of_der(read_certificate(certificate).fields.public_key_info);
  }
  bool is_revoked(ByteView certificate) const { return file_.revoked.contains(id_in(certificate)); }

  std::set<std::string> held_ids() const {
    std::set<std::string> ids;
    for (const TrustFile::Signer& signer : file_.signers) {
      for (const ListedKey& key : signer.keys) ids.insert(key_id({key.algorithm, key.key}));
      for (const Bytes& packets : signer.transferable) {
        for (std::string& id : transferable_ids(packets)) ids.insert(std::move(id));
      }
    }
    return ids;
  }

  // A bare key and each of its certificates are different entries.
  void add_keys(TrustFile::Signer& signer, const Sources& sources) const {
    std::set<std::pair<std::string, Bytes>> entries;
    for (const ListedKey& key : signer.keys) entries.emplace(key_id({key.algorithm, key.key}), key.certificate);

    TransferablePool pool;
    for (const Bytes& packets : signer.transferable) pool.add(packets, "the trust file");

    for (const std::string& source : expand_sources(sources, {public_key_extension})) {
      ListedKeys list = load_key_list(environment_, source, ListRole::Grants);
      if (!list.passed_over.empty()) throw Error(list.passed_over.front());
      for (Bytes& packets : list.transferable) pool.add(std::move(packets), source);
      for (ListedKey& key : list.keys) {
        const std::string id = key_id({key.algorithm, key.key});
        if (file_.revoked.contains(id)) throw revoked_for_good(source, id);
        if (entries.emplace(id, key.certificate).second) signer.keys.push_back(std::move(key));
      }
    }
    add_transferable(signer, pool.resolve(environment_));
  }

  // The signer's own come first, merged with any newer copies. What those revoke is revoked in the file too, so that
  // no update can drop it.
  void add_transferable(TrustFile::Signer& signer, std::vector<TransferablePool::Member> members) const {
    const std::set<std::string> held = held_ids();
    signer.transferable.clear();
    for (TransferablePool::Member& member : members) {
      const BoundKeys& bound = member.bound;
      for (const std::string& id : bound.revoked) file_.revoked[id].reset();
      if (!held.contains(bound.id) && file_.revoked.contains(bound.id)) throw revoked_for_good(member.source, bound.id);
      if (!held.contains(bound.id) && bound.keys.empty())
        concerning(input_name(member.source), [&] { throw binds_no_key(bound); });
      signer.transferable.push_back(std::move(member.packets));
    }
  }

  static KeyError revoked_for_good(const std::string& source, const std::string& id) {
    return KeyError(fmt::format("{}: the key {} is revoked, and that cannot be undone", input_name(source), id),
                    "'pqsign keygen' makes another");
  }

  const Environment& environment_;
  TrustFile& file_;
};

PlannedOutput& plan_trust_edit(Plan& plan, const EditTrust& request) {
  Trust inputs;
  if (const auto* add = std::get_if<EditTrust::Add>(&request.change)) {
    inputs = {.keys = add->keys, .authorities = add->authorities};
  } else if (const auto* remove = std::get_if<EditTrust::Remove>(&request.change)) {
    inputs.authorities = remove->authorities;
  } else if (const auto* revoke = std::get_if<EditTrust::Revoke>(&request.change)) {
    inputs.revoked = revoke->keys;
  }
  plan.add_trust(inputs);

  if (!std::holds_alternative<EditTrust::Create>(request.change)) return plan_trust_file(plan, request.file);
  const auto reason_to_keep = [](const OlderFile& /*older*/) {
    return ReasonToKeep{"exists already", "choose another name; 'pqsign trust set' changes a trust file's rules"};
  };
  return plan.add_output(request.file, {"the trust file", reason_to_keep});
}

void edit_trust(Job& job, const EditTrust& request) {
  const bool is_new = std::holds_alternative<EditTrust::Create>(request.change);
  PlannedOutput& output = plan_trust_edit(job.plan(), request);
  job.begin();
  if (is_new) output.open();
  TrustFile file = is_new ? TrustFile() : open_trust_file(job, output);

  const TextBuffer before = write_trust_file(file);
  std::visit(TrustEditor(job.environment(), file), request.change);
  const bool has_changed = is_new || write_trust_file(file).view() != before.view();
  if (has_changed) {
    if (!is_new) ++file.serial;
    const TextBuffer text = write_trust_file(file);
    concerning("the change is refused", [&] { parse_trust_file(job.environment().algorithms, as_bytes(text.view())); });
    output.write(text.view());
    output.commit();
  }

  job.ledger().pass_now({request.file}, nullptr);
  job.ledger().remark(fmt::format("{} {}serial {}, {} and the threshold {}", request.file,
                                  has_changed ? "has " : "is unchanged, with ", file.serial,
                                  counted(file.signers.size(), "signer"), file.threshold));
}

}  // namespace

PlannedOutput& plan_trust_file(Plan& plan, const std::string& path) {
  if (Output::is_live(path)) throw RequestError("a trust file is changed in place, so it must be a regular file");
  return plan.add_output(path,
                         {"the trust file", [](const OlderFile& /*older*/) { return std::optional<ReasonToKeep>(); }});
}

TrustFile open_trust_file(Job& job, PlannedOutput& output) {
  output.open();
  const SecretBytes text = File::open_input(output.path(), &job.cancellation()).read_text(largest_key_file);
  return concerning(output.path(), [&] { return parse_trust_file(job.environment().algorithms, text); });
}

Outcome run(Session& session, const JobSettings& settings, const EditTrust& request) {
  return Job::run("trust", session, settings, [&](Job& job) { edit_trust(job, request); });
}

}  // namespace pqsign
