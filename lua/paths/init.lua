-- The paths package: file names, folders, and files beside the running script.
local filesystem = require('luatorch.bridge.filesystem')

local checked = filesystem.checked

local paths = { home = os.getenv('HOME') or '.', cwd = filesystem.current }
_G.paths = paths

-- The last part of a path, without the extension `suffix` if it has that one.
function paths.basename(path, suffix)
  local name = checked(path, 'basename'):reverse():match('^/*([^/]*)'):reverse()
  local ending = suffix and '.' .. checked(suffix, 'basename', 2):gsub('^%.', '')
  if ending and ending ~= '.' and name:sub(-#ending) == ending then
    return name:sub(1, -#ending - 1)
  end
  return name
end

function paths.dirname(path)
  path = checked(path, 'dirname')
  local folder = path:match('^(.*)/[^/]')
  if folder then
    return folder == '' and '/' or folder
  end
  return path:sub(1, 1) == '/' and path or '.'
end

-- What follows the last dot, or nil.
function paths.extname(path)
  return checked(path, 'extname'):match('^.*%.(.*)$')
end

-- The absolute path reached by following each argument in turn from the current folder.
function paths.concat(...)
  local path = ''
  for i = 1, select('#', ...) do
    local part = checked(select(i, ...), 'concat', i)
    path = part:sub(1, 1) == '/' and part or (i == 1 and paths.cwd() or path) .. '/' .. part
  end
  local parts = {}
  for part in (path == '' and paths.cwd() or path):gmatch('[^/]+') do
    if part == '..' then
      parts[#parts] = nil
    elseif part ~= '.' then
      parts[#parts + 1] = part
    end
  end
  return '/' .. table.concat(parts, '/')
end

function paths.dirp(path)
  return filesystem.kind(checked(path, 'dirp')) == 'directory'
end

function paths.filep(path)
  local kind = filesystem.kind(checked(path, 'filep'))
  return kind ~= nil and kind ~= 'directory'
end

-- The names in a folder, with '.' and '..', or nil if there is no such folder.
function paths.dir(folder)
  return (filesystem.list(checked(folder, 'dir')))
end

-- Iterates over the names in a folder that match a pattern, or that a function accepts.
function paths.files(folder, filter)
  local names, position = paths.dir(folder) or {}, 0
  local function accepts(name)
    if type(filter) == 'string' then
      return name:find(filter)
    end
    return not filter or filter(name)
  end
  return function()
    repeat
      position = position + 1
    until not names[position] or accepts(names[position])
    return names[position]
  end
end

function paths.iterdirs(folder)
  return paths.files(folder, function(name)
    return name ~= '.' and name ~= '..' and paths.dirp(folder .. '/' .. name)
  end)
end

function paths.iterfiles(folder)
  return paths.files(folder, function(name)
    return paths.filep(folder .. '/' .. name)
  end)
end

local function outcome(path, ok, reason, code)
  if ok then
    return true
  end
  return nil, path .. ': ' .. reason, code
end

-- Makes a folder and any parents that it lacks. Returns true, or nil, a message and a code.
function paths.mkdir(path)
  path = checked(path, 'mkdir')
  for parent_end in path:gsub('/+$', ''):gmatch('[^/]()/') do
    filesystem.mkdir(path:sub(1, parent_end - 1))
  end
  return outcome(path, filesystem.mkdir(path))
end

function paths.rmdir(path)
  return outcome(path, filesystem.rmdir(checked(path, 'rmdir')))
end

-- Removes a file or a whole folder. `confirmation` must be 'yes'.
function paths.rmall(path, confirmation)
  if confirmation ~= 'yes' then
    return nil, "missing second argument ('yes')"
  elseif not filesystem.kind(checked(path, 'rmall'), false) then
    return nil, 'not a file or directory', path
  end
  return outcome(path, filesystem.remove_tree(tostring(path)))
end

-- An unused name. A file made under it is removed when the program ends.
function paths.tmpname()
  return (assert(filesystem.temporary_name()))
end

function paths.uname()
  return filesystem.uname()
end

function paths.is_mac()
  return nil
end

paths.is_win = paths.is_mac

-- The full path of the first of these programs that PATH holds, or nil.
function paths.findprogram(...)
  for _, name in ipairs({ ... }) do
    for folder in (os.getenv('PATH') or ''):gmatch('[^:]+') do
      if filesystem.is_program(paths.concat(folder, name)) then
        return paths.concat(folder, name)
      end
    end
  end
  return nil
end

-- The full path of the calling file, or of the file `name` beside it. `level` picks the caller.
function paths.thisfile(name, level)
  local frame = debug.getinfo(level or 2, 'S')
  local file = frame and frame.source:match('^@(.*)')
  if name == nil then
    return file and paths.concat(file)
  end
  return paths.concat(file and paths.dirname(file) or '.', name)
end

-- Runs a file whose name is relative to the calling file.
function paths.dofile(name, level)
  return dofile(paths.thisfile(checked(name, 'dofile'), (level or 2) + 1))
end

function paths.require(name)
  return require(name)
end

return paths
