-- The first chunk of every Lua state. It makes `require` find our packages, and returns the host
-- module for luatorch/_lua/bridge.py to talk to.
local folder, library, enter, import = ...

-- lupa's own way into Python converts values by other rules than ours.
_G.python, package.loaded.python = nil, nil

package.loaded['luatorch.setup'] =
  { folder = folder, library = library, enter = enter, import = import }
package.loaded['luatorch.source'] = dofile(folder .. '/luatorch/source.lua')
dofile(folder .. '/luatorch/loading.lua')
require('luatorch.lua52')
return require('luatorch.host')
