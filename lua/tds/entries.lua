-- The native map beneath a container (native/tds/entries.cpp), which a storage stands for.
local ffi = require('ffi')
local handles = require('luatorch.ffi.handles')
local native = require('luatorch.ffi.native')
local read_double = require('luatorch.ffi.floats').read_double
local sharing = require('torch.sharing')

local make, release = native.bind('entries_make'), native.bind('release_object')
local get, set = native.bind('entries_get', 'tds'), native.bind('entries_set', 'tds')

local NIL, BOOLEAN, NUMBER, STRING, OBJECT = 0, 1, 2, 3, 4
local KINDS = { ['nil'] = NIL, boolean = BOOLEAN, number = NUMBER, string = STRING }
local cells = require('luatorch.ffi.finalisers').preserved(
  ffi.new(
    'struct { int kind; double number[1]; const char *text; int64_t length; void *object; }[2]'
  )
)

local entries = { count = native.bind('entries_count', 'tds') }

local function write(cell, value)
  local kind = KINDS[type(value)] or OBJECT
  local text = kind == STRING and value or kind == OBJECT and torch.typename(value) or ''
  cell.kind, cell.text, cell.length = kind, text, #text
  cell.number[0] = kind == NUMBER and value or value == true and 1 or 0
  cell.object = kind == OBJECT and handles.remember(sharing.native_of(value)) or nil
end

local function read(cell)
  local kind = cell.kind
  if kind == NIL then
    return nil
  elseif kind == NUMBER then
    return read_double(cell.number, 0)
  elseif kind == BOOLEAN then
    return cell.number[0] == 1
  end
  local text, object = ffi.string(cell.text, cell.length), cell.object
  if kind == STRING then
    return text
  end
  local value = sharing.adopt(handles.address_of(object), text)
  release(object)
  return value
end

local function look_up(map, key, next_key)
  write(cells[0], key)
  get(map, cells, next_key)
  return read(cells[1]), key -- the cell does not keep it from the collector
end

function entries.new()
  local map = torch.CharStorage()
  make(map)
  return map
end

function entries.get(map, key)
  return (look_up(map, key, false))
end

function entries.set(map, key, value)
  write(cells[0], key)
  write(cells[1], value)
  set(map, cells)
  return key, value -- the cells do not keep them from the collector
end

-- Like `next`, in the order of the keys. Entries may be added or removed meanwhile.
function entries.next(map, key)
  key = look_up(map, key, true)
  if key ~= nil then
    return key, entries.get(map, key)
  end
end

return entries
