-- One record for each declared op; test_ops.lua derives the checks. A record lists sample argument
-- lists, without results. Its other fields are optional:
--   bad      lists of an error's text and the arguments that must raise it
--   layout   the outcome depends on strides, so strided inputs are not compared
--   result   the op is only a method, and may be called on a result
--   sized    Torch7 needs a result that is given to have the right size
--   observe  turns the first argument and the returned values into what is compared
--   formula  gives the same from other ops; an op that Torch7 lacks must have one
--   differs  the checks in which Torch7 is not the reference, each with the reason; or `all`
local samples = require('samples')

local signed, positive, small = samples.signed, samples.positive, samples.small
local of, storage = samples.of, samples.storage

local x, y, z = signed(1, 3, 5), signed(2, 3, 5), signed(3, 5, 3)
local p, q, bits = positive(4, 3, 5), positive(5, 3, 5), small(6, 3, 5)
local vector, short, cube = signed(7, 5), signed(8, 3), signed(9, 2, 3, 4)
local square, tall, empty = signed(10, 4, 4), signed(11, 4, 2), of({})

local function longs(values)
  return of(values, 'Long')
end

local function sizes(...)
  return storage({ ... }, 'Long')
end

local records = {}

-- Gives the record to each of the ops named.
local function add(names, record)
  for name in names:gmatch('%S+') do
    assert(not records[name], name .. ' has two records')
    records[name] = record
  end
end

local function receiver(first)
  return first
end

local function pointed(_, pointer)
  return tonumber(pointer[1])
end

local function retained(object)
  object:retain()
  return object
end

local COUNTS, DIMENSION = 'inconsistent tensor size', 'dimension 3 out of range'
local RETURNS_ARGUMENT = { returned = 'Torch7 returns its last argument, and we the tensor' }

-- Shape, storage and type
add('dim nDimension nElement numel elementSize clone totable', { { x }, { cube } })
add('byte char short int long half float double real', { { p } })
add('size', { { cube }, { cube, 2 }, bad = { { DIMENSION, x, 3 } } })
add('stride', { { cube }, { cube, 2 }, layout = true, bad = { { DIMENSION, x, 3 } } })
add('storage storageOffset isContiguous contiguous', { { x }, layout = true })
add('isSize', { { x, sizes(3, 5) }, { x, sizes(5, 3) } })
add('isSameSizeAs isSetTo', { { x, y }, { x, z } })
add('resize', { { x, 2, 4 }, { x, sizes(7) }, { x, sizes(2, 2), sizes(1, 3) }, layout = true })
add('resizeAs', { { x, z }, layout = true })
add('set', {
  { x, z },
  { x, storage({ 1, 2, 3, 4, 5, 6 }), 2, sizes(2, 2) },
  { x, storage({ 1, 2, 3, 4, 5, 6 }), 1, 3, 2 },
  { x },
})
add('copy', { { x, z }, { short, of({ 1.5, 2, 100 }, 'Float') }, bad = { { COUNTS, x, short } } })
add('type', { { x }, { p, 'torch.IntTensor' }, bad = { { 'not a tensor type', x, 'Int' } } })
add('typeAs', { { p, longs({ 1 }) } })
add('data', {
  { of({ 4, 5 }) },
  layout = true,
  observe = pointed,
})
add('cdata', {
  { cube },
  observe = function(_, header)
    return { header.nDimension, tonumber(header.size[2]) }
  end,
})
add('retain', {
  { x },
  observe = function(first)
    first:free()
    return first
  end,
})
add('free', {
  { samples.made(function(name)
    return retained(samples.build(x, name))
  end) },
  layout = true,
  observe = receiver,
})

-- Views
add('narrow', { { x, 2, 2, 3 }, bad = { { 'out of range', x, 1, 3, 2 } } })
add(
  'select',
  { { cube, 2, 3 }, { vector, 1, 4 }, { vector, 2, 4 }, bad = { { 'out of range', x, 1, 4 } } }
)
add('sub', { { x, 2, 3 }, { x, 1, -2, -3, -1 }, bad = { { 'end smaller', x, 3, 2 } } })
add('transpose', { { cube, 1, 3 }, bad = { { DIMENSION, x, 1, 3 } } })
add('t', { { x }, bad = { { 'must have 2 dimensions', cube } } })
add('permute', { { cube, 3, 1, 2 }, bad = { { 'Invalid permutation', x, 1, 1 } } })
add('unfold', { { x, 2, 2, 2 }, bad = { { 'invalid step', x, 2, 2, 0 } } })
add('view', { { x, 5, -1 }, { x, sizes(15) }, layout = true, bad = { { 'Wrong size', x, 4 } } })
add('viewAs', { { x, z }, layout = true })
add('expand', { { signed(1, 3, 1), 3, 4 }, bad = { { 'singleton', x, 3, 10 } } })
add('expandAs', { { signed(1, 1, 5), x } })
add('squeeze', { { signed(1, 1, 3, 1, 2) }, { signed(1, 1, 3, 1, 2), 3 }, { signed(1, 1, 1) } })

-- Making, joining and splitting
add('zeros ones', { { 2, 3 }, { sizes(4) } })
add('eye', { { 3 }, { 2, 4 }, bad = { { 'invalid argument', 0 } } })
add('range', {
  { 2, 6 },
  { 9, 1, -3 },
  { 0.5, 7.7, 1.5 },
  bad = { { 'non-null', 1, 2, 0 }, { 'incoherent', 2, 1 }, { 'too many', 0, 1e300 } },
})
add('linspace logspace', { { -1, 2 }, { 1, 0, 4 }, { 2, 2, 1 }, bad = { { 'points', 0, 1, 1 } } })
add('reshape', { { x, 5, 3 }, { cube, sizes(4, 6) }, bad = { { COUNTS, x, 4 } } })
add('repeatTensor', {
  { x, 2, 1 },
  { short, 2, 1, 3 },
  { short, sizes(2) },
  bad = { { 'can not be smaller', x, 2 }, { 'positive', x, 1, 0 } },
})
add('cat', {
  { x, y },
  { x, y, 1 },
  { x, y, 3 },
  { x, short },
  { samples.list(x, empty, y, p), 1 },
  bad = { { 'inconsistent tensor sizes', x, z }, { 'invalid dimension 0', x, y, 0 } },
})
add('split', { { x, 2 }, { x, 2, 2 }, bad = { { 'at least 1', x, 0 } } })
add('chunk', { { x, 2 }, { x, 4, 2 }, bad = { { 'positive', x, 0 } } })

-- Indices, masks and callbacks
local pair, places = longs({ 3, 1 }), longs({ { 5, 1 }, { 2, 2 }, { 3, 4 } })
local mask = of({ 1, 0, 0, 1, 1, 0, 1, 0, 0, 0, 1, 1, 0, 0, 1 }, 'Byte')
add('index', {
  { x, 1, longs({ 3, 1, 3, 2 }) },
  { x, 2, pair },
  { cube, 2, pair },
  { vector, 1, pair },
  result = true,
  bad = { { 'out of range: 4', x, 1, longs({ 1, 4 }) }, { 'a vector', x, 1, places } },
})
add('indexCopy indexAdd', {
  { x, 1, longs({ 3, 1, 3 }), y },
  { cube, 3, pair, signed(2, 2, 3, 2) },
  { cube, 2, pair, signed(2, 4, 2, 2) },
  { vector, 1, pair, signed(2, 2) },
  differs = RETURNS_ARGUMENT,
  bad = { { 'out of range: 0', x, 1, longs({ 1, 2, 0 }), y }, { 'Number of', x, 1, pair, y } },
})
add('indexFill', {
  { x, 1, pair, 9 },
  { cube, 3, pair, 9 },
  differs = RETURNS_ARGUMENT,
  bad = { { 'out of range: 6', x, 2, longs({ 1, 6 }), 9 } },
})
add('gather', {
  { x, 2, places },
  sized = true,
  { z, 1, longs({ { 5, 1, 2 } }) },
  bad = { { 'Invalid index: 5', z, 2, longs({ { 1 }, { 1 }, { 1 }, { 1 }, { 5 } }) } },
})
add('scatter', {
  { x, 2, places, y },
  { x, 2, places, 9 },
  bad = {
    { 'Invalid index: 6', x, 2, longs({ { 1 }, { 1 }, { 6 } }), y },
    { 'does not fit', x, 2, places, signed(1, 3, 1) },
    { 'same size apart', x, 1, places, 9 },
  },
})
add('maskedSelect', {
  { x, mask },
  result = true,
  { short, of({ 0, 0, 0 }, 'Byte') },
  bad = { { '0 and 1 values only', short, of({ 1, 0, 2 }, 'Byte') }, { COUNTS, short, mask } },
})
add('maskedFill', {
  { x, mask, 9 },
  differs = RETURNS_ARGUMENT,
  bad = { { '0 and 1 values only', short, of({ 1, 0, 2 }, 'Byte'), 9 } },
})
add('maskedCopy', { { x, mask, z }, bad = { { 'number of ones', x, mask, short } } })
add('nonzero', { { of({ { { 0, 1 }, { 2, 0 } }, { { 0, 0 }, { 0, 3 } } }) }, { of({ 0, 0 }) } })

local function blend(a, b, c)
  return a > 2 and a + (b or 1) * (c or 2) or nil
end
add('apply', { { p, blend }, bad = { { 'expected a function', x, 1 } } })
add('map', { { p, positive(1, 5, 3), blend }, bad = { { 'size mismatch', x, short, blend } } })
add('map2', { { p, q, bits, blend }, bad = { { 'size mismatch', x, y, short, blend } } })

-- Matrices, order and signals
add('diag', { { x }, { x, 3 }, { x, -1 }, { short, -1 }, bad = { { 'no diagonal', x, 5 } } })
add('tril triu', { { x }, { x, 1 }, { z, -2 }, bad = { { 'expected a matrix', cube } } })
add('trace', {
  { x },
  { z },
  formula = function(matrix)
    return matrix:diag():sum()
  end,
  bad = { { 'expected a matrix', vector } },
})
add('cross', { { x, y }, { z, signed(1, 5, 3), 2 }, bad = { { 'size 3', x, y, 2 } } })
add('cumsum cumprod', { { bits }, { small(1, 2, 3, 4), 3 }, bad = { { DIMENSION, x, 3 } } })
add('renorm', { { x, 2, 1, 3.5 }, { cube, 1.5, 2, 9 }, bad = { { 'non-positive', x, 0, 1, 1 } } })
add(
  'sort',
  { { x }, { x, 1, true }, { cube, 2 }, { positive(1, 120) }, bad = { { DIMENSION, x, 3 } } }
)
add('topk', {
  { x },
  { x, 2, 1, true, true },
  { positive(1, 120), 3, 1, false, true },
  bad = { { 'k not in range', x, 6 } },
})
add('kthvalue', { { x, 2 }, { cube, 3, 2 }, bad = { { 'out of range', x, 0 } } })
add('median', { { x }, { cube }, { cube, 1 }, bad = { { DIMENSION, x, 3 } } })
add('mode', { { of({ { 3, 1, 3, 1, 2 }, { 4, 5, 5, 5, 4 } }) }, { x, 1 } })
add('conv2 xcorr2', {
  { signed(1, 3, 9), small(2, 2, 5) },
  { signed(1, 2, 3), small(2, 3, 9), 'F' },
  { cube, small(2, 2, 2, 2) },
  { cube, small(2, 3, 2, 2, 4), 'F' },
  bad = { { 'smaller than kernel', x, z }, { 'input planes', cube, small(1, 3, 1, 1) } },
})
add('conv3 xcorr3', {
  { cube, small(2, 2, 2, 2) },
  { cube, small(2, 2, 1, 3), 'F' },
  { small(1, 2, 2, 3, 4), small(2, 2, 2, 2, 2), 'F' },
  { small(1, 2, 2, 3, 4), small(2, 3, 2, 1, 2, 2) },
})
add('histc bhistc', {
  { x, 4 },
  { x, 3, -1, 2 },
  { of({ { 2, 2 } }), 3 },
  bad = { { 'must be positive', x, 0 }, { 'divided into bins', of({ { 1, math.huge } }) } },
})
add('match', { { bits, small(1, 2, 5), 2 }, bad = { { 'same inner', x, z } } })

-- Linear algebra
local definite = of({ { 4, 1, 2, 0 }, { 1, 5, 3, 1 }, { 2, 3, 6, 1 }, { 0, 1, 1, 7 } })
local singular, wide = of({ { 1, 2 }, { 2, 4 } }), signed(12, 2, 4)
local SQUARE, tau = 'should be square', of({ 1.2, 1.7 })
add('gesv', {
  { tall, square },
  { signed(1, 4), square },
  bad = { { 'singular', wide, singular }, { 'size incompatible', wide, square } },
})
add('gels', { { square, tall }, { signed(1, 2, 3), wide }, bad = { { 'incompatible', x, tall } } })
add('trtrs', {
  { tall, square },
  { tall, square, 'L', 'T', 'U' },
  bad = { { 'singular', wide, of({ { 1, 2 }, { 2, 0 } }) } },
})
add('inverse', { { square }, bad = { { 'singular', singular }, { SQUARE, x } } })
add('symeig', { { square, 'V' }, { square, 'V', 'L' }, bad = { { 'NaN', of({ { 0 / 0 } }) } } })
add('eig', { { square }, { square, 'V' }, bad = { { SQUARE, x } } })
add('svd', { { tall }, { tall, 'A' }, { wide }, bad = { { '2 dimensional', vector } } })
add('potrf', { { definite }, { definite, 'L' }, bad = { { 'not positive definite', singular } } })
add('pstrf', { { definite }, { definite, 'L', 1e-3 }, bad = { { 'rank deficient', singular } } })
add('potrs', { { tall, definite }, { tall, definite, 'L' } })
add('potri', { { definite }, { definite, 'L' }, bad = { { 'factorized', of({ { 0 } }) } } })
add('qr geqrf', { { tall }, { wide } })
add('orgqr', { { tall, tau }, bad = { { 'tau should be', tall, vector } } })
-- Torch7 misreads reflectors that are not column-major, as those of geqrf are.
local reflectors = samples.made(function(name)
  return samples.build(wide, name):t()
end)
add('ormqr', {
  { reflectors, tau, square },
  { reflectors, tau, wide, 'R', 'T' },
  bad = { { 'order', tall, tau, wide } },
})

-- Elementwise
add('zero sign neg cinv abs exp sigmoid sin cos tan atan sinh cosh tanh', { { x } })
add('floor ceil round trunc frac', { { x }, { of({ -2.5, -0.5, 0.5, 1.5 }) }, { 2.5 } })
add('log log1p sqrt rsqrt asin acos', { { bits }, { 0.25 } })
add('fill mul div fmod mod remainder', { { x, 4 } })
add('lshift rshift bitand bitor bitxor', { { p, 2 } })
add('add csub', { { x, 3 }, { x, z }, { x, 2, y }, bad = { { COUNTS, x, short } } })
add('cmul cdiv cfmod cmod cremainder', { { x, q }, bad = { { COUNTS, x, short } } })
add('clshift crshift cbitand cbitor cbitxor cpow', { { p, bits } })
add('addcmul addcdiv', { { x, y, q }, { x, 2, y, q }, bad = { { COUNTS, x, y, short } } })
add('cmax cmin', {
  { p, 2 },
  { bits, small(2, 3, 5) },
  differs = { text = "Torch7 shows the method's receiver as optional" },
})
add('lt le gt ge eq ne', { { p, 2 }, { bits, small(2, 3, 5) } })
add('clamp', { { x, 1, 20 } })
add('pow', { { p, 1.5 }, { 2, x }, { 2, 3 } })
add('atan2', { { x, y }, { 1, -2 } })
add('lerp', { { x, y, 0.3 }, { 1, 3, 0.25 } })
add('equal', { { x, x }, { x, y }, { x, signed(1, 5, 3) } })

-- Reductions and products
add('sum mean max min', { { x }, { x, 1 }, { cube, 3 }, bad = { { DIMENSION, x, 3 } } })
add('prod', { { bits }, { bits, 2 } })
add('var std', { { x }, { x, true }, { cube, 2 }, { x, 2, true } })
add('norm', { { x }, { x, 0 }, { x, 3 }, { cube, 1, 2 } })
add('dist', { { x, y }, { x, z, 1 }, bad = { { COUNTS, x, short } } })
add('dot', { { x, z }, bad = { { COUNTS, x, short } } })
add('all any', { { x }, { of({ 0, 1 }) }, { of({ 0, 0 }) } })

local left, right, batch = small(1, 2, 3, 2), small(2, 2, 2, 5), signed(3, 2, 3, 5)
local MISMATCH = 'size mismatch'
add('mm', { { x, z }, { square, signed(1, 4, 4) }, sized = true, bad = { { MISMATCH, x, y } } })
add(
  'mv',
  { { x, vector }, { square, signed(1, 4) }, sized = true, bad = { { MISMATCH, x, short } } }
)
add('ger', { { short, vector }, sized = true })
add('bmm', { { left, right }, sized = true })
add('addmm', { { signed(1, 3, 3), x, z }, { 2, signed(1, 3, 3), 3, x, z } })
add('addmv', { { short, x, vector }, { 2, short, 3, x, vector } })
add('addr', { { x, short, vector }, { 2, x, 3, short, vector } })
add('addbmm', { { x, left, right }, { 2, x, 3, left, right } })
add('baddbmm', { { batch, left, right }, { 2, batch, 3, left, right } })

-- Random numbers: every call starts from one seed
add('uniform normal logNormal cauchy', { { x }, { x, 1, 2 }, { 1, 2 } })
add('exponential geometric', { { x, 0.3 }, { 0.3 } })
add('bernoulli', { { x }, { x, 0.8 }, { short, of({ 0.1, 0.9, 0.5 }, 'Float') }, { 0.9 } })
add('random', { { x, 3, 90 }, { x, 9 }, { 5, 50 } })
add('rand randn', { { 2, 3 }, { sizes(5) } })
add('randperm', { { 7 } })
add('multinomial', { { p, 3 }, { positive(1, 4), 9, true } })

-- Storages
local s = storage({ 72, 105, 33 })
add('Storage.size Storage.elementSize Storage.totable', { { s } })
add('Storage.resize', { { s, 2 }, bad = { { 'invalid memory size', s, -1 } } })
add('Storage.fill', { { s, 7 } })
add('Storage.copy', {
  { s, storage({ 1.5, 2, 3 }, 'Float') },
  bad = { { 'size mismatch', s, storage({ 1 }) } },
})
add('Storage.string', { { s }, { s, 'a\0b!' } })
add('Storage.data', { { storage({ 4, 5 }) }, observe = pointed })
add('Storage.cdata', {
  { s },
  observe = function(_, header)
    return tonumber(header.size)
  end,
})
add('Storage.retain', { { s }, observe = records.retain.observe })
add('Storage.free', {
  { samples.made(function(name)
    return retained(samples.build(s, name))
  end) },
  observe = receiver,
})

for names, reason in pairs({
  ['match qr sub free'] = 'Torch7 crashes',
  ['repeatTensor resize cdata data'] = 'Torch7 gives uninitialised memory',
  ['expandAs viewAs'] = 'Torch7 refuses, and we give an empty tensor',
}) do
  for name in names:gmatch('%S+') do
    records[name].differs = { empty = reason }
  end
end

return records
