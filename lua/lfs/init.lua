-- LuaFileSystem. A call that fails returns nil, the reason and the error number.
local ffi = require('ffi')
local filesystem = require('luatorch.bridge.filesystem')

local checked = filesystem.checked

local lfs = { _VERSION = 'LuaFileSystem 1.8.0' }
_G.lfs = lfs

local function attributes_function(name, follows_links)
  lfs[name] = function(path, wanted)
    local values, reason, code = filesystem.attributes(checked(path, name), follows_links)
    if not values then
      return nil, ("cannot obtain information from file '%s': %s"):format(path, reason), code
    end
    values.target = values.mode == 'link' and filesystem.readlink(path) or nil
    if type(wanted) == 'table' then
      for key, value in pairs(values) do
        wanted[key] = value
      end
      return wanted
    elseif wanted and not values[wanted] and wanted ~= 'target' then
      error(("invalid attribute name '%s'"):format(wanted), 2)
    end
    return not wanted and values or values[wanted]
  end
end

attributes_function('attributes', true)
attributes_function('symlinkattributes', false)

for _, name in ipairs({ 'mkdir', 'rmdir' }) do
  lfs[name] = function(path)
    return filesystem[name](checked(path, name))
  end
end

function lfs.chdir(path)
  local ok, reason = filesystem.chdir(checked(path, 'chdir'))
  if not ok then
    return nil, ("Unable to change working directory to '%s'\n%s\n"):format(path, reason)
  end
  return true
end

function lfs.currentdir()
  return filesystem.getcwdb()
end

-- Returns an iterator over the names in a folder, and an object with the methods `next` and `close`.
function lfs.dir(path)
  local names, reason = filesystem.list(checked(path, 'dir'))
  if not names then
    error(('cannot open %s: %s'):format(path, reason), 2)
  end
  local folder, position = {}, 0
  function folder.next()
    position = position + 1
    return (names or error('closed directory', 2))[position]
  end
  function folder.close()
    names = nil
  end
  return folder.next, folder
end

function lfs.link(target, path, symbolic)
  return filesystem[symbolic and 'symlink' or 'link'](
    checked(target, 'link'),
    checked(path, 'link', 2)
  )
end

function lfs.touch(path, accessed, modified)
  return filesystem.touch(checked(path, 'touch'), accessed, modified)
end

-- Linux has no text mode.
function lfs.setmode()
  return true, 'binary'
end

ffi.cdef([[
typedef struct { short type, whence; int64_t start, length; int process; } lt_file_lock;
int lt_fcntl(int descriptor, int command, ...) asm("fcntl");
int lt_fileno(void *file) asm("fileno");
const char *lt_strerror(int code) asm("strerror");
]])

local F_SETLK, LOCK_TYPES = 6, { r = 0, w = 1, u = 2 }

-- Locks `length` bytes of an open file, or all of it, for reading ('r') or writing ('w'). Never waits.
function lfs.lock(file, mode, start, length)
  local kind = LOCK_TYPES[checked(mode, 'lock', 2):sub(1, 1)] or error('lock: invalid mode', 2)
  if io.type(file) ~= 'file' then
    error('lock: expected an open file, got ' .. (io.type(file) or type(file)), 2)
  end
  local lock = ffi.new('lt_file_lock', kind, 0, start or 0, length or 0)
  if ffi.C.lt_fcntl(ffi.C.lt_fileno(file), F_SETLK, lock) == -1 then
    return nil, ffi.string(ffi.C.lt_strerror(ffi.errno()))
  end
  return true
end

function lfs.unlock(file, start, length)
  return lfs.lock(file, 'u', start, length)
end

-- Takes a folder's lock, which lasts until its method `free` is called or it is collected.
function lfs.lock_dir(path)
  local link = require('paths').concat(checked(path, 'lock_dir'), 'lockfile.lfs')
  local is_held, reason = filesystem.symlink('lock', link)
  if not is_held then
    return nil, reason
  end
  local function free()
    is_held = is_held and os.remove(link) and false
  end
  local lock = newproxy(true)
  getmetatable(lock).__index, getmetatable(lock).__gc = { free = free }, free
  return lock
end

return lfs
