-- Runs a model so that code which may choose by a size reports to decisions.lua. Each such function is
-- replaced by a translation of its bytecode, which shares its upvalues.
local Body = require('torch.t7.stored.body')
local class = require('luatorch.class')
local decisions = require('luatorch.tools.decisions')
local source = require('torch.t7.stored.source')
local trial = require('luatorch.tools.trial')

local watched = {}

local ORIGIN = '(watched)'
local OURS = '@' .. require('luatorch.setup').folder .. '/'
-- That is all code but luatorch's, and these files of its own.
local CHOOSING = {
  [OURS .. 'nn/as_cudnn.lua'] = true,
  [OURS .. 'nn/container/DepthConcat.lua'] = true,
  [OURS .. 'nn/convolution/full.lua'] = true,
  [OURS .. 'nn/pooling/TemporalDynamicKMaxPooling.lua'] = true,
}

local Reporting = setmetatable({}, Body)
Reporting.__index = Reporting

-- Of the function being translated: its file, its number, and how many places it has so far.
local file, serial, count

-- The text that names the present instruction: a name of its own, its file and its line.
function Reporting:place()
  count = count + 1
  local line = self.proto.lines[self.pc] or '?'
  return Body.literal(('%d.%d %s:%s'):format(serial, count, file, line))
end

function Reporting:report(name, ...)
  self:emit('_g0.%s(%s, %s)', name, self:place(), table.concat({ ... }, ', '))
end

function Reporting:compare(wanted, a, operator, b)
  self:report('compare', operator == '==' and '"equal"' or '"order"', a, b)
  Body.compare(self, wanted, a, operator, b)
end

function Reporting:calculate(target, a, operator, b)
  if operator == '%' then
    self:report('divide', a, b)
  elseif operator == '^' then -- which is also what `#` has become
    self:report('read', b)
  end
  Body.calculate(self, target, a, operator, b)
end

function Reporting:index(target, container, key)
  if key:find('^_') then -- a variable
    self:report('index', container, key)
  end
  Body.index(self, target, container, key)
end

function Reporting:begin_count(base)
  Body.begin_count(self, base)
  self:report('count', unpack(self:registers(base, base + 2)))
end

function Reporting:call(callee, first, last)
  local values = self:values(first, last)
  local rest = values == '' and '' or ', ' .. values
  return ('_g0.call(%s, %s%s)'):format(self:place(), self:register(callee), rest)
end

local function may_choose(value)
  if type(value) ~= 'function' then
    return false
  end
  local info = debug.getinfo(value, 'S')
  -- LuaJIT has some of its library as bytecode, with no lines.
  return info.linedefined >= 0
    and (info.source:sub(1, #OURS) ~= OURS or CHOOSING[info.source])
    and not info.source:find('^=%[torch')
    and info.source ~= '=stored ' .. ORIGIN
end

-- These call their first argument.
local CALLERS = {
  [pcall] = true,
  [xpcall] = true,
  [coroutine.wrap] = true,
  [coroutine.create] = true,
}

local serials, last_serial = {}, 0 -- by bytecode, so that a place has one name in every run
local translations = setmetatable({}, { __mode = 'k' })
local problem -- why a function could not be translated
local translation

local function call(place, callable, ...)
  decisions.call(place, callable, ...)
  if CALLERS[callable] then
    return callable(translation((...)), select(2, ...))
  end
  return translation(callable)(...)
end

local function translated(original)
  local bytecode = string.dump(original, 'd')
  if not serials[bytecode] then
    last_serial = last_serial + 1
    serials[bytecode] = last_serial
  end
  local proto, helper = source.parse(bytecode), { call = call, environment = getfenv(original) }
  file, serial, count = debug.getinfo(original, 'S').short_src, serials[bytecode], 0
  proto.origin = ORIGIN
  local result = source.load_as(Reporting, proto, setmetatable(helper, { __index = decisions }))
  for i = 1, #proto.captures do
    debug.upvaluejoin(result, i, original, i)
  end
  return result
end

function translation(original)
  if type(original) ~= 'function' then
    return original
  elseif translations[original] == nil and may_choose(original) then
    local ok, result = pcall(translated, original)
    if not ok then
      problem = result
      error(result, 0)
    end
    translations[original] = result
  end
  translations[original] = translations[original] or false
  return translations[original] or original
end

-- Methods are called by luatorch's containers, which are not translated.
local function patches_for(tables)
  local patches = {}
  local function add(holder)
    for key, value in next, holder do
      if may_choose(value) then
        patches[#patches + 1] = { holder = holder, key = key, change = translation }
      end
    end
  end
  for _, metatable in pairs(class.metatables) do
    add(metatable)
  end
  for object in pairs(tables) do
    add(object)
  end
  return patches
end

local function elements_of(output)
  local total = torch.isTensor(output) and output:nElement() or 0
  for _, item in ipairs(type(output) == 'table' and output or {}) do
    total = total + (torch.isTensor(item) and item:nElement() or 0)
  end
  return total
end

-- Runs a copy of `model` as trial.run does. Returns the notes of decisions.lua, as far as it got; the
-- number of elements that its layers put out; and the error of a function that could not be watched.
-- The layers whose numbers are listed in `ignored` are not noted.
function watched.run(model, input, name, ignored)
  local copy, numbers = trial.copy(model)
  local notes, elements, open, is_ignored = decisions.start(), 0, {}, {}
  for _, number in ipairs(ignored) do
    is_ignored[number] = true
  end
  local function enter(number)
    local outer = open[#open]
    -- A helper that a layer makes has another number in each run, and counts as part of that layer.
    open[#open + 1] = outer ~= false and not is_ignored[number] and (number < 0 and outer or number)
    decisions.blame(open[#open])
  end
  local function leave(output)
    elements, open[#open] = elements + elements_of(output), nil
    decisions.blame(open[#open])
  end
  problem = nil
  enter(0)
  local listener = { enter = enter, leave = leave, patches = patches_for(numbers) }
  local ok, output = pcall(trial.run, copy, input, name, numbers, listener)
  decisions.blame(nil)
  return notes, elements + elements_of(ok and output), problem
end

return watched
