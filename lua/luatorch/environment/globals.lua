-- The globals that `th` supplies besides its packages.
local pretty = require('luatorch.environment.pretty')

_G.print_old, _G.print_new, _G.print = print, pretty.print, pretty.print

-- How many levels of nested tables `print` shows.
function _G.setprintlevel(depth)
  if type(depth) ~= 'number' or depth < 0 then
    error('setprintlevel: expected a number of levels, got ' .. tostring(depth), 2)
  end
  pretty.depth = depth
end

-- Copies the members of a package, given as a table or by name, into the globals.
function _G.import(package, overwrite)
  for name, value in pairs(type(package) == 'string' and require(package) or package) do
    if overwrite or rawget(_G, name) == nil then
      _G[name] = value
    end
  end
end

function _G.warn(...)
  io.stderr:write(pretty.format(...))
end

-- Penlight's modules are globals that load on first use, and '%s' % value formats.
local penlight = {}
for name, module in pairs(require('luatorch.rocks.absent').PENLIGHT) do
  penlight[name] = module
end

local function load_penlight(_, name)
  local module = penlight[name]
  if module then
    penlight[name] = nil
    rawset(_G, name, xlua.installed(module) and require(module) or nil)
    return rawget(_G, name)
  end
end

setmetatable(_G, { __index = load_penlight })

getmetatable('').__mod = function(format, values)
  return require('luatorch.environment.interpolate')(format, values)
end

return { load_penlight = load_penlight }
