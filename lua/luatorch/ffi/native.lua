-- Calls kernels through the FFI. Their signatures come from the library (native/core/kernel.h).
local ffi = require('ffi')
local read_double = require('luatorch.ffi.floats').read_double
local raise = require('luatorch.errors').raise

local native = {}

ffi.cdef([[
typedef struct { const char *name, *signature; int level; void *entry; uint64_t written; } lt_kernel_record;
const lt_kernel_record *lt_find_kernel(const char *name);
const char *lt_kernel_names(void);
const char *lt_last_error(void);
]])
local library = ffi.load(require('luatorch.setup').library)

local FAILED, INTERRUPTED = 1, 3
local C_TYPES = {
  Z = 'const int64_t *',
  L = 'const int64_t *',
  d = 'double',
  l = 'int64_t',
  i = 'int',
  b = 'bool',
  s = 'const char *',
}

-- Where kernels write what they return, by the code of its type.
native.results = {
  d = ffi.new('double[1]'),
  l = ffi.new('int64_t[1]'),
  i = ffi.new('int[1]'),
  b = ffi.new('bool[1]'),
  s = ffi.new('const char *[1]'),
  p = ffi.new('void *[1]'),
}
for _, result in pairs(native.results) do
  require('luatorch.ffi.finalisers').preserved(result)
end

local pointer_types = {}

-- A kernel's entry point, its parameter codes and its result code. The caller must pass each
-- status other than 0 to `attend`.
function native.kernel(name)
  local record = library.lt_find_kernel(name)
  if record == nil then
    raise('there is no kernel named %s', name)
  end
  local signature = ffi.string(record.signature)
  if not pointer_types[signature] then
    local parameters = {}
    for code in signature:gsub('>.', 'p'):gmatch('.') do
      parameters[#parameters + 1] = C_TYPES[code] or 'void *'
    end
    pointer_types[signature] = ffi.typeof('int (*)(' .. table.concat(parameters, ', ') .. ')')
  end
  return ffi.cast(pointer_types[signature], record.entry), signature:match('^(%a*)>?(%a?)$')
end

function native.exists(name)
  return library.lt_find_kernel(name) ~= nil
end

-- The positions, from 1, of the tensors and storages that a kernel may write.
function native.written(name)
  local bits, positions = library.lt_find_kernel(name).written, {}
  for position = 1, 64 do
    positions[#positions + 1], bits = bits % 2 == 1 and position or nil, bits / 2
  end
  return positions
end

-- The names of the kernels that start with `prefix`, without it.
function native.names(prefix)
  local names = {}
  for name in ffi.string(library.lt_kernel_names()):gmatch('%S+') do
    if name:sub(1, #prefix) == prefix then
      names[#names + 1] = name:sub(#prefix + 1)
    end
  end
  return names
end

local memory_collecting = native.kernel('memory_collecting')
local memory_collected = native.kernel('memory_collected')
local collecting = false

local function collect()
  if collecting then
    return
  end
  collecting = true
  memory_collecting()
  local ok, problem = pcall(collectgarbage)
  collecting = false
  memory_collected(collectgarbage('count') * 1024)
  if not ok then
    error(problem, 0)
  end
end

local retrying = false

local function end_retry(ok, ...)
  retrying = false
  if not ok then
    error((...), 0)
  end
  return ...
end

-- Makes a call for the second and last time. The back end cannot collect garbage itself, since it
-- runs inside an FFI call.
function native.retry(call, ...)
  retrying = true
  return end_retry(pcall(call, ...))
end

-- Acts on a kernel's status: heeds Ctrl-C, collects garbage, or raises the kernel's error under the
-- name `label`. Returns true if a GPU's memory ran out, and the call is worth a `retry`.
function native.attend(status, label)
  if status == INTERRUPTED then
    if native.on_interrupt then
      native.on_interrupt()
    end
    return
  elseif status ~= FAILED then
    return collect()
  end
  local message = ffi.string(library.lt_last_error())
  if message:find('not enough memory', 1, true) then
    collect()
    if not retrying and message:find('not enough memory on GPU', 1, true) then
      return true
    end
  end
  raise('%s: %s', label, message)
end

local READERS = { d = 'double(result, 0)', l = 'tonumber(result[0])', s = 'string(result[0])' }

-- A kernel as a Lua function, which returns its value and raises its errors under `label`.
function native.bind(name, label)
  local kernel, codes, result = native.kernel(name)
  local parameters = {}
  for i = 1, #codes do
    parameters[i] = 'a' .. i
  end
  local declared = table.concat(parameters, ', ')
  parameters[#parameters + 1] = result ~= '' and 'result' or nil
  local source = ([[
    local kernel, result, attend, retry, label, tonumber, string, double = ...
    local function call(%s)
      local status = kernel(%s)
      local value = %s
      if status ~= 0 and attend(status, label) then return retry(%s) end
      return %s
    end
    return call]]):format(
    declared,
    table.concat(parameters, ', '),
    result == '' and 'nil' or READERS[result] or 'result[0]',
    #codes > 0 and 'call, ' .. declared or 'call',
    result == '' and '' or 'value'
  )
  local make = assert(loadstring(source, '=[torch kernel ' .. name .. ']'))
  return make(
    kernel,
    native.results[result],
    native.attend,
    native.retry,
    label or name,
    tonumber,
    ffi.string,
    read_double
  )
end

return native
