-- The first chunk of every Lua state. It makes `require` find our packages, and returns the one
-- function that luatorch/_lua/bridge.py calls.
local folder, library, enter = ...

-- lupa's own way into Python converts values by other rules than ours.
_G.python, package.loaded.python = nil, nil

package.loaded['luatorch.setup'] = { folder = folder, library = library, enter = enter }

-- The files of this folder keep the standard library that they started with, so that `debug = true`
-- or `type = 'cuda'` in a script cannot cut the runtime off from Python.
local standard = {}
local function keep(names)
  for name in names:gmatch('%S+') do
    rawset(standard, name, _G[name])
  end
end
keep('_G coroutine debug io math os package string table assert collectgarbage error getmetatable')
keep('next pcall rawequal rawget rawset select setmetatable tonumber tostring type unpack xpcall')
setmetatable(standard, { __index = _G, __newindex = _G })

package.loaded['luatorch.compat52.source'] =
  setfenv(loadfile(folder .. '/luatorch/compat52/source.lua'), standard)()
setfenv(loadfile(folder .. '/luatorch/compat52/loading.lua'), standard)()

local search_bundled, setfenv = package.loaders[2], setfenv
package.loaders[2] = function(name)
  local chunk = search_bundled(name)
  return chunk and name:find('^luatorch%.') and setfenv(chunk, standard) or chunk
end

-- Libraries stay loaded: a thread that has used one may run its destructors after the state is closed.
debug.getmetatable(require('ffi').C).__gc, debug.getregistry()._LOADLIB.__gc = nil, nil

require('luatorch.compat52.library')
require('luatorch.ffi.finalisers').install()
keep('ipairs loadstring')
rawset(standard, 'pairs', require('luatorch.compat52.order').raw_pairs)
return require('luatorch.bridge.host').protect
