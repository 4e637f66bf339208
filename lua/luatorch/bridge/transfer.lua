-- Converts values to and from messages; luatorch/_lua/transfer.py describes them.
local ffi = require('ffi')
local handles = require('luatorch.ffi.handles')
local memory_in_use = require('luatorch.ffi.native').bind('memory_in_use')
local retain = require('luatorch.ffi.native').kernel('retain_object')

local concat, select, type, unpack = table.concat, select, type, unpack

local transfer = {}

local MOST_ON_STACK = 200

-- Lua values that Python holds.
local lent, number_of_lent, last_number = {}, {}, 0

local function lend(value)
  if not number_of_lent[value] then
    last_number = last_number + 1
    lent[last_number], number_of_lent[value] = value, last_number
  end
  return number_of_lent[value]
end

local function take_back(numbers)
  for text in numbers:gmatch('%d+') do
    local number = tonumber(text)
    if lent[number] then
      number_of_lent[lent[number]], lent[number] = nil, nil
    end
  end
end

-- The functions and userdata that stand for Python objects.
local proxies = setmetatable({}, { __mode = 'v' })
local number_of_proxy = setmetatable({}, { __mode = 'k' })
local borrowed = {}

local function borrow(number, make, detail)
  local proxy = proxies[number]
  if not proxy then
    proxy = make(detail)
    proxies[number], number_of_proxy[proxy], borrowed[number] = proxy, number, true
  end
  return proxy
end

function transfer.is_python_object(value)
  return number_of_proxy[value] ~= nil
end

-- Empties with each collection, after which some proxies may be gone too.
local canary = setmetatable({}, { __mode = 'v' })

local function give_back()
  if canary[1] then
    return nil
  end
  canary[1] = {}
  local numbers = {}
  for number in next, borrowed do
    if not proxies[number] then
      numbers[#numbers + 1], borrowed[number] = ('%d'):format(number), nil
    end
  end
  return concat(numbers, ' ')
end

local NATIVE_KINDS = {}
for owner, tag in pairs(handles.TAGS) do
  NATIVE_KINDS[tag] = owner:sub(1, 1)
end

local HEADER_POINTERS = {}
for _, element in ipairs(handles.ELEMENTS) do
  HEADER_POINTERS[ffi.typeof('TH' .. element.name .. 'Tensor *')] = 'T'
  HEADER_POINTERS[ffi.typeof('TH' .. element.name .. 'Storage *')] = 'S'
end

local retained = require('luatorch.ffi.finalisers').preserved(ffi.new('void *[1]'))

-- Python takes over the new reference.
local function native_entry(kind, object)
  retained[0] = nil
  retain(object, retained)
  if retained[0] == nil then
    return '.', nil
  end
  return kind, handles.address_of(retained[0])
end

local function cdata_entry(value)
  local text = tostring(value)
  if text:find('^%-?%d+U?LL$') then
    return '#', text:match('^%-?%d+')
  elseif not text:find('^ctype<') then
    for pointer_type, kind in next, HEADER_POINTERS do
      if ffi.istype(pointer_type, value) then
        return native_entry(kind, value)
      end
    end
  end
  return 'o', lend(value)
end

local function entry_of(value)
  local kind = type(value)
  if kind == 'number' then
    return value == 0 and 1 / value < 0 and 'z' or '.', value
  elseif kind == 'string' or kind == 'boolean' or kind == 'nil' then
    return '.', value
  elseif kind == 'cdata' then
    return cdata_entry(value)
  elseif number_of_proxy[value] then
    return 'p', number_of_proxy[value]
  end
  local tag = handles.identify(value)
  if tag then
    return native_entry(NATIVE_KINDS[tag], handles.remember(value))
  end
  return 'o', lend(value)
end

-- The message for Python that carries these values.
function transfer.send(...)
  local count, kinds, values = select('#', ...), {}, { ... }
  for i = 1, count do
    kinds[i], values[i] = entry_of(values[i])
  end
  return give_back(), concat(kinds), unpack(values, 1, count)
end

local function new_instance(class_name)
  local instance = newproxy()
  debug.setmetatable(instance, require('luatorch.class').metatables[class_name])
  return instance
end

local READERS = {
  n = handles.adopt,
  o = function(number)
    return lent[number]
  end,
  f = function(number)
    return borrow(number, transfer.new_function)
  end,
  i = function(text)
    local number, class_name = text:match('^(%d+) (.*)$')
    local instance = borrow(tonumber(number), new_instance, class_name)
    memory_in_use() -- collects, if the tensors of such objects have piled up
    return instance
  end,
  t = function(number, tables)
    tables[number] = tables[number] or {}
    return tables[number]
  end,
}

-- From `at` on, the message holds each table's count of values and then those values.
local function fill_tables(tables, kinds, values, at)
  for _, into in ipairs(tables) do
    local count = values[at]
    if kinds:sub(at, at) == '[' then
      for i = 1, count do
        into[i] = values[at + i]
      end
    else
      for i = at + 1, at + count, 2 do
        into[values[i]] = values[i + 1]
      end
    end
    at = at + count + 1
  end
end

-- The values of a message from Python.
function transfer.receive(returned, kinds, ...)
  if returned then
    take_back(returned)
  end
  local values, tables = #kinds > MOST_ON_STACK and ... or { ... }, {}
  for at, kind in kinds:gmatch('()(%a)') do
    values[at] = READERS[kind](values[at], tables)
  end
  local contents = kinds:find('[[{]') or #kinds + 1
  fill_tables(tables, kinds, values, contents)
  return unpack(values, 1, contents - 1)
end

return transfer
