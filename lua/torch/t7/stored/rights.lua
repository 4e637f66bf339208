-- Which functions a function from a file may hold. docs/files.md states the promise.
local class = require('luatorch.class')

local rights = {}

local FOLDER = '@' .. require('luatorch.setup').folder .. '/'

local function set_of(words)
  local set = {}
  for word in words:gmatch('%S+') do
    set[word] = true
  end
  return set
end

-- The folders and files of ours whose functions only compute. Any other, and any new one, is closed.
local OPEN = set_of([[
  cudnn graph image nn nngraph optim stn tds torch luatorch/bridge/registry.lua luatorch/class.lua
  luatorch/compat52/library.lua luatorch/compat52/order.lua luatorch/cuda luatorch/ffi/support.lua
]])
local CLOSED = set_of([[
  graph/dot.lua graph/graphviz.lua image/display.lua image/files.lua image/samples.lua optim/Logger.lua
  nngraph/graphinspecting.lua nngraph/simple_print.lua
  nn/decorator/DistributedDataParallel.lua torch/CmdLine.lua torch/Tester.lua torch/distributed.lua
  torch/file torch/include.lua torch/t7 torch/tester
]])
-- Members of open files that give out addresses, write files or change packages.
local CLOSED_METHODS = set_of('__gc cdata data free retain render')
local CLOSED_IN_TORCH =
  set_of('cdata class data getenv getincludedir newmetatable pushudata setenv')

-- Of the standard library. The rest of it is closed.
local STANDARD = {
  _G = [[assert collectgarbage error gcinfo ipairs next pairs pcall print rawequal rawget rawlen
    select tonumber tostring type unpack xpcall]],
  bit = '*',
  coroutine = '*',
  io = 'flush write',
  math = '*',
  os = 'clock date difftime time',
  string = 'byte char find format gfind gmatch gsub len lower match rep reverse split sub upper',
  table = '*',
  debug = '',
  ffi = '',
  jit = '',
  package = '',
}

local standard = {}
for library, names in next, STANDARD do
  local open = set_of(names)
  for name, member in next, package.loaded[library] do
    local is_builtin = type(member) == 'function' and debug.getinfo(member, 'S').what == 'C'
    if open[name] or open['*'] then
      standard[member] = true
    elseif is_builtin and standard[member] == nil then
      standard[member] = false
    end
  end
end

local function holds(members, names, callable)
  for name in next, names do
    if rawequal(rawget(members, name), callable) then
      return true
    end
  end
  return false
end

local function is_closed_member(callable)
  for _, metatable in next, class.metatables do
    if holds(metatable, CLOSED_METHODS, callable) then
      return true
    end
  end
  return holds(torch, CLOSED_IN_TORCH, callable)
end

-- The longest listed start of the path decides.
local function is_open(path)
  local open = false
  for after in (path .. '/'):gmatch('()/') do
    local start = path:sub(1, after - 1)
    open = OPEN[start] or open and not CLOSED[start]
  end
  return open
end

-- A function that a tool has put in another's place -> that other, whose rights it has.
rights.replaced = setmetatable({}, { __mode = 'k' })

-- 'computes' for a function of ours or Lua's that only does that, 'closed' for any other of them, and
-- 'foreign' for one that the script or another package defined.
function rights.of(callable)
  if rights.replaced[callable] then
    return rights.of(rights.replaced[callable])
  end
  local source = debug.getinfo(callable, 'S').source
  if standard[callable] ~= nil then
    return standard[callable] and 'computes' or 'closed'
  elseif source:sub(1, #FOLDER) == FOLDER then
    local open = is_open(source:sub(#FOLDER + 1)) and not is_closed_member(callable)
    return open and 'computes' or 'closed'
  elseif source:find('^=%[torch') then
    return is_closed_member(callable) and 'closed' or 'computes'
  end
  return source == '=[C]' and is_closed_member(callable) and 'closed' or 'foreign'
end

-- The class whose objects this function constructs, if any.
function rights.class_made_by(callable)
  for _, metatable in next, class.metatables do
    if rawequal(rawget(metatable, 'new'), callable) then
      return metatable
    end
  end
end

return rights
