-- The xlua package: a progress bar, argument helpers and other small tools.
local dok = require('dok')
local paths = require('paths')
local progress = require('xlua.progress')
local sys = require('sys')

local xlua = {
  formatTime = progress.format_time,
  progress = progress.draw,
  usage = dok.usage,
}
_G.xlua = xlua

for _, name in ipairs({ 'OptionParser', 'Profiler' }) do
  xlua[name] = function(...)
    return require('xlua.' .. name)(...)
  end
end

-- Like `dok.unpack`, but returns every argument.
function xlua.unpack(arguments, name, description, ...)
  local values = dok.read_arguments(arguments, name, description, ...)
  return values, unpack(values, 1, select('#', ...))
end

-- Like `unpack`, but stores the arguments in `object` under their names.
function xlua.unpack_class(object, ...)
  for key, value in pairs(dok.read_arguments(...)) do
    if type(key) ~= 'number' then
      object[key] = value
    end
  end
end

function xlua.error(message, domain, usage)
  local colors = sys.COLORS
  local text = colors.Red .. (domain and '<' .. domain .. '> ' or '') .. tostring(message)
  error(text .. colors.none .. (usage and '\n' .. usage or ''), 2)
end

function xlua.trycatch(try, catch)
  local ok, problem = pcall(try)
  if not ok then
    catch(problem)
  end
end

-- A package, or false and a warning on the screen if it does not load.
function xlua.require(name)
  local ok, result = pcall(require, name)
  if not ok then
    print(result)
    print('warning: <' .. name .. '> could not be loaded (is it installed?)')
  end
  return ok and result
end

-- Whether `require` would find a package.
function xlua.installed(name)
  for _, search in ipairs(package.loaders) do
    local ok, loader = pcall(search, name)
    if ok and type(loader) == 'function' then
      return true
    end
  end
  return package.loaded[name] ~= nil
end

-- The defaults, each replaced by the environment variable of its name if that is set.
function xlua.envparams(defaults)
  local values = {}
  for name, default in pairs(defaults) do
    local text = os.getenv(name)
    values[name] = text and (tonumber(text) or text) or default
  end
  return values
end

-- A table in Lua's own notation: on one line, or with `multiline` one field to a line.
function xlua.table2string(object, multiline)
  local fields = {}
  for key, value in pairs(object) do
    local text = type(value) == 'table' and xlua.table2string(value)
      or type(value) == 'string' and ('%q'):format(value)
      or tostring(value)
    fields[#fields + 1] = key == #fields + 1 and text or tostring(key) .. '=' .. text
  end
  if multiline then
    return '{\n   ' .. table.concat(fields, '\n   ') .. '\n}'
  end
  return '{' .. table.concat(fields, ',') .. '}'
end

local function shallow_text(object)
  if type(object) ~= 'table' or torch.typename(object) then
    return tostring(object)
  end
  local fields = {}
  for key, value in pairs(object) do
    local text = type(value) == 'userdata' and '<userdata>' or tostring(value)
    fields[#fields + 1] = '[' .. tostring(key) .. '] = ' .. text
  end
  return '{' .. table.concat(fields, ',\n ') .. '}'
end

local function printed_text(...)
  local texts = {}
  for i = 1, select('#', ...) do
    texts[i] = shallow_text((select(i, ...)))
  end
  return table.concat(texts, '    ') .. '\n'
end

-- Prints values, and tables one level deep.
function xlua.print(...)
  io.write(printed_text(...))
end

-- From now on, `print` also writes to a file.
function xlua.log(path, append)
  paths.mkdir(paths.dirname(path))
  local file = assert(io.open(path, append and 'a' or 'w'))
  function _G.print(...)
    xlua.print(...)
    file:write(printed_text(...))
    file:flush()
  end
end

-- Prints the global packages, and then the other globals that Lua itself does not supply.
function xlua.who()
  local libraries, variables = {}, {}
  for name, value in pairs(_G) do
    if package.loaded[name] == value then
      libraries[#libraries + 1] = name ~= '_G' and name or nil
    elseif type(value) ~= 'function' or debug.getinfo(value, 'S').what ~= 'C' then
      variables[name] = value
    end
  end
  io.write('\nGlobal Libs:\n', printed_text(libraries))
  io.write('\nGlobal Vars:\n', printed_text(variables), '\n')
end

-- Returns a list without `length` items from `start`, and those items.
function table.splice(list, start, length) -- luacheck: ignore 142
  local kept, removed = {}, {}
  for i, item in ipairs(list) do
    local into = i >= (start or 1) and i < (start or 1) + (length or 1) and removed or kept
    into[#into + 1] = item
  end
  return kept, removed
end

string.split = sys.split
_G.xerror, _G.xprint, _G.xrequire = xlua.error, xlua.print, xlua.require

return xlua
