/* The Lua module libmish. It holds generic/Mish.c once for each floating-point type. */
#include "TH.h"
#include "luaT.h"

#define TENSOR_CLASS TH_CONCAT_STRING_3(torch., Real, Tensor)
#define mish_(name) TH_CONCAT_3(mish_, Real, name)

#define TH_GENERIC_FILE "generic/Mish.c"
#include "THGenerateFloatTypes.h"

LUA_EXTERNC DLL_EXPORT int luaopen_libmish(lua_State* L) {
  mish_Floatregister(L);
  mish_Doubleregister(L);
  return 0;
}
