-- The first chunk of every Lua state. It makes `require` find our packages, and returns the one
-- function that luatorch/_lua/bridge.py calls.
local folder, library, enter = ...

-- lupa's own way into Python converts values by other rules than ours.
_G.python, package.loaded.python = nil, nil

package.loaded['luatorch.setup'] = { folder = folder, library = library, enter = enter }
package.loaded['luatorch.source'] = dofile(folder .. '/luatorch/source.lua')
dofile(folder .. '/luatorch/loading.lua')
require('luatorch.lua52')
return require('luatorch.host').protect
