// pqsign._core: the C API, a function for a function. The package around it has the classes.
#include <string>

#include "engine/api/python/arrow_export.h"
#include "engine/api/python/items.h"

namespace pqsign::python {
namespace {

using Outcome = Handle<pqsign_outcome, pqsign_outcome_free>;
using Text = std::unique_ptr<pqsign_text, void (*)(pqsign_text*)>;
constexpr Buffer::Use writing = Buffer::Use::Writing;

// It is freed if a signal's handler raises just as the call succeeds.
template <class Owner, class Made, class Function, class... Arguments>
Owner made_by(Function function, Arguments... arguments) {
  std::optional<Owner> owner;
  const pqsign_error error = call_watched([&](pqsign_error* place) {
    Made* made = nullptr;
    function(arguments..., &made, place);
    owner.emplace(made);
  });
  if (error.code != PQSIGN_OK) raise(error);
  return std::move(owner).value();
}

template <class Function, class... Arguments>
Key key_from(Function function, Arguments... arguments) {
  return made_by<Key, pqsign_key>(function, arguments...);
}

// A str or bytes, made with no other copy that Python could not wipe.
template <class Result, class Function, class... Arguments>
Result text_from(Function function, Arguments... arguments) {
  pqsign_text text{};
  const Text owner(&text, pqsign_text_free);
  call(function, arguments..., &text);
  return Result(text.data, text.size);
}

void define_keys(nb::module_& module) {
  const auto passphrase_in = [](nb::handle object) { return OptionalBytes(object, "a passphrase"); };
  nb::class_<Key>(module, "Key")
      .def_prop_ro("algorithm", [](const Key& key) { return pqsign_key_algorithm(key.hold().get()); })
      .def_prop_ro("id", [](const Key& key) { return pqsign_key_id(key.hold().get()); })
      .def_prop_ro("signature_size", [](const Key& key) { return pqsign_key_signature_size(key.hold().get()); })
      .def_prop_ro("ciphertext_size", [](const Key& key) { return pqsign_key_ciphertext_size(key.hold().get()); })
      .def_prop_ro("secret_size", [](const Key& key) { return pqsign_key_secret_size(key.hold().get()); })
      .def_prop_ro("is_closed", &Key::is_closed)
      .def("close", &Key::close)
      .def("export",
           [](const Key& key, unsigned form) {
             return text_from<nb::bytes>(pqsign_key_export, key.hold().get(), static_cast<pqsign_key_form>(form));
           })
      .def("public_pem", [](const Key& key) { return text_from<nb::str>(pqsign_public_key_pem, key.hold().get()); })
      .def(
          "private_pem",
          [=](const Key& key, nb::handle passphrase) {
            return text_from<nb::str>(pqsign_private_key_pem, key.hold().get(), passphrase_in(passphrase).get());
          },
          nb::arg().none())
      .def(
          "save",
          [=](const Key& key, const nb::bytes& name, nb::handle passphrase) {
            call(pqsign_key_save, key.hold().get(), c_string(name), passphrase_in(passphrase).get());
          },
          nb::arg(), nb::arg().none());

  module.def("generate", [](const Engine& engine, const nb::bytes& algorithm) {
    return key_from(pqsign_key_generate, engine.get(), c_string(algorithm));
  });
  module.def("import_key", [](const Engine& engine, const nb::bytes& algorithm, unsigned form, nb::handle bytes) {
    return key_from(pqsign_key_import, engine.get(), c_string(algorithm), static_cast<pqsign_key_form>(form),
                    Buffer::of_bytes(bytes, "a key").bytes());
  });
  module.def(
      "parse_private",
      [=](const Engine& engine, nb::handle file, nb::handle passphrase) {
        return key_from(pqsign_private_key_parse, engine.get(), Buffer::of_bytes(file, "a key").bytes(),
                        passphrase_in(passphrase).get());
      },
      nb::arg(), nb::arg(), nb::arg().none());
  module.def(
      "load_private",
      [=](const Engine& engine, const nb::bytes& path, nb::handle passphrase) {
        return key_from(pqsign_private_key_load, engine.get(), c_string(path), passphrase_in(passphrase).get());
      },
      nb::arg(), nb::arg(), nb::arg().none());
  module.def(
      "open_helper",
      [](const Engine& engine, const nb::bytes& name, nb::handle pin, unsigned timeout) {
        return key_from(pqsign_helper_key_open, engine.get(), c_string(name), OptionalBytes(pin, "a PIN").get(),
                        timeout);
      },
      nb::arg(), nb::arg(), nb::arg().none(), nb::arg());
  module.def("parse_public", [](nb::handle file) {
    return key_from(pqsign_public_key_parse, Buffer::of_bytes(file, "a key").bytes());
  });
  module.def("load_public", [](const nb::bytes& path) { return key_from(pqsign_public_key_load, c_string(path)); });
}

void sign(const Engine& engine, const Key& key, const Items& messages, bool are_mu, nb::handle context, unsigned flags,
          nb::handle signatures, nb::handle sizes) {
  const auto held = key.hold();
  const size_t count = messages.size();
  const Buffer room = Buffer::of_any(signatures, writing);
  const Buffer size_room = Buffer::of_any(sizes, writing);
  auto* place = room.exactly<uint8_t>(count * pqsign_key_signature_size(held.get()));
  auto* each_size = size_room.exactly<size_t>(count);
  if (are_mu) return call(pqsign_sign_mu, engine.get(), held.get(), messages.data(), count, flags, place, each_size);
  call(pqsign_sign, engine.get(), held.get(), messages.data(), count, Buffer::of_bytes(context, "a context").bytes(),
       flags, place, each_size);
}

// Gives the message for a mismatch.
nb::str verify(const Engine& engine, const Key& key, const Items& messages, bool are_mu, nb::handle context,
               const Items& signatures, nb::handle valid) {
  const auto held = key.hold();
  const size_t count = messages.size();
  if (signatures.size() != count) throw nb::value_error("there must be one signature for each message");
  const Buffer room = Buffer::of_any(valid, writing);
  bool* place = room.exactly<bool>(count);
  const pqsign_error error =
      are_mu
          ? call_unchecked(pqsign_verify_mu, engine.get(), held.get(), messages.data(), signatures.data(), count, place)
          : call_unchecked(pqsign_verify, engine.get(), held.get(), messages.data(), signatures.data(), count,
                           Buffer::of_bytes(context, "a context").bytes(), place);
  if (error.code != PQSIGN_OK && error.code != PQSIGN_MISMATCH && error.code != PQSIGN_INCOMPLETE) raise(error);
  return nb::str(error.message);
}

void compute_mu(const Engine& engine, const Key& key, const Items& messages, nb::handle context, nb::handle mu) {
  call(pqsign_compute_mu, engine.get(), key.hold().get(), messages.data(), messages.size(),
       Buffer::of_bytes(context, "a context").bytes(),
       Buffer::of_any(mu, writing).exactly<uint8_t>(messages.size() * PQSIGN_MU_SIZE));
}

void encapsulate(const Engine& engine, const Key& key, size_t count, nb::handle ciphertexts, nb::handle secrets) {
  const auto held = key.hold();
  call(pqsign_encapsulate, engine.get(), held.get(), count,
       Buffer::of_any(ciphertexts, writing).exactly<uint8_t>(count * pqsign_key_ciphertext_size(held.get())),
       Buffer::of_any(secrets, writing).exactly<uint8_t>(count * pqsign_key_secret_size(held.get())));
}

void decapsulate(const Engine& engine, const Key& key, const Items& ciphertexts, nb::handle secrets) {
  const auto held = key.hold();
  call(pqsign_decapsulate, engine.get(), held.get(), ciphertexts.data(), ciphertexts.size(),
       Buffer::of_any(secrets, writing).exactly<uint8_t>(ciphertexts.size() * pqsign_key_secret_size(held.get())));
}

void measure_tokens(const Engine& engine, const Key& key, const Request& request, const Items& payloads,
                    nb::handle offsets) {
  call(pqsign_measure_tokens, engine.get(), key.hold().get(), request.get(), payloads.data(), payloads.size(),
       Buffer::of_any(offsets, writing).exactly<int64_t>(payloads.size() + 1));
}

void sign_tokens(const Engine& engine, const Key& key, const Request& request, const Items& payloads, unsigned flags,
                 nb::handle offsets, nb::handle tokens) {
  const Buffer offset_buffer = Buffer::of_any(offsets);
  const auto* places = offset_buffer.exactly<const int64_t>(payloads.size() + 1);
  call(pqsign_sign_tokens, engine.get(), key.hold().get(), request.get(), payloads.data(), payloads.size(), flags,
       places, Buffer::of_any(tokens, writing).exactly<char>(places[payloads.size()]));
}

// Gives the code, the message, the hint and the outcome.
nb::tuple ending_of(nb::handle should_stop, const std::function<void(pqsign_outcome**, pqsign_error*)>& work) {
  Outcome outcome(nullptr);
  const auto run = [&](pqsign_error* error) {
    pqsign_outcome* made = nullptr;
    work(&made, error);
    outcome = Outcome(made);
  };
  const pqsign_error error = call_watched(run, should_stop);
  return nb::make_tuple(static_cast<int>(error.code), +error.message, pqsign_error_hint(&error), outcome);
}

nb::tuple run_request(const Engine& engine, const Request& request, nb::handle should_stop) {
  return ending_of(should_stop, [&](pqsign_outcome** outcome, pqsign_error* error) {
    pqsign_request_run(engine.get(), request.get(), outcome, error);
  });
}

nb::tuple verify_tokens(const Engine& engine, const Request& request, const Items& tokens, nb::handle valid) {
  const Buffer room = Buffer::of_any(valid, writing);
  bool* place = room.exactly<bool>(tokens.size());
  return ending_of(nb::none(), [&](pqsign_outcome** outcome, pqsign_error* error) {
    pqsign_verify_tokens(engine.get(), request.get(), tokens.data(), tokens.size(), place, outcome, error);
  });
}

nb::tuple issue_certificates(const Engine& engine, const Key& key, const Request& request, const Items& requests,
                             unsigned flags, nb::handle issued) {
  const auto held = key.hold();
  const Buffer room = Buffer::of_any(issued, writing);
  bool* place = room.exactly<bool>(requests.size());
  return ending_of(nb::none(), [&](pqsign_outcome** outcome, pqsign_error* error) {
    pqsign_issue_certificates(engine.get(), held.get(), request.get(), requests.data(), requests.size(), flags, place,
                              outcome, error);
  });
}

nb::list options_of(const Request& request) {
  nb::list all;
  while (const pqsign_option* option = pqsign_request_option(request.get(), all.size())) {
    all.append(
        nb::make_tuple(option->name, option->value, option->description, option->is_operand, option->is_repeatable));
  }
  return all;
}

void define_requests(nb::module_& module) {
  module.def("request_name", pqsign_request_name);
  nb::class_<Request>(module, "Request")
      .def("__init__",
           [](Request* place, const nb::bytes& name) {
             new (place) Request(made_by<Request, pqsign_request>(pqsign_request_new, c_string(name)));
           })
      .def("options", options_of)
      .def("give_flag",
           [](const Request& request, const nb::bytes& option) {
             call(pqsign_request_give, request.get(), c_string(option), nullptr);
           })
      .def("give",
           [](const Request& request, const nb::bytes& option, const nb::bytes& value) {
             call(pqsign_request_give, request.get(), c_string(option), c_string(value));
           })
      .def("give_key",
           [](const Request& request, const nb::bytes& option, const Key& key) {
             call(pqsign_request_give_key, request.get(), c_string(option), key.hold().get());
           })
      .def("give_secret",
           [](const Request& request, const nb::bytes& option, nb::handle secret) {
             call(pqsign_request_give_secret, request.get(), c_string(option),
                  Buffer::of_bytes(secret, "a secret").bytes());
           })
      .def("close", [](Request& request) { request = Request(nullptr); });
  module.def("run", run_request);
}

template <const char* (*TextAt)(const pqsign_outcome*, size_t)>
nb::list texts_of(const Outcome& outcome) {
  nb::list all;
  while (const char* text = TextAt(outcome.get(), all.size())) all.append(text);
  return all;
}

nb::tuple verdict_of(const Outcome& outcome, size_t index) {
  pqsign_verdict verdict;
  if (!pqsign_outcome_verdict(outcome.get(), index, &verdict)) throw nb::index_error("there is no such verdict");
  return nb::make_tuple(static_cast<int>(verdict.status), nb::bytes(verdict.path), verdict.line, verdict.last_line,
                        nb::bytes(verdict.id), verdict.reason, verdict.hint, verdict.key_id);
}

nb::object payload_of(const Outcome& outcome, size_t index) {
  pqsign_bytes payload;
  if (!pqsign_outcome_payload(outcome.get(), index, &payload)) return nb::none();
  return nb::bytes(payload.data, payload.size);
}

// One after another, for which it fills the offsets.
nb::bytes joined_payloads(const Outcome& outcome, nb::handle offsets) {
  const Buffer buffer = Buffer::of_any(offsets, writing);
  const std::span<int64_t> places = buffer.values<int64_t>();
  std::string joined;
  for (size_t i = 1; i < places.size(); ++i) {
    pqsign_bytes payload;
    if (pqsign_outcome_payload(outcome.get(), i - 1, &payload))
      joined.append(static_cast<const char*>(payload.data), payload.size);
    places[i] = std::ssize(joined);
  }
  return nb::bytes(joined.data(), joined.size());
}

void define_outcomes(nb::module_& module) {
  nb::class_<Outcome>(module, "Outcome")
      .def_prop_ro("ok", [](const Outcome& outcome) { return pqsign_outcome_ok(outcome.get()); })
      .def_prop_ro("not_checked", [](const Outcome& outcome) { return pqsign_outcome_not_checked(outcome.get()); })
      .def_prop_ro("failures", texts_of<pqsign_outcome_failure>)
      .def_prop_ro("remarks", texts_of<pqsign_outcome_remark>)
      .def_prop_ro("text", [](const Outcome& outcome) { return pqsign_outcome_text(outcome.get()); })
      .def_prop_ro("verdicts", [](const Outcome& outcome) { return pqsign_outcome_verdicts(outcome.get()); })
      .def("verdict", verdict_of)
      .def("payload", payload_of)
      .def("joined_payloads", joined_payloads);
}

void define_batches(nb::module_& module) {
  nb::class_<Items>(module, "Items")
      .def(nb::init<const nb::tuple&, const char*, bool>())
      .def(nb::init<nb::handle, const char*, size_t, nb::handle>(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none())
      .def(nb::init<const nb::capsule&, const nb::capsule&>())
      .def(nb::init<const nb::capsule&>())
      .def("__len__", &Items::size);
  module.def(
      "copy_of",
      [](nb::handle object, const char* what) {
        const Buffer buffer = Buffer::of_bytes(object, what);
        return nb::bytes(buffer.bytes().data, buffer.bytes().size);
      },
      nb::arg().none(), nb::arg());
  module.def("check_output", [](nb::handle object) { Buffer::of_bytes(object, "`out`", writing); });
  module.def("export_arrow", export_arrow).def("bits_of", bits_of).def("views_of", views_of);

  const nb::arg plain;
  module.def("sign", sign, plain, plain, plain, plain, nb::arg().none(), plain, plain, plain);
  module.def("verify", verify, plain, plain, plain, plain, nb::arg().none(), plain, plain);
  module.def("compute_mu", compute_mu).def("encapsulate", encapsulate).def("decapsulate", decapsulate);
  module.def("measure_tokens", measure_tokens).def("sign_tokens", sign_tokens).def("verify_tokens", verify_tokens);
  module.def("issue_certificates", issue_certificates);
}

}  // namespace
}  // namespace pqsign::python

NB_MODULE(_core, module) {  // NOLINT: nanobind's macro
  using namespace pqsign::python;
  nb::set_leak_warnings(false);  // a key that a daemon thread still holds at exit is no fault
  const std::initializer_list<std::pair<const char*, unsigned>> constants = {{"DETERMINISTIC", PQSIGN_DETERMINISTIC},
                                                                             {"NO_SELF_CHECK", PQSIGN_NO_SELF_CHECK},
                                                                             {"MU_SIZE", PQSIGN_MU_SIZE},
                                                                             {"PUBLIC_RAW", PQSIGN_PUBLIC_RAW},
                                                                             {"PUBLIC_DER", PQSIGN_PUBLIC_DER},
                                                                             {"PUBLIC_FILE", PQSIGN_PUBLIC_FILE},
                                                                             {"PRIVATE_RAW", PQSIGN_PRIVATE_RAW},
                                                                             {"PRIVATE_SEED", PQSIGN_PRIVATE_SEED},
                                                                             {"PRIVATE_DER", PQSIGN_PRIVATE_DER}};
  for (const auto& [name, value] : constants) module.attr(name) = value;
  module.def("version", pqsign_version);
  module.def("algorithm", pqsign_algorithm);

  nb::class_<Engine>(module, "Engine").def("__init__", [](Engine* place, const nb::bytes& devices, unsigned threads) {
    new (place) Engine(made_by<Engine, pqsign_engine>(pqsign_engine_open, c_string(devices), threads));
  });
  define_keys(module);
  define_requests(module);
  define_outcomes(module);
  define_batches(module);
}
