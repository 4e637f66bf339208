-- A cell that is cloned through time has thousands of small objects in each clone, which leave the
-- cache between its passes. A pass then waits for them one after another. So a graph lists where they
-- lie, and asks for them all as a pass starts. An address that is stale or wrong costs only time.
local ffi = require('ffi')
local handles = require('luatorch.ffi.handles')
local pairs = require('luatorch.compat52.order').raw_pairs
local prefetch = require('luatorch.ffi.native').bind('prefetch')

local footprint = {}

local LINE, MOST_LINES, MOST_BYTES, MOST_ITEMS = 64, 4096, 512, 8

-- LuaJIT's own records: the start of a table, and the bytes of a slot and before a userdata's value.
local TABLE =
  ffi.typeof('struct { uint64_t gc[2], array, links[2], hash; uint32_t items, mask; } *')
local ITEM_BYTES, KEY_BYTES, USERDATA_BYTES = 8, 24, 48
local TENSOR_BYTES, STORAGE_BYTES = 128, 48

local function add(lines, address, bytes)
  for line = address - address % LINE, address + math.min(bytes, MOST_BYTES) - 1, LINE do
    lines[line] = true
  end
end

-- A tensor, or a table and perhaps the items of its list.
local function add_object(lines, value, with_items)
  if type(value) == 'userdata' and torch.isTensor(value) then
    local header = handles.tensor_header(value)
    add(lines, handles.address_of(ffi.cast('void *', value)) - USERDATA_BYTES, LINE)
    add(lines, handles.address_of(header), TENSOR_BYTES)
    add(lines, handles.address_of(header.storage), STORAGE_BYTES)
  elseif type(value) == 'table' then
    local address = tonumber(('%p'):format(value))
    local record = ffi.cast(TABLE, address)
    add(lines, address, LINE)
    add(lines, tonumber(record.array), ITEM_BYTES * record.items)
    add(lines, tonumber(record.hash), KEY_BYTES * (record.mask + 1))
    for i = 1, with_items and MOST_ITEMS or 0 do
      add_object(lines, rawget(value, i))
    end
  end
end

local function survey(nodes)
  local lines, list, count = {}, {}, 0
  for _, data in ipairs(nodes) do
    add_object(lines, data)
    add_object(lines, data.input, true)
    add_object(lines, data.gradOutput, true)
    add_object(lines, data.gradOutputBuffer)
    add_object(lines, data.module)
    for _, field in pairs(type(data.module) == 'table' and data.module or {}) do
      add_object(lines, field, true)
    end
  end
  for line in pairs(lines) do
    count = count + 1
    list[count] = line
  end
  if count > MOST_LINES then
    return nil, 0 -- the first would leave the cache again before their turn
  end
  table.sort(list)
  return ffi.new('uint64_t[?]', count, list), count
end

function footprint.new()
  return { passes = 0, next_survey = 4, count = 0 }
end

-- `nodes` lists the `data` of the graph's nodes. They have all their tensors after a few passes, and
-- are surveyed again ever more rarely.
function footprint.fetch(known, nodes)
  known.passes = known.passes + 1
  if known.passes == known.next_survey then
    known.next_survey = 64 * known.passes
    known.list, known.count = survey(nodes)
  end
  if known.count > 0 then
    prefetch(known.list, known.count)
  end
end

return footprint
