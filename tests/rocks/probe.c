/* A Lua module that uses the parts of TH and luaT which the FFI cannot reach. */
#include "TH.h"
#include "luaT.h"

#define DOUBLES "torch.DoubleTensor"

static THDoubleTensor* tensor_at(lua_State* L, int at) { return luaT_checkudata(L, at, DOUBLES); }

static int push_number(lua_State* L, double value) {
  lua_pushnumber(L, value);
  return 1;
}

static int number_elements(lua_State* L) {
  THDoubleTensor* x = tensor_at(L, 1);
  int count = 0;
  const int most = luaL_checkint(L, 2);
  TH_TENSOR_APPLY(double, x, {
    *x_data = ++count;
    TH_TENSOR_APPLY_hasFinished = count == most;
    if (TH_TENSOR_APPLY_hasFinished) break;
  });
  return push_number(L, count);
}

static int subtract(lua_State* L) {
  THDoubleTensor *out = tensor_at(L, 1), *x = tensor_at(L, 2), *y = tensor_at(L, 3);
  TH_TENSOR_APPLY3(double, out, double, x, double, y, *out_data = *x_data - *y_data;);
  return 0;
}

/* Each row of `out` gets its number, and the last element of x's row. */
static int number_rows(lua_State* L) {
  THDoubleTensor *out = tensor_at(L, 1), *x = tensor_at(L, 2);
  const int along = luaL_checkint(L, 3);
  int count = 0;
  TH_TENSOR_DIM_APPLY2(double, out, double, x, along, {
    out_data[0] = ++count + 100 * TH_TENSOR_DIM_APPLY_counter[along == 0];
    out_data[out_stride] = x_data[(x_size - 1) * x_stride];
  });
  return 0;
}

static int corner(lua_State* L) {
  THDoubleTensor* x = tensor_at(L, 1);
  THTensor_fastSet3d(x, 0, 1, 2, 9);
  return push_number(L, THTensor_fastGet3d(x, 1, 1, 2));
}

/* For the FFI. */
double first(const lt_tensor* x) { return LT_DATA(double, x)[0]; }

static int fail(lua_State* L) {
  THArgCheck(lua_gettop(L) == 0, 1, "wanted %d arguments", 0);
  THError("%d%% wrong", 100);
}

static int select_row(lua_State* L) {
  luaT_pushudata(L, THDoubleTensor_newSelect(tensor_at(L, 1), 0, luaT_checklong(L, 2)), DOUBLES);
  return 1;
}

static int megabytes(lua_State* L) {
  luaT_pushudata(L, THByteTensor_newWithSize1d(luaT_checklong(L, 1) << 20), "torch.ByteTensor");
  return 1;
}

/* Mistakes that Torch7 would pay for with a crash. */
static int free_and_push_borrowed(lua_State* L) {
  THDoubleTensor_free(tensor_at(L, 1));
  luaT_pushudata(L, tensor_at(L, 1), lua_tostring(L, 2));
  return 1;
}

static int frees;

static void count_free(void* context, void* memory) {
  ++*(int*)context;
  THFree(memory);
}

static int count_frees(lua_State* L) { return push_number(L, frees); }

static int give_memory(lua_State* L) {
  static THAllocator allocator = {NULL, NULL, count_free};
  static double kept[2] = {3, 4};
  const int keeps = luaT_optboolean(L, 1, 0);
  double* elements = keeps ? kept : memcpy(THAlloc(sizeof kept), kept, sizeof kept);
  THDoubleStorage* s = THDoubleStorage_newWithDataAndAllocator(elements, 2, &allocator, &frees);
  if (keeps) THDoubleStorage_clearFlag(s, TH_STORAGE_FREEMEM | TH_STORAGE_RESIZABLE);
  luaT_pushudata(L, THDoubleTensor_newWithStorage1d(s, 0, 2, 1), DOUBLES);
  THDoubleStorage_free(s);
  return 1;
}

static int solve(lua_State* L) {
  THDoubleTensor *x = THDoubleTensor_new(), *lu = THDoubleTensor_new();
  THDoubleTensor_gesv(x, lu, tensor_at(L, 1), tensor_at(L, 2));
  THDoubleTensor_free(lu);
  luaT_pushudata(L, x, DOUBLES);
  return 1;
}

static int join(lua_State* L) {
  THDoubleTensor* parts[] = {tensor_at(L, 2), tensor_at(L, 3), tensor_at(L, 2)};
  THDoubleTensor_catArray(tensor_at(L, 1), parts, 3, 0);
  return 0;
}

static int fields(lua_State* L) {
  luaT_getfieldcheckint(L, 1, "count");
  luaT_getfieldcheckstring(L, 1, "name");
  luaT_getfieldcheckboolean(L, 1, "flag");
  luaT_getfieldcheckudata(L, 1, "x", DOUBLES);
  lua_pushstring(L, luaT_typename(L, -1));
  return 5;
}

static int counter_new(lua_State* L) {
  long* count = luaT_alloc(L, sizeof *count);
  *count = luaT_tolong(L, 1);
  luaT_pushudata(L, count, "probe.Counter");
  return 1;
}

static int counter_free(lua_State* L) {
  count_free(&frees, luaT_checkudata(L, 1, "probe.Counter"));
  return 0;
}

static int counter_add(lua_State* L) {
  luaT_pushlong(L, *(long*)luaT_checkudata(L, 1, "probe.Counter") += luaT_checklong(L, 2));
  return 1;
}

static int counter_index(lua_State* L) {
  if (lua_type(L, 2) == LUA_TNUMBER) luaT_pushlong(L, *(long*)luaT_toudata(L, 1, "probe.Counter"));
  lua_pushboolean(L, lua_gettop(L) == 3);
  return lua_gettop(L) - 2;
}

static int child_new(lua_State* L) {
  luaT_pushudata(L, calloc(1, sizeof(long)), "probe.Child");
  return 1;
}

#define ENTRY(name) {#name, name}

int luaopen_probe(lua_State* L) {
  static const luaL_reg functions[] = {ENTRY(number_elements),
                                       ENTRY(subtract),
                                       ENTRY(number_rows),
                                       ENTRY(corner),
                                       ENTRY(fail),
                                       ENTRY(select_row),
                                       ENTRY(megabytes),
                                       ENTRY(free_and_push_borrowed),
                                       ENTRY(count_frees),
                                       ENTRY(give_memory),
                                       ENTRY(solve),
                                       ENTRY(join),
                                       ENTRY(fields),
                                       {NULL, NULL}};
  static const luaL_Reg methods[] = {
      {"add", counter_add}, {"__index__", counter_index}, {NULL, NULL}};
  luaL_register(L, "probe", functions);
  luaT_newmetatable(L, "probe.Counter", NULL, counter_new, counter_free, counter_new);
  luaT_setfuncs(L, methods, 0);
  luaT_newmetatable(L, "probe.Child", "probe.Counter", child_new, counter_free, NULL);
  lua_pop(L, 2);
  return 1;
}
