-- What `th` adds to `require`: a name may be that of a file or folder, and the file may hold data.
-- A name that starts with a dot is beside the caller. Any other is tried as one when no package has
-- it. As in Torch7, such a file runs each time.
local paths = require('paths')

local SUFFIXES = { '.lua', '', '.th', '.net', '.json', '.so', '/init.lua' }

local READERS = {}

function READERS.th(path)
  return torch.load(path)
end

function READERS.net(path)
  require('nn')
  return torch.load(path)
end

function READERS.json(path)
  local file = assert(io.open(path, 'rb'))
  local text = file:read('*a')
  file:close()
  return require('cjson').decode(text)
end

function READERS.so(path)
  return assert(package.loadlib(path, 'luaopen_' .. paths.basename(path, '.so')))()
end

local function file_for(stem)
  for _, suffix in ipairs(SUFFIXES) do
    if paths.filep(stem .. suffix) then
      return stem .. suffix
    end
  end
end

local function read(path)
  return (READERS[path:match('%.(%a+)$')] or _G.dofile)(path)
end

local caller -- the source of the function that last asked for a package
local was_file = {}

local function beside_caller(name)
  local file = caller and caller:match('^@(.*)')
  return paths.concat(file and paths.dirname(file) or '.', name)
end

-- Torch7 looks only in the working folder.
package.loaders[#package.loaders + 1] = function(name)
  local path = file_for(paths.concat(name)) or file_for(beside_caller(name))
  return path
    and function()
      local result = read(path)
      was_file[name] = true
      return result
    end
end

local require_by_name = require

function _G.require(name)
  local loaded = package.loaded[name]
  if type(loaded) == 'table' then -- functions require inside loops, which must still compile
    return loaded
  end
  local frame = debug.getinfo(2, 'S')
  caller = frame and frame.source
  local path = type(name) == 'string' and name:sub(1, 1) == '.' and file_for(beside_caller(name))
  if path then
    return read(path)
  end
  local result = require_by_name(name)
  if was_file[name] then
    was_file[name], package.loaded[name] = nil, nil
  end
  return result
end
