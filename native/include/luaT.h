/* Torch7's classes, for Lua modules written in C. A class is known by its name, such as
 * "torch.FloatTensor", and an object of one is a userdata that holds a pointer. `at` is a position
 * on Lua's stack. The functions named "check" raise an error where the others return 0 or NULL. */
#ifndef LUATORCH_LUAT_H
#define LUATORCH_LUAT_H

#include <stddef.h>

#ifdef __cplusplus
#define LUA_EXTERNC extern "C"
extern "C" {
#else
#define LUA_EXTERNC extern
#endif

#ifndef LT_DECLARES_LUA /* as the library does, which is built without Lua's headers */
#include <lauxlib.h>
#include <lua.h>
#endif

#ifdef __cplusplus
}
#endif

#define DLL_EXPORT __attribute__((visibility("default")))
#define DLL_IMPORT
#define LUAT_API LUA_EXTERNC DLL_EXPORT

/* Defines a class, pushes its metatable, and returns its name. All but the name may be NULL. The
 * constructor goes where the name says, or into the table at `module` if that is positive.
 * `factory` makes the empty object that `read` fills. */
LUAT_API const char* luaT_newmetatable(lua_State* L, const char* name, const char* parent,
                                       lua_CFunction construct, lua_CFunction destroy,
                                       lua_CFunction factory);
LUAT_API const char* luaT_newlocalmetatable(lua_State* L, const char* name, const char* parent,
                                            lua_CFunction construct, lua_CFunction destroy,
                                            lua_CFunction factory, int module);
LUAT_API int luaT_pushmetatable(lua_State* L, const char* name);

/* These add functions to the table on top of the stack, or to its table `field`, which is made if
 * need be. With upvalues, the table lies beneath them. */
LUAT_API void luaT_setfuncs(lua_State* L, const luaL_Reg* functions, int upvalues);
LUAT_API void luaT_registeratname(lua_State* L, const luaL_Reg* functions, const char* field);

/* Names of classes, which last as long as the state. */
LUAT_API const char* luaT_typename(lua_State* L, int at);
LUAT_API const char* luaT_typenameid(lua_State* L, const char* name);
/* Of "a.b.C": "C" and "a.b". */
LUAT_API const char* luaT_classrootname(const char* name);
LUAT_API int luaT_classmodulename(const char* name, char* module);

/* Lua takes the caller's reference to the object over. NULL pushes nil. */
LUAT_API void luaT_pushudata(lua_State* L, void* object, const char* name);
/* An object of a derived class will do. A tensor or storage on a GPU is an error. */
LUAT_API int luaT_isudata(lua_State* L, int at, const char* name);
LUAT_API void* luaT_toudata(lua_State* L, int at, const char* name);
LUAT_API void* luaT_checkudata(lua_State* L, int at, const char* name);
LUAT_API int luaT_typerror(lua_State* L, int at, const char* expected);

LUAT_API int luaT_checkboolean(lua_State* L, int at);
LUAT_API int luaT_optboolean(lua_State* L, int at, int otherwise);
LUAT_API long luaT_tolong(lua_State* L, int at);
LUAT_API long luaT_checklong(lua_State* L, int at);
LUAT_API void luaT_pushlong(lua_State* L, long value);
#define luaT_checkinteger luaT_checklong
#define luaT_pushinteger luaT_pushlong

/* A field of the table at `at`. Each leaves the value on the stack. */
LUAT_API int luaT_getfieldcheckboolean(lua_State* L, int at, const char* field);
LUAT_API int luaT_getfieldcheckint(lua_State* L, int at, const char* field);
LUAT_API double luaT_getfieldchecknumber(lua_State* L, int at, const char* field);
LUAT_API const char* luaT_getfieldcheckstring(lua_State* L, int at, const char* field);
LUAT_API void luaT_getfieldchecktable(lua_State* L, int at, const char* field);
LUAT_API void* luaT_getfieldchecklightudata(lua_State* L, int at, const char* field);
LUAT_API void* luaT_getfieldcheckudata(lua_State* L, int at, const char* field, const char* name);

LUAT_API void* luaT_alloc(lua_State* L, ptrdiff_t bytes);
LUAT_API void* luaT_realloc(lua_State* L, void* memory, ptrdiff_t bytes);
LUAT_API void luaT_free(lua_State* L, void* memory);

/* Prints the stack to the standard output. */
LUAT_API void luaT_stackdump(lua_State* L);

/* In packages from before 2013, a class has an "id", which is its name. */
LUAT_API const char* luaT_checktypename2id(lua_State* L, const char* name);
#define luaT_id luaT_typename
#define luaT_id2typename luaT_typenameid
#define luaT_typename2id luaT_typenameid
#define luaT_pushmetaclass luaT_pushmetatable
#define luaT_getmetaclass lua_getmetatable
#define luaT_registeratid luaT_registeratname

#endif
