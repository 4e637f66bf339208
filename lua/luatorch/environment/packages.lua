-- Where other people's packages are found, and what is said when one is not there.
local absent = require('luatorch.rocks.absent')
local hint = require('luatorch.bridge.hint')
local native = require('luatorch.rocks.native')
local paths = require('paths')
local providers = require('luatorch.providers')

providers.add('tds.', 'tds')
providers.add('torch.Cuda', 'cutorch')
table.insert(hint.advisers, absent.hint)

local tree = require('luatorch.bridge.host').import('bundled').rocks_tree()

local function lua_files(root)
  return root .. '/share/lua/5.1/?.lua;' .. root .. '/share/lua/5.1/?/init.lua'
end

local function c_files(root)
  return root .. '/lib/lua/5.1/?.so'
end

-- Our tree comes first, as Torch7's did: LUA_PATH may still name an old installation.
local home_tree = paths.home .. '/.luarocks'
package.path = table.concat({ lua_files(tree), package.path, lua_files(home_tree) }, ';')
package.cpath = table.concat({ c_files(tree), package.cpath, c_files(home_tree) }, ';')

local function family_of(name)
  return name:match('^[^./]*')
end

-- The originals of these can work here, so one that was built into our tree wins over ours.
local REPLACEABLE =
  { argcheck = true, audio = true, display = true, env = true, npy4th = true, stn = true }

-- Of these, an installed original never wins.
local OPTIONAL = { bit32 = true, hdf5 = true, itorch = true, loadcaffe = true, matio = true }

local function is_built(family)
  return package.searchpath(family, lua_files(tree))
    -- Where cutorch loads, the original stn insists on its CUDA part.
    and not (family == 'stn' and pcall(require, 'cutorch'))
end

-- A program is also free to give any of those names to a file of its own.
local function is_replaced(family)
  local found = (REPLACEABLE[family] or OPTIONAL[family])
    and package.searchpath(family, package.path)
  return found and not found:find('/share/lua/', 1, true)
    or REPLACEABLE[family] and is_built(family)
end

local search_bundled = package.loaders[2]
package.loaders[2] = function(name)
  if not is_replaced(family_of(name)) then
    return search_bundled(name)
  end
end

local function lack(reasons, name)
  local family = family_of(name)
  local reason = reasons[family]
  return reason
    and ("luatorch lacks the package '%s': %s"):format(family == 'pl' and name or family, reason)
end

-- Lua's two searchers of C modules are the last.
table.insert(package.loaders, #package.loaders - 1, native.check_module)

-- This comes after package.preload and our own packages. The reason for a missing package joins the
-- list of files that were tried, whose first line scripts match on.
table.insert(package.loaders, 3, function(name)
  local refusal, reason = lack(absent.REFUSED, name), lack(absent.MISSING, name)
  if refusal then
    error(refusal, 0)
  end
  return reason and '\n\t' .. reason
end)
