/* x * tanh(log(1 + exp(x))). `real` and THTensor are those of the type being compiled. */

static real mish_(gate)(real x) { return tanh(log1p(exp(x))); }

/* Lua calls it with (self, input). */
static int mish_(forward)(lua_State* L) {
  THTensor* x = luaT_checkudata(L, 2, TENSOR_CLASS);
  THTensor* y = luaT_getfieldcheckudata(L, 1, "output", TENSOR_CLASS);
  THTensor_(resizeAs)(y, x);
  TH_TENSOR_APPLY2(real, y, real, x, *y_data = *x_data * mish_(gate)(*x_data););
  return 1; /* the field is on the stack */
}

/* Lua calls it with (self, input, gradOutput). */
static int mish_(backward)(lua_State* L) {
  THTensor* x = luaT_checkudata(L, 2, TENSOR_CLASS);
  THTensor* dy = luaT_checkudata(L, 3, TENSOR_CLASS);
  THTensor* dx = luaT_getfieldcheckudata(L, 1, "gradInput", TENSOR_CLASS);
  THArgCheck(THTensor_(isSameSizeAs)(x, dy), 3, "expected the size %s", THTensor_(sizeDesc)(x).str);
  THTensor_(resizeAs)(dx, x);
  TH_TENSOR_APPLY3(real, dx, real, x, real, dy, {
    const real gate = mish_(gate)(*x_data);
    *dx_data = *dy_data * (gate + *x_data * (1 - gate * gate) * TH_sigmoid(*x_data));
  });
  return 1;
}

/* Makes them `x.nn.Mish_updateOutput` and `x.nn.Mish_updateGradInput` for a tensor x of this type.
 */
static void mish_(register)(lua_State* L) {
  static const luaL_Reg functions[] = {
      {"Mish_updateOutput", mish_(forward)},
      {"Mish_updateGradInput", mish_(backward)},
      {NULL, NULL},
  };
  luaT_pushmetatable(L, TENSOR_CLASS);
  luaT_registeratname(L, functions, "nn");
  lua_pop(L, 1);
}
