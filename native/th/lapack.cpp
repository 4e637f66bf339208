// TH's linear algebra. It is written in Python, so these call the Lua functions.
#include <variant>

#include "th/lua.h"
#include "th/support.h"

namespace lt::th {
namespace {

using Argument = std::variant<void*, const char*, double>;

void call_torch(const char* name, std::initializer_list<Argument> arguments) {
  lua_State* L = running_state();
  require(L, "this works only in a C function that Lua called, and not through the FFI");
  push_function(L, "torch", name);
  for (const Argument& argument : arguments) {
    if (const auto* number = std::get_if<double>(&argument)) {
      lua.pushnumber(L, *number);
    } else if (const auto* flag = std::get_if<const char*>(&argument)) {
      lua.pushfstring(L, "%c", std::toupper(**flag));
    } else {
      Tensor& x = tensor(std::get<void*>(argument));
      const std::string class_name = std::string("torch.") + type_name(x.type) + "Tensor";
      luaT_pushudata(L, to_c(retain(&x)), class_name.c_str());
    }
  }
  lua.call(L, arguments.size(), 0);
}

}  // namespace
}  // namespace lt::th

#define TH_GENERIC_FILE "functions/lapack.h"
#include "TH/THGenerateFloatTypes.h"
