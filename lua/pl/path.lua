-- File names, in the manner of Python's os.path.
local filesystem = require('luatorch.bridge.filesystem')
local lfs = require('lfs')
local assert_string = require('pl.utils').assert_string

local path = {
  attrib = lfs.attributes,
  currentdir = lfs.currentdir,
  dir = lfs.dir,
  dirsep = ':',
  is_windows = false,
  link_attrib = lfs.symlinkattributes,
  sep = '/',
  tmpname = os.tmpname,
}

for _, name in ipairs({ 'chdir', 'mkdir', 'rmdir' }) do
  path[name] = function(folder)
    local ok, reason, code = filesystem[name](assert_string(1, folder))
    if not ok then
      return nil, ("%s failed for '%s': %s (code %d)"):format(name, folder, reason, code), code
    end
    return true
  end
end

for name, kind in pairs({ isdir = 'directory', isfile = 'file', islink = 'link' }) do
  path[name] = function(file)
    return filesystem.kind(assert_string(1, file), kind ~= 'link') == kind
  end
end

for name, attribute in pairs({
  getatime = 'access',
  getctime = 'change',
  getmtime = 'modification',
  getsize = 'size',
}) do
  path[name] = function(file)
    return lfs.attributes(assert_string(1, file), attribute)
  end
end

-- The name itself, or false.
function path.exists(name)
  return filesystem.kind(assert_string(1, name)) ~= nil and name
end

function path.isabs(name)
  return assert_string(1, name):sub(1, 1) == '/'
end

-- What comes before the last slash, and what comes after it.
function path.splitpath(name)
  local folder, base = assert_string(1, name):match('^(.*)/(.*)$')
  return folder or '', base or name
end

function path.dirname(name)
  return (path.splitpath(name))
end

function path.basename(name)
  return (select(2, path.splitpath(name)))
end

-- The name without its extension, and the extension with its dot.
function path.splitext(name)
  local extension = path.basename(name):match('^.*(%..*)$') or ''
  return name:sub(1, #name - #extension), extension
end

function path.extension(name)
  return (select(2, path.splitext(name)))
end

-- An absolute part replaces all before it.
function path.join(name, part, ...)
  assert_string(1, name)
  if path.isabs(assert_string(2, part)) then
    name = part
  else
    name = name .. (name:find('[^/]$') and '/' or '') .. part
  end
  return select('#', ...) > 0 and path.join(name, ...) or name
end

function path.normcase(name)
  return assert_string(1, name)
end

local function parts_of(name)
  local parts = {}
  for part in name:gmatch('[^/]+') do
    if part == '..' and parts[1] and parts[#parts] ~= '..' then
      parts[#parts] = nil
    elseif part ~= '.' then
      parts[#parts + 1] = part
    end
  end
  return parts
end

function path.normpath(name)
  local root = assert_string(1, name):match('^/*')
  name = (#root > 2 and '/' or root) .. table.concat(parts_of(name), '/')
  return name == '' and '.' or name
end

function path.abspath(name, base)
  return path.normpath(path.join(base or filesystem.current(), name))
end

-- The way to `name` from the folder `start`, by default the current one.
function path.relpath(name, start)
  local to, from = parts_of(path.abspath(name, start)), parts_of(path.abspath(start or '.'))
  local shared = 0
  while from[shared + 1] and from[shared + 1] == to[shared + 1] do
    shared = shared + 1
  end
  return (('../'):rep(#from - shared) .. table.concat(to, '/', shared + 1)):match('^(.-)/?$')
end

function path.common_prefix(a, b)
  local length = 0
  while length < #a and a:byte(length + 1) == b:byte(length + 1) do
    length = length + 1
  end
  local is_whole = (a .. '/'):byte(length + 1) == 47 and (b .. '/'):byte(length + 1) == 47
  return is_whole and a:sub(1, length) or path.dirname(a:sub(1, length))
end

function path.expanduser(name)
  return assert_string(1, name):sub(1, 1) == '~' and require('paths').home .. name:sub(2) or name
end

-- A module's file, and whether it is written in Lua.
function path.package_path(module)
  local source = package.searchpath(module, package.path)
  local file = source or package.searchpath(module, package.cpath)
  if not file then
    return nil, 'cannot find module on path'
  end
  return file, source ~= nil
end

return path
