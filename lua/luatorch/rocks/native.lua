-- Readies a state for C packages, and is Lua's half of luaT (native/th/luaT.cpp).
local class = require('luatorch.class')
local ffi = require('ffi')
local library = require('luatorch.setup').library

local native = {}

assert(package.loadlib(library, 'lt_lua_guard'))()
-- As under Torch7, `ffi.C` has TH's functions, and a module need not be linked to them.
native.library = ffi.load(library, true)
ffi.cdef([[
typedef struct THAllocator {
  void *(*malloc)(void *, ptrdiff_t);
  void *(*realloc)(void *, void *, ptrdiff_t);
  void (*free)(void *, void *);
} THAllocator;
]])

-- Such a library would read our headers in Torch7's layout, and crash.
local function refuse_if_built_for_torch7(path)
  local file = io.open(path, 'rb')
  if not file then
    return
  end
  local bytes = file:read(4 * 2 ^ 20) or '' -- the names of the libraries that it needs come early
  file:close()
  if bytes:find('\0libTH.so', 1, true) or bytes:find('\0libluaT.so', 1, true) then
    error(path .. ' was compiled for Torch7 itself: build it again with `luatorch rocks`', 0)
  end
end

local load_library, load_function = ffi.load, package.loadlib

function ffi.load(name, global)
  if name == 'TH' or name == 'libTH' or name == 'luaT' or name == 'libluaT' then
    name = library
  elseif type(name) == 'string' and name:find('/') and name ~= library then
    refuse_if_built_for_torch7(name)
  end
  return load_library(name, global)
end

function package.loadlib(path, name) -- luacheck: ignore 122
  if path ~= library then
    refuse_if_built_for_torch7(path)
  end
  return load_function(path, name)
end

-- Stands before Lua's own searchers of C modules, and finds nothing.
function native.check_module(name)
  local path = package.searchpath(name, package.cpath)
  if path then
    refuse_if_built_for_torch7(path)
  end
end

native.collect = require('luatorch.ffi.native').bind('memory_in_use')

-- C code adds a class's `__index__` without the class noticing.
function native.ready(metatable)
  if metatable.__index__ and rawequal(metatable.__index, metatable) then
    class.honour_index_handlers()
  end
  return metatable
end

-- The Cuda class whose elements are those of the named class, if it is defined.
function native.class_on_device(name)
  return class.metatables[name:gsub('^torch%.Float', 'torch.'):gsub('^torch%.', '%0Cuda')]
end

local registered = {}

-- Gives the Cuda classes the functions that C has registered on the host's. They then work under
-- `--cuda=cpu`, and on a GPU say why they cannot.
function native.share_with_cuda()
  for _, entry in ipairs(registered) do
    local on_device = native.class_on_device(class.metatype(entry.class) or '')
    if on_device and rawget(on_device, entry.field) == nil then
      rawset(on_device, entry.field, rawget(entry.class, entry.field))
    end
  end
end

-- The table of functions at a field of a class, which is made if need be.
function native.table_at(metatable, field)
  if rawget(metatable, field) == nil then
    rawset(metatable, field, {})
    registered[#registered + 1] = { class = metatable, field = field }
    native.share_with_cuda()
  end
  return rawget(metatable, field)
end

return native
