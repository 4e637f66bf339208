-- Notes each place where a custom layer chooses by a number, and how near it came to choosing
-- otherwise. watched.lua makes the layer's code call these functions, and
-- luatorch/_convert/tracing/ways.py looks for the sizes at which a choice changes.
local bit = require('bit')
local registry = require('luatorch.bridge.registry')

local decisions = {}

-- Of a place in a loop, this many turns are noted one by one, and then only the extremes.
local MOST_TURNS = 16
local MOST_KEYS = 64
local LEAST_ADDRESS = 2 ^ 32

local layer, notes, turns

-- Starts a table of notes. Each is { kind, value, the layer's number, place }, under a name that is the
-- same in every run. The kinds:
--   order, equal   the difference of two numbers, of which the sign matters, or whether it is 0
--   floor          a number of which the whole part matters
--   other          a value of which it is unknown what matters
function decisions.start()
  notes, turns = {}, {}
  return notes
end

-- Says which layer is at work. Nothing is noted while that is nil or false.
function decisions.blame(number)
  layer = number
end

local function put(place, part, kind, value)
  local name = ('%d %s %s'):format(layer, place, part)
  notes[name] = notes[name] or { kind, value, layer, place }
  return notes[name]
end

-- Counts a turn, and returns its number if it is one of the first.
local function turn_of(place, part)
  local name = ('%d %s %s'):format(layer, place, part)
  turns[name] = (turns[name] or 0) + 1
  return turns[name] <= MOST_TURNS and turns[name]
end

local function is_finite(number)
  return math.abs(number) < math.huge
end

local function note(place, part, kind, value)
  if not (layer and (kind == 'other' or is_finite(value))) then
    return
  end
  local turn = turn_of(place, part)
  if turn then
    put(place, part .. ' ' .. turn, kind, value)
  end
  if kind ~= 'other' then
    local least, most = put(place, part .. '<', kind, value), put(place, part .. '>', kind, value)
    least[2], most[2] = math.min(least[2], value), math.max(most[2], value)
  end
end

local function are_numbers(a, b)
  return type(a) == 'number' and type(b) == 'number'
end

function decisions.compare(place, kind, a, b)
  if are_numbers(a, b) then
    note(place, '', kind, a - b)
  elseif type(a) == 'string' and type(b) == 'string' then
    note(place, 'text', 'other', a .. ' ' .. b)
  end
end

function decisions.divide(place, a, b)
  if are_numbers(a, b) then
    note(place, '', 'floor', a / b)
  end
end

function decisions.count(place, first, last, step)
  if are_numbers(first, last) and type(step) == 'number' then
    note(place, 'start', 'order', last - first)
    note(place, 'turns', 'floor', (last - first) / step)
  end
end

local function note_keys(place, part, list, key)
  local count = 0
  for known in next, list do
    count = count + 1
    if count > MOST_KEYS then
      return put(place, part, 'other', tostring(key))
    elseif type(known) == 'number' and is_finite(known) then
      -- A cache has the key itself, whatever that is.
      put(place, part .. ' ' .. (known == key and 'found' or known), 'equal', key - known)
    end
  end
end

-- Tensors drop the fraction of a size or an index.
local function truncates(place, ...)
  for position, value in ipairs({ ... }) do
    if type(value) == 'number' and value % 1 ~= 0 then
      note(place, 'fraction ' .. position, 'floor', value)
    elseif type(value) == 'table' and not getmetatable(value) then
      truncates(place, unpack(value))
    end
  end
end

function decisions.read(place, ...)
  for position, value in ipairs({ ... }) do
    if type(value) == 'string' then
      note(place, 'text ' .. position, 'other', value)
    end
  end
end

function decisions.index(place, container, key)
  if torch.isTensor(container) then
    return truncates(place, key)
  elseif not (layer and type(container) == 'table' and next(container) ~= nil) then
    return
  elseif type(key) == 'number' and math.abs(key) < LEAST_ADDRESS then
    note(place, 'last key', 'order', key - table.maxn(container))
    local turn = turn_of(place, 'key')
    return turn and note_keys(place, 'key ' .. turn, container, key)
  elseif type(key) == 'string' and rawget(container, key) == nil then
    note(place, 'text', 'other', key)
  end
end

-- Functions that choose for their caller. These take a place, and then the function's arguments.

local function rounds(sign)
  return function(place, value)
    decisions.divide(place, value, sign)
  end
end

local function takes_an_extreme(place, first, ...)
  for _, other in ipairs({ ... }) do
    decisions.compare(place, 'order', first, other)
  end
  return ... and takes_an_extreme(place, ...)
end

local BUILTINS = {
  [math.floor] = rounds(1),
  [math.modf] = rounds(1),
  [math.ceil] = rounds(-1),
  [math.fmod] = decisions.divide,
  [math.min] = takes_an_extreme,
  [math.max] = takes_an_extreme,
  [rawget] = decisions.index,
  [tonumber] = decisions.read,
  [math.abs] = function(place, value)
    decisions.compare(place, 'order', value, 0)
  end,
}
for name in ('byte find gmatch len match'):gmatch('%S+') do
  BUILTINS[string[name]] = decisions.read
end
for _, operation in pairs(bit) do
  BUILTINS[operation] = function(place, a, b)
    note(place, '', 'other', tostring(a) .. ' ' .. tostring(b))
  end
end

local function compare_sizes(place, x, sizes)
  sizes = torch.isTensor(sizes) and sizes:size() or sizes
  for d = 1, math.min(x:dim(), #sizes) do
    note(place, 'size ' .. d, 'equal', x:size(d) - sizes[d])
  end
end

local function cuts(place, ...)
  local x, number, d = select(torch.isTensor((...)) and 1 or 2, ...)
  note(place, 'parts', 'floor', -x:size(d or 1) / number)
  note(place, 'length', 'order', x:size(d or 1) - number)
end

local OPS = {
  isSize = compare_sizes,
  isSameSizeAs = compare_sizes,
  split = cuts,
  chunk = cuts,
  squeeze = function(place, x, source)
    x = torch.isTensor(source) and source or x
    compare_sizes(place, x, x:size():fill(1))
  end,
  range = function(place, ...)
    local first, last, step = select(torch.isTensor((...)) and 2 or 1, ...)
    decisions.count(place, first, last, step or 1)
  end,
}

for name in
  ('expand narrow new ones repeatTensor reshape resize select sub topk unfold view zeros'):gmatch(
    '%S+'
  )
do
  OPS[name] = truncates
end

local choosers = setmetatable({}, { __mode = 'k' })

-- Before any call. Arguments that the function will refuse are left for it to complain of.
function decisions.call(place, callable, ...)
  if choosers[callable] == nil then
    local op = (registry.name_of(callable) or ''):match('[^.]*$')
    choosers[callable] = BUILTINS[callable] or OPS[op] or false
  end
  if choosers[callable] then
    pcall(choosers[callable], place, ...)
  end
end

return decisions
