-- The globals that `th` supplies besides its packages.
local pretty = require('luatorch.pretty')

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
