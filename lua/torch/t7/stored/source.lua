-- Turns the bytecode of any Lua that Torch7 ran on into source, and compiles that. LuaJIT never sees
-- the bytes, which it would trust, so damage is an ordinary error.
--
-- A prototype is a parsed function:
--   dialect, origin            the Lua that compiled it, and the name of its chunk
--   parameters, vararg, frame  the last is the number of its registers
--   code, lines                a word and, unless it was stripped, a line for each instruction
--   constants, children        from 0, and from 1
--   captures, names            for each upvalue, the `register` or `upvalue` that it is outside
local Body = require('torch.t7.stored.body')
local expect = require('torch.t7.stored.cursor').expect

local source = {}

local DEEPEST, LAST_LINE = 60, 100000
-- A constant or a function is written out wherever it is used, so its text needs a limit.
local TEXT_PER_BYTE, TEXT_FOR_ANY = 500, 2 ^ 20

function source.parse(bytecode)
  local family = bytecode:find('^\27LJ') and 'luajit' or expect(bytecode:find('^\27Lua')) and 'lua'
  local proto = require('torch.t7.stored.' .. family .. '_dump')(bytecode)
  proto.size = #bytecode
  return proto
end

local function text_of(unit, proto, upvalues, depth, opening)
  local family = proto.dialect:find('JIT') and 'luajit' or 'lua'
  local translate = require('torch.t7.stored.' .. family .. '_code')
  expect(depth < DEEPEST)
  return Body.new(unit, proto, upvalues, depth):text(translate, opening)
end

local function new_unit(size, guarded)
  local unit, allowance = { guarded = guarded, closures = {} }, size * TEXT_PER_BYTE + TEXT_FOR_ANY
  function unit.spend(bytes)
    allowance = allowance - bytes
    if allowance < 0 then
      error('it is too large to translate', 0)
    end
  end
  function unit.closure(proto, upvalues, depth)
    local text = text_of(unit, proto, upvalues, depth)
    table.insert(unit.closures, { proto = proto, upvalues = upvalues, depth = depth, size = size })
    return guarded and ('_g0.made(%d, %s)'):format(#unit.closures, text) or text
  end
  return unit
end

-- Each statement goes on its original line, as far as lines only grow.
local function with_lines(text)
  local current = 1
  return text:gsub('\1(%d+)\2', function(number)
    local line, before = tonumber(number), current
    current = line <= LAST_LINE and math.max(line, current) or current
    return ('\n'):rep(current - before)
  end)
end

local function compile(variables, text, origin, guard)
  local name = origin:gsub('^[@=]', ''):sub(-40):gsub('[^ -~]', '?')
  local chunk = ('local _g0%s = ... return %s'):format(table.concat(variables), (with_lines(text)))
  local make, problem = loadstring(chunk, '=stored ' .. name, 't')
  if not make then
    local cause = tostring(problem):gsub('^.*:%d+: ', '')
    error(('its bytecode is damaged, or passes a limit of LuaJIT (%s)'):format(cause), 0)
  end
  return setfenv(make, guard and guard.environment or _G)(guard)
end

-- The declarations of a prototype's upvalues, and the text of a function that has them first, in order.
local function outermost(unit, proto)
  local upvalues, variables = {}, {}
  for i = 1, #proto.captures do
    upvalues[i] = proto.dialect == 'Lua 5.2' and proto.names[i] == '_ENV' and '_G' or '_u' .. i
    variables[i] = ', _u' .. i
  end
  local in_order = ('if false then local _i0 %s = nil end'):format('_i0' .. table.concat(variables))
  return variables, text_of(unit, proto, upvalues, 1, in_order)
end

-- The function, whose first upvalues are the prototype's, in order, and nil. With `confinement`, it
-- is guarded, and tells `on_closure(closure, recipe)` of each closure that it makes.
function source.load(proto, confinement, on_closure)
  local unit = new_unit(proto.size, confinement ~= nil)
  local variables, text = outermost(unit, proto)
  local guard = confinement
    and {
      environment = confinement.environment,
      admit = confinement.admit,
      admit_all = confinement.admit_all,
      made = function(number, closure)
        on_closure(closure, unit.closures[number])
        return closure
      end,
    }
  return compile(variables, text, proto.origin, guard)
end

-- The same, with the statements that a subclass of Body writes. They know `helper` as `_g0`, and its
-- `environment` has the globals.
function source.load_as(class, proto, helper)
  local unit = new_unit(proto.size, false)
  unit.class = class
  local variables, text = outermost(unit, proto)
  return compile(variables, text, proto.origin, helper)
end

-- A closure that a guarded function made, without its checks, so that any Lua can run it once it is
-- saved. Its upvalues have the names of the guarded one's.
function source.unguarded(recipe)
  local variables = {}
  for _, expression in ipairs(recipe.upvalues) do
    variables[#variables + 1] = expression ~= '_G' and ', ' .. expression:match('^[%w_]+') or nil
  end
  local text = text_of(new_unit(recipe.size, false), recipe.proto, recipe.upvalues, recipe.depth)
  return compile(variables, text, recipe.proto.origin)
end

return source
