#include "engine/keys/pkcs11/uri.h"

#include <fmt/core.h>

#include <span>

namespace pqsign::pkcs11 {
namespace {

std::string last_message() { return p11_kit_message() != nullptr ? p11_kit_message() : "p11-kit gives no reason"; }

std::vector<CK_SLOT_ID> slots_with_tokens(CK_FUNCTION_LIST* module) {
  CK_ULONG size = 0;
  check(module->C_GetSlotList(CK_TRUE, nullptr, &size), "list the slots");
  std::vector<CK_SLOT_ID> slots(size);
  if (size > 0) check(module->C_GetSlotList(CK_TRUE, slots.data(), &size), "list the slots");
  slots.resize(size);
  return slots;
}

}  // namespace

std::string Token::label() const {
  return {reinterpret_cast<const char*>(info.label), p11_kit_space_strlen(info.label, sizeof info.label)};
}

Uri::Uri(const std::string& text) : uri_(p11_kit_uri_new()) {
  const int result = p11_kit_uri_parse(text.c_str(), P11_KIT_URI_FOR_ANY, uri_.get());
  if (result != P11_KIT_URI_OK)
    throw RequestError(fmt::format("its URI is malformed: {}", p11_kit_uri_message(result)));
  if (p11_kit_uri_get_pin_value(uri_.get()) != nullptr || p11_kit_uri_get_pin_source(uri_.get()) != nullptr) {
    throw RequestError("its URI may not give the PIN, nor where to find it");
  }
  if (p11_kit_uri_any_unrecognized(uri_.get()) != 0) throw RequestError("its URI has an unknown attribute");
  p11_kit_uri_clear_attribute(uri_.get(), CKA_CLASS);
}

std::vector<CK_ATTRIBUTE> Uri::attributes() const {
  CK_ULONG size = 0;
  const CK_ATTRIBUTE* first = p11_kit_uri_get_attributes(uri_.get(), &size);
  return {first, first + size};
}

void Uri::start(CK_FUNCTION_LIST* module) {
  check(p11_kit_module_initialize(module), "start the module");
  started_.emplace_back(module);
}

void Uri::load_modules() {
  p11_kit_be_quiet();
  if (const char* path = p11_kit_uri_get_module_path(uri_.get())) {
    named_module_.reset(p11_kit_module_load(path, 0));
    if (!named_module_) throw KeyError(fmt::format("cannot load {}: {}", path, last_message()));
    return start(named_module_.get());
  }
  registered_modules_.reset(p11_kit_modules_load(nullptr, 0));
  if (!registered_modules_) throw KeyError("cannot load the registered modules: " + last_message());
  if (const char* name = p11_kit_uri_get_module_name(uri_.get())) {
    CK_FUNCTION_LIST* module = p11_kit_module_for_name(registered_modules_.get(), name);
    if (module == nullptr) throw KeyError(fmt::format("p11-kit has no module named '{}'", name));
    return start(module);
  }
  // One that does not start, such as that of a reader which is not plugged in, has no token to offer.
  for (CK_FUNCTION_LIST** module = registered_modules_.get(); *module != nullptr; ++module) {
    if (p11_kit_module_initialize(*module) == CKR_OK) started_.emplace_back(*module);
  }
  if (started_.empty()) throw KeyError("no module is registered with p11-kit, and its URI has no ?module-path=");
}

void Uri::add_tokens(CK_FUNCTION_LIST* module, std::vector<Token>& tokens) const {
  constexpr CK_SLOT_ID any_slot = ~CK_SLOT_ID{0};
  const CK_SLOT_ID wanted_slot = p11_kit_uri_get_slot_id(uri_.get());
  CK_INFO module_info{};
  check(module->C_GetInfo(&module_info), "examine the module");
  if (p11_kit_uri_match_module_info(uri_.get(), &module_info) == 0) return;
  for (const CK_SLOT_ID slot : slots_with_tokens(module)) {
    CK_SLOT_INFO slot_info{};
    Token token{module, slot};
    if (wanted_slot != any_slot && wanted_slot != slot) continue;
    if (module->C_GetSlotInfo(slot, &slot_info) != CKR_OK || module->C_GetTokenInfo(slot, &token.info) != CKR_OK)
      continue;
    if ((token.info.flags & CKF_TOKEN_INITIALIZED) != 0 && p11_kit_uri_match_slot_info(uri_.get(), &slot_info) != 0 &&
        p11_kit_uri_match_token_info(uri_.get(), &token.info) != 0) {
      tokens.push_back(token);
    }
  }
}

Token Uri::find_token() {
  load_modules();
  std::vector<Token> tokens;
  for (const auto& module : started_) add_tokens(module.get(), tokens);
  if (tokens.empty()) throw KeyError("no token matches its URI");
  if (tokens.size() > 1) {
    throw KeyError(fmt::format("{} tokens match its URI, such as '{}' and '{}'; choose one with token= or serial=",
                               tokens.size(), tokens[0].label(), tokens[1].label()));
  }
  return tokens.front();
}

}  // namespace pqsign::pkcs11
