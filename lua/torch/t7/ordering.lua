-- An order for a table's keys that are objects, so that a file has the same bytes in every run.
-- `pairs` gives such keys by their addresses.
local class = require('luatorch.class')
local handles = require('luatorch.ffi.handles')

local ordering = {}

local PLAIN = { boolean = true, number = true, string = true }
-- An object is told from others by so many of its fields, so many levels down.
local FIELDS, LEVELS = 16, 2

-- Two userdata can stand for one native object.
function ordering.identity_of(value)
  return select(2, handles.identify(value)) or value
end

-- Text that depends on the value's contents, or on its index if it is in the file already.
local function sketch(value, levels, indices, known)
  local index = not PLAIN[type(value)] and indices[ordering.identity_of(value)]
  if index or PLAIN[type(value)] then
    return index and ('#%10d'):format(index) or tostring(value):sub(1, 100)
  elseif type(value) ~= 'table' or levels == 0 then
    return class.type(value)
  elseif not known[levels][value] then
    local parts = {}
    for key, field in next, value do
      if #parts < FIELDS and PLAIN[type(key)] then
        parts[#parts + 1] = sketch(key) .. '=' .. sketch(field, levels - 1, indices, known)
      end
    end
    known[levels][value] = '{' .. table.concat(parts, ' ') .. '}'
  end
  return known[levels][value]
end

local function before(a, b)
  return a.sketch < b.sketch or a.sketch == b.sketch and a.position < b.position
end

-- Sorts a list of { key, value }. `indices` are those of the objects that have been written.
function ordering.sort(entries, indices)
  local known = { {}, {} }
  for position, entry in ipairs(entries[2] and entries or {}) do
    entry.position = position
    entry.sketch = sketch(entry.key, LEVELS, indices, known)
      .. sketch(entry.value, LEVELS, indices, known)
  end
  table.sort(entries, before)
  return entries
end

return ordering
