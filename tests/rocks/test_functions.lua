-- TH's C functions, called through the FFI, against what Torch7's gave.
local check = require('check')
local ffi = require('ffi')

local REAL = {
  Byte = 'unsigned char',
  Char = 'char',
  Short = 'short',
  Int = 'int',
  Long = 'long',
  Float = 'float',
  Double = 'double',
}
local ALL, FLOATS =
  { 'Byte', 'Char', 'Short', 'Int', 'Long', 'Float', 'Double' }, { 'Float', 'Double' }
local declared = 0

-- `result` and the parameters are C types, with 'real' and 'accreal' for those of `type`.
local function c_function(name, type, result, parameters)
  declared = declared + 1
  local declaration = ('%s f%d(%s) asm("%s");'):format(result, declared, parameters, name)
  local accreal = (type == 'Float' or type == 'Double') and 'double' or 'long'
  ffi.cdef((declaration:gsub('%f[%w]accreal%f[%W]', accreal):gsub('%f[%w]real%f[%W]', REAL[type])))
  return ffi.C['f' .. declared]
end

-- Whole numbers from 1 to 9, or for floats all different and in (0.1, 0.9).
local function sample(type, seed, sizes)
  local values = check.sample(seed, torch.LongStorage(sizes))
  values = (type == 'Float' or type == 'Double') and values:mul(0.4):add(0.5)
    or values:mul(4.4):add(5.5)
  return values:type('torch.' .. type .. 'Tensor')
end

local function numbers(text)
  local list = {}
  for number in text:gmatch('%d+') do
    list[#list + 1] = tonumber(number)
  end
  return list
end

-- The words of a call. Each gives a C type, the value for C, and the Lua object to record.
--   out, long_out, byte_out   empty tensors        3x4, 5x    a tensor of samples, or [3x4] its array
--   distinct                  a 3x5 with no ties   mask       a 3x4 ByteTensor
--   index:2,1, index2         LongTensors          sizes:2,3  a LongStorage
--   gen, null, 'V'            a seeded generator   r2, a2, d2, l2, 2, cT   real, accreal, double, long, int, char
local SCALARS = { r = 'real', a = 'accreal', d = 'double', l = 'long', [''] = 'int' }

local function argument(word, type, position)
  local prefix, number = word:match('^(%a?)(%-?[%d.]+)$')
  if SCALARS[prefix] then
    return SCALARS[prefix], tonumber(number)
  elseif word:find('^c%a$') then
    return 'char', word:byte(2)
  elseif word:find("^'") then
    return 'const char *', word:sub(2, -2)
  elseif word == 'null' then
    return 'void *', ffi.cast('void *', 0)
  elseif word:find('^%[') then
    local array = sample(type, position, numbers(word))
    return 'void *', array:data(), array
  end
  local object
  if word:find('^%d') then
    object = sample(type, position, numbers(word))
  elseif word:find('out$') then
    object = torch[(({ long_out = 'Long', byte_out = 'Byte' })[word] or type) .. 'Tensor']()
  elseif word == 'distinct' then
    object = torch.range(1, 15):mul(7):fmod(16):view(3, 5):type('torch.' .. type .. 'Tensor')
  elseif word == 'mask' then
    object = check.sample(position, 3, 4):gt(0)
  elseif word == 'index2' then
    object = torch.LongTensor({ { 3, 1 }, { 2, 4 }, { 1, 2 } })
  elseif word == 'gen' then
    object = torch.Generator()
    torch.manualSeed(object, 5)
  else
    object = torch[word:find('^index') and 'LongTensor' or 'LongStorage'](numbers(word))
  end
  return 'void *', ffi.cast('void *', torch.pointer(object)), object
end

-- A call is `[result] name word...`. The result is a C type, or the class of a new object.
local function run(family, type, call)
  local result, name, words = call:match('^%(([^)]*)%) (%S+)(.*)')
  if not result then
    result, name, words = 'void', call:match('^(%S+)(.*)')
  end
  local types, values, objects, kept = {}, {}, {}, {}
  for word in words:gmatch('%S+') do
    local n = #types + 1
    types[n], values[n], kept[n] = argument(word, type, n)
    objects[#objects + 1] = word ~= 'gen' and kept[n] or nil
  end
  local class = result:find('^%u') and 'torch.' .. (result:find('^Long') and '' or type) .. result
  local f = c_function(
    family:format(type) .. name,
    type,
    class and 'void *' or result,
    table.concat(types, ', ')
  )
  local value = f(unpack(values))
  if class then
    value = torch.pushudata(tonumber(ffi.cast('intptr_t', value)), class)
  elseif result ~= 'void' then
    value = tonumber(value)
  end
  objects[#objects + 1] = value
  return objects, kept
end

local function record(family, types, calls)
  for call in calls:gmatch('%s*([^;\n]*[^;%s])') do
    check.test(family:format('') .. call, function()
      for _, type in ipairs(types) do
        check.recorded((run(family, type, call)), type == 'Float' and 1e-4 or nil)
      end
    end)
  end
end

local TENSOR = 'TH%sTensor_'
local SOME = { 'Int', 'Float' }

record(
  TENSOR,
  ALL,
  [[
  (real) get2d 3x4 l2 l1; set3d 2x3x4 l1 l2 l3 r7; fill 3x4 r5; (accreal) sumall 3x4
  cadd out 3x4 r2 3x4; (real) maxall 3x4; random 3x4 gen; copyLong 2x2 index:4,3,2,1
]]
)

record(
  TENSOR,
  SOME,
  [[
  (Tensor) new; (Tensor) newWithTensor 3x4; (Tensor) newClone 3x4; (Tensor) newContiguous 3x4
  (Tensor) newNarrow 3x4 1 l1 l2; (Tensor) newSelect 3x4 0 l2; (Tensor) newTranspose 3x4 0 1
  (Tensor) newUnfold 3x4 1 l2 l2; (Tensor) newView 3x4 sizes:2,6; (Tensor) newExpand 3x1 sizes:3,4
  (LongStorage) newSizeOf 3x4; (LongStorage) newStrideOf 3x4; (long) size 3x4 1; (long) stride 3x4 0
  (int) nDimension 3x4; (long) nElement 3x4; (long) numel 3x4; (long) storageOffset 3x4
  (int) isContiguous 3x4; (int) isSameSizeAs 3x4 4x3; (int) isSize 3x4 sizes:3,4; (int) isSetTo 3x4 3x4
  resize1d 3x4 l5; resize2d 3x4 l2 l3; resize3d 3x4 l2 l3 l-1; resize4d 3x4 l2 l1 l3 l2; resizeAs 3x4 2x2
  resize5d 3x4 l1 l2 l1 l3 l0; resize 3x4 sizes:2,3 sizes:1,2; resize 3x4 sizes:6,2 null
  set out 3x4; narrow out 3x4 0 l1 l2; narrow 3x4 null 1 l3 l1; select out 3x4 1 l3; transpose 3x4 null 0 1
  unfold out 3x4 0 l2 l1; expand out 1x4 sizes:2,4; squeeze out 3x1x4; squeeze1d out 1x3x1 2
  unsqueeze1d out 3x4 1; (real) get1d 5x l4; (real) get3d 2x3x4 l1 l0 l3; (real) get4d 2x2x2x2 l1 l0 l1 l1
  set1d 5x l0 r7; set2d 3x4 l2 l3 r7; set4d 2x2x2x2 l0 l1 l1 l0 r7; copy 3x4 12x; copyByte 3x4 mask

  zero 3x4; zeros out sizes:2,3; ones out sizes:2,3; zerosLike out 3x4; onesLike out 3x4; eye out l2 l3
  range out a1 a7 a2; arange out a1 a7 a2; arange out a1 a8 a2; reshape out 3x4 sizes:2,6
  cat out 3x4 2x4 0; cat out 3x4 3x1 -2; diag out 3x4 1; tril out 3x4 l1; triu out 3x4 l-1
  abs out 3x4; neg out 3x4; sign out 3x4; add out 3x4 r2; sub out 3x4 r2; mul out 3x4 r2; div out 3x4 r2
  fmod out distinct r4; remainder out distinct r-4; lshift out 3x4 r2; rshift out 3x4 r1; clamp out distinct r3 r9
  csub out 3x4 r2 3x4; cmul out 3x4 3x4; cdiv out 3x4 3x4; cpow out 3x4 3x4; cfmod out 3x4 3x4
  cremainder out 3x4 3x4; cmax out 3x4 3x4; cmin out 3x4 3x4; cmaxValue out distinct r5; cminValue out distinct r5
  addcmul out 3x4 r2 3x4 3x4; addcdiv out 3x4 r2 3x4 3x4; (int) equal 3x4 3x4; (int) equal distinct distinct
  ltValue byte_out distinct r5; leValueT out distinct r5; gtTensor byte_out 3x4 3x4; geTensorT out 3x4 3x4
  eqValue byte_out distinct r5; neTensor byte_out 3x4 3x4
  addmv out r2 3x r3 3x4 4x; addmm out r2 3x2 r3 3x4 4x2; addr out r2 3x4 r3 3x 4x
  addbmm out r2 3x2 r3 2x3x4 2x4x2; baddbmm out r2 2x3x2 r3 2x3x4 2x4x2; (accreal) dot 3x4 12x; cross out 2x3 2x3 1
  (accreal) prodall 2x3; (accreal) trace 3x4; (real) minall 3x4; (real) medianall distinct
  sum out 3x4 1 1; sum out 3x4 0 0; sum out 4x 0 0; prod out 3x4 1 0; cumsum out 3x4 1; cumprod out 3x4 0
  max out long_out distinct 1 1; min out long_out distinct 0 0; median out long_out distinct 1 0
  mode out long_out distinct 1 1; kthvalue out long_out distinct l2 1 1; sort out long_out distinct 1 1
  topk out long_out distinct l2 1 1 1; nonzero long_out 2x2
  indexSelect out 3x4 1 index:4,1; indexCopy 3x4 0 index:3,1 2x4; indexAdd 3x4 0 index:3,3 2x4
  indexFill 3x4 1 index:2 r0; gather 3x2 3x4 1 index2; scatter 3x4 1 index2 3x2; scatterAdd 3x4 1 index2 3x2
  scatterFill 3x4 1 index2 r0; maskedFill 3x4 mask r0; maskedCopy 3x4 mask 12x; maskedSelect out 3x4 mask
  bernoulli 3x4 gen d0.4; geometric 3x4 gen d0.4; clampedRandom 3x4 gen l3 l6; cappedRandom 3x4 gen l6
  randperm out gen l6

  conv2Dmul out r0 r2 6x7 2x3 l2 l1 'V' 'X'; conv2Dmul 5x5 r3 r2 6x7 2x3 l1 l1 'V' 'C'
  conv2Dmul out r0 r2 3x4 2x3 l2 l3 'F' 'X'; conv2Dmul out r0 r2 3x4 2x3 l1 l2 'F' 'C'
  conv2Dcmul out r0 r1 2x5x5 2x2x3 l1 l1 'V' 'X'; conv2Dger out r0 r1 2x5x5 3x2x3 l1 l2 'V' 'C'
  conv2Dmv out r0 r1 2x5x5 3x2x2x3 l1 l1 'F' 'C'; conv2Dmm 2x3x4x3 r2 r1 2x2x5x5 3x2x2x3 l1 l1 'V' 'X'
  conv2DRevger out r0 r2 2x7x7 3x2x3 l2 l2; conv2DRevgerm out r0 r2 2x2x7x7 2x3x2x3 l1 l2
  conv3Dmul out r0 r1 4x4x5 2x2x3 l2 l1 l1 'V' 'C'; conv3Dcmul out r0 r1 2x4x4x5 2x2x2x3 l1 l1 l1 'V' 'X'
  conv3Dger out r0 r1 2x3x3x4 2x2x2x3 l1 l1 l1 'V' 'X'; conv3Dmv out r0 r1 2x2x2x3 3x2x2x2x2 l2 l1 l1 'F' 'C'
  conv3DRevger out r0 r1 2x5x4x4 2x2x2x2 l2 l1 l2
  validXCorr2Dptr [3x5] r2 [6x7] l6 l7 [2x3] l2 l3 l2 l1; validConv2Dptr [5x5] r2 [6x7] l6 l7 [2x3] l2 l3 l1 l1
  fullXCorr2Dptr [4x6] r2 [3x4] l3 l4 [2x3] l2 l3 l1 l1; fullConv2Dptr [6x6] r2 [3x4] l3 l4 [2x3] l2 l3 l2 l1
  validXCorr2DRevptr [4x3] r2 [6x7] l6 l7 [2x3] l2 l3 l2 l2
  validXCorr3Dptr [2x2x2] r2 [3x3x4] l3 l3 l4 [2x2x3] l2 l2 l3 l1 l1 l1
]]
)

record(
  TENSOR,
  { 'Int' },
  [[
  bitand out 3x4 r6; bitor out 3x4 r6; bitxor out 3x4 r6; cbitand out 3x4 3x4; cbitor out 3x4 3x4
  cbitxor out 3x4 3x4; clshift out 3x4 3x4; crshift out 3x4 3x4
]]
)

record(TENSOR, { 'Byte' }, '(int) logicalall mask; (int) logicalany mask')

record(
  TENSOR,
  FLOATS,
  [[
  exp out 5x; log out 5x; log1p out 5x; sqrt out 5x; rsqrt out 5x; sigmoid out 5x; lgamma out 2x3; cinv out 5x
  sin out 5x; cos out 5x; tan out 5x; asin out 5x; acos out 5x; atan out 5x; sinh out 5x; cosh out 5x; tanh out 5x
  floor out 5x; ceil out 5x; round out 5x; trunc out 5x; frac out 5x; pow out 5x r1.5; tpow out r3 5x
  atan2 out 5x 5x; lerp out 5x 5x r0.25; linspace out r1 r2 l5; logspace out r1 r2 l5
  mean out 3x4 1 0; var out 3x4 1 1 1; std out 3x4 0 0 0; norm out 3x4 r3 1 1; renorm out 3x4 r2 0 r0.9
  (accreal) meanall 3x4; (accreal) varall 3x4 0; (accreal) stdall 3x4 1; (accreal) normall 3x4 r3
  (accreal) dist 3x4 3x4 r2; histc out 3x4 l4 r0 r1; bhistc out 3x4 l4 r0 r1
  uniform 3x4 gen d1 d3; normal 3x4 gen d1 d3; logNormal 3x4 gen d1 d2; cauchy 3x4 gen d1 d3; exponential 3x4 gen d2
  rand out gen sizes:2,3; randn out gen sizes:2,3; multinomial long_out gen 2x5 3 0
]]
)

record(TENSOR, { 'Float' }, 'bernoulli_FloatTensor 3x4 gen 3x4')

record(
  'TH%sBlas_',
  { 'Long', 'Float', 'Double' },
  [[
  scal l3 r2 [6] l2; swap l3 [6] l2 [3] l1; copy l3 [3] l1 [9] l3; axpy l4 r2 [4] l1 [4] l1
  (real) dot l3 [6] l2 [3] l1; (real) dot l300 [600] l2 [300] l1
  gemv cn l3 l2 r2 [2x4] l4 [4] l2 r3 [3] l1; gemv ct l3 l2 r2 [2x4] l4 [3] l1 r0 [4] l2
  ger l3 l2 r2 [3] l1 [4] l2 [2x4] l4
  gemm cn cn l3 l2 l4 r2 [4x3] l3 [2x5] l5 r3 [2x4] l4; gemm ct cn l3 l2 l4 r2 [3x4] l4 [2x4] l4 r0 [2x3] l3
  gemm cn cT l3 l2 l4 r1 [4x3] l3 [4x2] l2 r1 [2x3] l3; gemm ct ct l1 l2 l4 r1 [4] l4 [4x2] l2 r1 [2] l1
]]
)

record(
  'TH%sVector_',
  SOME,
  [[
  fill [5] r3 l4; copy [5] [5] l4; adds [5] [5] r3 l5; muls [5] [5] r3 l5; divs [5] [5] r2 l5
  cadd [5] [5] [5] r2 l5; cmul [5] [5] [5] l5; cdiv [5] [5] [5] l5
]]
)

record(
  'TH%sStorage_',
  { 'Long' },
  [[
  (Storage) new; (Storage) newWithSize1 r4; (Storage) newWithSize4 r4 r3 r2 r1; (long) size sizes:4,5
  (real) get sizes:4,5 l1; set sizes:4,5 l0 r7; fill sizes:4,5 r7; resize sizes:4,5,6 l2
  copy sizes:4,5 sizes:6,7; rawCopy sizes:4,5 [2]; (long) elementSize
]]
)

record(
  TENSOR,
  { 'Long' },
  [[
  (Tensor) newWithStorage1d sizes:1,2,3,4,5,6 l1 l2 l2; (Tensor) newWithStorage2d sizes:1,2,3,4,5,6 l0 l2 l-1 l3 l-1
  (Tensor) newWithStorage sizes:1,2,3,4,5,6 l0 sizes:3,2 sizes:1,3; setStorage 3x4 sizes:1,2,3,4 l0 sizes:2,2 null
  setStorage3d out sizes:1,2,3,4,5,6 l2 l2 l2 l1 l1 l2 l1; setStorageNd out sizes:1,2,3,4,5,6,7,8,9 l0 1 [1] null
]]
)

record(
  'TH',
  { 'Double' },
  [[
  (unsigned long) Random_random gen; (unsigned long) Random_initialSeed gen; (double) Random_uniform gen d1 d3
  (double) Random_normal gen d1 d3; (double) Random_logNormal gen d1 d2; (double) Random_cauchy gen d1 d3
  (double) Random_exponential gen d2; (int) Random_geometric gen d0.1; (int) Random_bernoulli gen d0.5
  (double) LogAdd d-700 d-701; (double) LogSub d3 d2; (double) ExpMinusApprox d2.5; (double) ExpMinusApprox d13
]]
)

check.own('a LongTensor is filled with a number that no double holds', function()
  local x = torch.LongTensor(4, 2):zero()
  c_function('THLongTensor_fill', 'Long', 'void', 'void *, long')(
    x:select(2, 1):cdata(),
    0x7fffffffffffffffLL
  )
  check.equal({ x:data()[6] == 0x7fffffffffffffffLL, x[4][2] }, { true, 0 })
end)

check.own('a long that would be rounded is an error', function()
  local x = torch.LongTensor({ 2 ^ 60, 1 })
  local add = c_function('THLongTensor_add', 'Long', 'void', 'void *, void *, long')
  local total = c_function('THLongTensor_sumall', 'Long', 'long', 'void *')
  check.equal(pcall(add, x:cdata(), x:cdata(), 0x1000000000000001LL), false)
  check.equal(pcall(total, x:cdata()), false)
  add(x:cdata(), x:cdata(), -0x1000000000000000LL)
  check.equal(x:data()[1] == 1 - 0x1000000000000000LL, true)
end)

check.own('the FFI finds the library by its old name', function()
  ffi.cdef('long THFloatTensor_nElement(const THFloatTensor *x);')
  check.equal(tonumber(ffi.load('TH').THFloatTensor_nElement(torch.FloatTensor(3, 4):cdata())), 12)
end)

check.test('a data loader can move a storage from one tensor to another', function()
  ffi.cdef('void THFloatStorage_free(THFloatStorage *s);')
  local from, to = torch.FloatTensor({ 1, 2 }), torch.FloatTensor({ 0, 0 })
  local old = to:storage()
  local references = old:cdata().refcount
  ffi.C.THFloatStorage_free(old:cdata())
  to:cdata().storage, from:cdata().storage = from:cdata().storage, nil
  check.equal({ to, old:cdata().refcount }, { { 1, 2 }, references - 1 })
end)

check.test('atomics, copies of generators and mapped files', function()
  local count = ffi.new('long[1]', 5)
  local add = c_function('THAtomicAddLong', 'Long', 'long', 'long *, long')
  local swap = c_function('THAtomicCompareAndSwapLong', 'Long', 'long', 'long *, long, long')
  local results = { add(count, 2), swap(count, 5, 9), swap(count, 7, 9), count[0] }
  for i, expected in ipairs({ 5, 0, 1, 9 }) do
    check.equal(tonumber(results[i]), expected)
  end

  local from, to = torch.Generator(), torch.Generator()
  local copy = c_function('THGenerator_copy', 'Long', 'void *', 'intptr_t, intptr_t')
  copy(torch.pointer(to), torch.pointer(from))
  check.equal(torch.random(to), torch.random(from))

  local path = os.tmpname()
  local map =
    c_function('THByteStorage_newWithMapping', 'Byte', 'intptr_t', 'const char *, long, int')
  torch.pushudata(tonumber(map(path, 3, 1)), 'torch.ByteStorage'):fill(7)
  check.equal(torch.ByteStorage(path), { 7, 7, 7 })
  os.remove(path)
end)
