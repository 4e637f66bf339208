-- Loads the files of a package by name.
local paths = require('paths')

-- The folder of a Lua package, or nil.
function torch.packageLuaPath(name)
  local bundled = require('luatorch.setup').folder .. '/' .. (name or 'torch')
  if paths.filep(bundled .. '/init.lua') then
    return bundled
  end
  local file = package.searchpath(name, package.path)
  return file and paths.dirname(file)
end

-- Runs a file of the package `name`.
function torch.include(name, file)
  local folder = torch.packageLuaPath(name)
  if not folder then
    error(("include: the package '%s' is not on package.path"):format(name), 2)
  end
  dofile(folder .. '/' .. file)
end

-- Runs a file whose name is relative to the calling file.
function _G.include(file)
  paths.dofile(file, 3)
end
