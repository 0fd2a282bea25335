#include "engine/api/c/request.h"

#include "engine/jobs/requests/table.h"

using namespace pqsign;
using namespace pqsign::api;

namespace {

bool takes_keys(const Option::Description& option) {
  return option.may_be_key || option.placeholder == "KEY" || option.placeholder == "KEYS";
}

// Hints may call an option by its letter.
Spelling knowing_letters(const Options& options, Spelling spelling) {
  const auto names = std::make_shared<std::map<std::string, std::string, std::less<>>>();
  for (const Option& option : options.all()) {
    const Option::Description& each = option.description();
    if (each.letter != '\0') names->emplace(std::string{'-', each.letter}, each.name);
  }
  return [names, spelling = std::move(spelling)](std::string_view option) {
    const auto found = names->find(option);
    return spelling(found != names->end() ? found->second : option);
  };
}

pqsign_code change(pqsign_request* request, pqsign_error* error, const std::function<void()>& give) {
  const pqsign_code code = attempt(error, with_spelling({.is_brief = true}, request), [&](Call& /*call*/) {
    required(request, "request");
    give();
  });
  if (code != PQSIGN_OK && request != nullptr) request->spoil();
  return code;
}

}  // namespace

pqsign_request::pqsign_request(std::string_view name, Spelling spelling) : name_(name) {
  const Catalogue catalogue = builtin_catalogue();
  if (name == "sign tokens") {
    made_ = std::make_unique<SignTokensRequest>(options_, catalogue);
  } else if (name == "verify tokens") {
    made_ = std::make_unique<VerifyTokensRequest>(options_, catalogue);
  } else if (name == "issue certificates") {
    made_ = std::make_unique<IssueBatchRequest>(options_);
  } else {
    made_ = request_named(name).make(options_, catalogue);
  }
  spelling_ = knowing_letters(options_, std::move(spelling));
  list_options();
}

void pqsign_request::list_options() {
  const auto kept = [this](std::string_view text) { return texts_.emplace_back(text).c_str(); };
  for (const Option& option : options_.all()) {
    const Option::Description& each = option.description();
    listed_.push_back({.name = kept(library_name(each.name)),
                       .value = kept(each.placeholder),
                       .description = kept(each.text),
                       .is_operand = each.is_operand(),
                       .is_repeatable = each.is_repeatable && !each.is_flag()});
  }
}

const Option::Description& pqsign_request::described(std::string_view option) const {
  std::string name = library_name(option);
  for (size_t i = 0; i < listed_.size(); ++i) {
    if (listed_[i].name == name) return options_.all()[i].description();
  }
  std::ranges::replace(name, '_', '-');
  return options_.named("--" + name).description();
}

void pqsign_request::give(std::string_view option, const char* value) {
  const Option::Description& description = described(option);
  const std::string name = spelling_(description.name);
  if (description.is_flag()) {
    if (value != nullptr) throw RequestError(name + " is a flag, and takes no value");
    return options_.give(description.name);
  }

  const std::string text =
      description.placeholder == "TEXT" ? &required(value, name.c_str()) : path_of(value, name.c_str());
  refuse_private_key(text);
  if (takes_keys(description) && !helper_scheme(text) && path_behind(text) == text) refuse_key_for_a_file(text);
  options_.give(description.name, text);
}

// Only --key and --from are given a private half.
void pqsign_request::give_key(std::string_view option, const pqsign_key& key) {
  const Option::Description& description = described(option);
  if (!takes_keys(description)) throw RequestError(spelling_(description.name) + " takes no key object");
  const bool is_private = description.name == "--key" || description.name == "--from";
  std::ranges::move(key.homes.files(), std::back_inserter(is_private ? origins_.private_files : origins_.public_files));
  if (is_private && key.helper) {
    for (const auto& [name, secret] : key.helper->opening->mailbox.secrets) {
      if (secrets_.contains(name))
        throw RequestError("a job can have only one key that needs a PIN", "co-sign with {--add}");
      give_secret(name, secret);
    }
    origins_.ids_at_helpers.emplace(key.known().source, key.known().id);
    return options_.give(description.name, key.known().source);
  }

  const bool has_own_file = !key.file.empty() && is_private != key.private_der.empty();
  const SecretBytes text = has_own_file ? key.file : is_private ? private_pem(key, nullptr) : public_pem(key);

  // Bare keys share a file, so that thousands do not use up the descriptors.
  const bool may_share = !has_own_file && description.is_repeatable;
  if (const auto shared = shared_key_files_.find(description.name); may_share && shared != shared_key_files_.end()) {
    return shared->second->append(text);
  }
  KeyFileInMemory& file = key_files_.emplace_back();
  file.append(text);
  options_.give(description.name, file.source());
  if (may_share) shared_key_files_.emplace(description.name, &file);
}

void pqsign_request::give_secret(std::string_view option, ByteView secret) {
  const Option::Description& description = described(option);
  if (description.placeholder != "FROM") throw RequestError(spelling_(description.name) + " takes no secret");
  options_.give(description.name, "prompt");
  secrets_.emplace(description.name, SecretBytes(secret.begin(), secret.end()));
}

void pqsign_request::prepare(Call& call) {
  if (is_spoiled_) throw RequestError("the request cannot be used, since one of its options was refused");
  options_.check();
  for (const KeyFileInMemory& file : key_files_) file.rewind();
  call.mailbox.secrets.insert(secrets_.begin(), secrets_.end());
  call.mailbox.origins = origins_;
}

Result pqsign_request::run(Call& call, pqsign_engine* engine, VerdictList::Keeping keeping, pqsign_outcome** outcome) {
  const auto& request = ready<Request>(call);
  if (request.writes_standard_output()) {
    throw RequestError("the job needs a file for its output, since the library uses no standard stream",
                       "give {--output}");
  }

  const std::array tuning = {"--device", "--threads", "--streams", "--batch-size"};
  const bool names_devices = std::ranges::any_of(tuning, [this](const char* name) { return options_.given(name); });
  Session session = engine == nullptr || names_devices ? Session(call.environment, request.devices())
                                                       : Session(session_of(engine), call.environment);
  const StackWiper wiper;
  return give_outcome(call, keeping, request.wording().nothing, outcome,
                      [&](pqsign_outcome& made) { return request.run(session, made.verdicts); });
}

Manner pqsign::api::with_spelling(Manner manner, const pqsign_request* request) {
  if (request != nullptr) manner.spelling = request->spelling();
  return manner;
}

const char* pqsign_request_name(size_t index) {
  return index < builtin_requests().size() ? builtin_requests()[index].name : nullptr;
}

pqsign_code pqsign_request_new(const char* name, pqsign_request** request, pqsign_error* error) {
  return report(error, [&] {
    required(request, "request") = nullptr;
    *request = new pqsign_request(&required(name, "name"));
    return Result();
  });
}

void pqsign_request_free(pqsign_request* request) { delete request; }

const pqsign_option* pqsign_request_option(const pqsign_request* request, size_t index) {
  return request != nullptr ? request->option(index) : nullptr;
}

pqsign_code pqsign_request_give(pqsign_request* request, const char* option, const char* value, pqsign_error* error) {
  return change(request, error, [&] { request->give(&required(option, "option"), value); });
}

pqsign_code pqsign_request_give_key(pqsign_request* request, const char* option, const pqsign_key* key,
                                    pqsign_error* error) {
  return change(request, error, [&] {
    const StackWiper wiper(StackWiper::one_sponge);
    request->give_key(&required(option, "option"), required(key, "key"));
  });
}

pqsign_code pqsign_request_give_secret(pqsign_request* request, const char* option, pqsign_bytes secret,
                                       pqsign_error* error) {
  return change(request, error, [&] { request->give_secret(&required(option, "option"), view_of(secret)); });
}

pqsign_code pqsign_request_run(pqsign_engine* engine, pqsign_request* request, pqsign_outcome** outcome,
                               pqsign_error* error) {
  if (outcome != nullptr) *outcome = nullptr;
  return answer(error, with_spelling(manner_of(engine, false), request), [&](Call& call) {
    return required(request, "request").run(call, engine, VerdictList::Keeping::All, outcome);
  });
}
