#include "engine/keys/pkcs11/uri.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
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

// Those of one part of a URI, each as NAME=VALUE.
std::vector<std::string_view> attributes_in(std::string_view part, char separator) {
  std::vector<std::string_view> attributes;
  while (!part.empty()) {
    const std::string_view attribute = part.substr(0, part.find(separator));
    part.remove_prefix(std::min(attribute.size() + 1, part.size()));
    if (!attribute.empty()) attributes.push_back(attribute);
  }
  return attributes;
}

// p11-kit drops white space, all but the last of a repeated attribute, and any query that it does not know. What is
// left may name another token or key.
void refuse_what_would_be_dropped(std::string_view uri) {
  if (uri.find_first_of(" \t\n\v\f\r") != std::string_view::npos) {
    throw RequestError("its URI holds white space; write a space in a name as %20, and leave out any other");
  }

  uri.remove_prefix(uri.find(':') + 1);
  const std::string_view path = uri.substr(0, uri.find('?'));
  std::set<std::string_view> names;
  for (const std::string_view attribute : attributes_in(path, ';')) {
    const std::string_view name = attribute.substr(0, attribute.find('='));
    if (!names.insert(name).second) throw RequestError(fmt::format("its URI gives '{}' twice", name));
    if (attribute == "slot-id=") throw RequestError("its URI has an empty slot-id");
  }

  const std::vector<std::string_view> query = attributes_in(uri.substr(std::min(path.size() + 1, uri.size())), '&');
  if (query.empty()) return;
  if (query.size() > 1 || !(query[0].starts_with("module-path=") || query[0].starts_with("module-name="))) {
    throw RequestError("its URI may have only one module-path or module-name after the '?'");
  }
}

}  // namespace

std::string Token::label() const {
  return {reinterpret_cast<const char*>(info.label), p11_kit_space_strlen(info.label, sizeof info.label)};
}

bool Token::is_same_as(const Token& other) const {
  return module == other.module && std::ranges::equal(info.label, other.info.label) &&
         std::ranges::equal(info.serialNumber, other.info.serialNumber);
}

Uri::Uri(const std::string& text) : uri_(p11_kit_uri_new()) {
  const int result = p11_kit_uri_parse(text.c_str(), P11_KIT_URI_FOR_ANY, uri_.get());
  if (result != P11_KIT_URI_OK)
    throw RequestError(fmt::format("its URI is malformed: {}", p11_kit_uri_message(result)));
  if (p11_kit_uri_get_pin_value(uri_.get()) != nullptr || p11_kit_uri_get_pin_source(uri_.get()) != nullptr) {
    throw RequestError("its URI may not give the PIN, nor where to find it");
  }
  if (p11_kit_uri_any_unrecognized(uri_.get()) != 0) throw RequestError("its URI has an unknown attribute");
  refuse_what_would_be_dropped(text);
  p11_kit_uri_clear_attribute(uri_.get(), CKA_CLASS);

  load_modules();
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

// Returns the error of a slot that could not be examined, if there was one.
CK_RV Uri::add_tokens(CK_FUNCTION_LIST* module, std::vector<Token>& tokens) const {
  constexpr CK_SLOT_ID any_slot = ~CK_SLOT_ID{0};
  const CK_SLOT_ID wanted_slot = p11_kit_uri_get_slot_id(uri_.get());
  CK_INFO module_info{};
  check(module->C_GetInfo(&module_info), "examine the module");
  if (p11_kit_uri_match_module_info(uri_.get(), &module_info) == 0) return CKR_OK;

  CK_RV trouble = CKR_OK;
  for (const CK_SLOT_ID slot : slots_with_tokens(module)) {
    CK_SLOT_INFO slot_info{};
    Token token{module, slot};
    if (wanted_slot != any_slot && wanted_slot != slot) continue;
    CK_RV result = module->C_GetSlotInfo(slot, &slot_info);
    if (result == CKR_OK) result = module->C_GetTokenInfo(slot, &token.info);
    if (result != CKR_OK) {
      trouble = result;
    } else if ((token.info.flags & CKF_TOKEN_INITIALIZED) != 0 &&
               p11_kit_uri_match_slot_info(uri_.get(), &slot_info) != 0 &&
               p11_kit_uri_match_token_info(uri_.get(), &token.info) != 0) {
      tokens.push_back(token);
    }
  }
  return trouble;
}

Token Uri::find_token() const {
  std::vector<Token> tokens;
  std::string trouble;
  for (const auto& module : started_) {
    const CK_RV result = add_tokens(module.get(), tokens);
    if (result != CKR_OK) trouble = ", and one could not be examined: " + in_words(result);
  }

  if (tokens.empty()) throw KeyError("no token matches its URI" + trouble);
  if (tokens.size() > 1) {
    throw KeyError(fmt::format("{} tokens match its URI, such as '{}' and '{}'; choose one with token= or serial=",
                               tokens.size(), tokens[0].label(), tokens[1].label()));
  }
  return tokens.front();
}

}  // namespace pqsign::pkcs11
