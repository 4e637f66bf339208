-- Reads the .t7 format. A file is not trusted: it names classes and holds bytecode, but it is only
-- ever a class's own code that runs.
local class = require('luatorch.class')
local foreign = require('torch.t7.foreign')
local format = require('torch.t7.format')
local functions = require('torch.t7.functions')
local placeholders = require('torch.t7.placeholders')
local streams = require('torch.file.stream')
local upgrades = require('torch.t7.upgrades')
local raise = require('luatorch.errors').raise

local type, rawset, metatables = type, rawset, class.metatables
local read_number, read_counted = streams.read_number, streams.read_counted
local INT, DOUBLE = streams.INT, streams.DOUBLE
local NIL, NUMBER, STRING, BOOLEAN = format.NIL, format.NUMBER, format.STRING, format.BOOLEAN

local reader = {}

local LONGEST_CLASS_NAME = 1000
-- Torch7 gives each object a table of fields of its own. A file that shares a large one between
-- many objects would need memory in proportion to the square of its size.
local MOST_SHARED_FIELDS = 1000000

local read

local function remember(walk, index, value)
  walk.count = walk.count + 1
  if index and walk.state.referenced then
    walk.objects[index] = value
  end
  return value
end

local function read_table(walk, index)
  local entries, count = remember(walk, index, {}), read_number(walk.stream, INT)
  if count < 0 then
    raise('a table cannot have %d entries', count)
  end
  for _ = 1, count do
    local key = read(walk)
    if key == nil or type(key) == 'number' and key ~= key then
      raise('a table cannot have the key %s', tostring(key))
    end
    entries[key] = read(walk)
  end
  return entries
end

local function read_function(walk, index, tag)
  local callable = functions.create(tag, read_counted(walk.stream), walk.state.name ~= nil)
  remember(walk, index, callable)
  functions.complete(callable, tag, read(walk), walk.cells)
  return callable
end

-- The oldest files have no version before the name.
local function read_class(stream)
  local name, version = read_counted(stream), 0
  if name:sub(1, 2) == 'V ' then
    name, version = read_counted(stream), tonumber(name:sub(3)) or 0
  end
  if #name == 0 or #name > LONGEST_CLASS_NAME or name:find('[%z\1-\31\127]') then
    raise('an object has a damaged class name')
  end
  return name, version
end

-- Returns the next value, and whether it is a table that was read before.
local function read_contents(walk)
  local before = walk.count
  local value = read(walk)
  return value, type(value) == 'table' and walk.count == before
end

-- The next value, whose entries are about to be copied.
local function read_to_copy(walk)
  local fields, shared = read_contents(walk)
  if shared then
    for _ in next, fields do
      walk.shared_fields = walk.shared_fields + 1
    end
    if walk.shared_fields > MOST_SHARED_FIELDS then
      raise('objects share their tables of fields: the limit is %d fields', MOST_SHARED_FIELDS)
    end
  end
  return fields
end

local NN_FOLDER = '@' .. require('luatorch.setup').folder .. '/nn/'

-- function -> whether it is the `read` of one of our layers, all of which copy a table of fields.
local copies_fields = setmetatable({}, {
  __mode = 'k',
  __index = function(known, method)
    local source = type(method) == 'function' and debug.getinfo(method, 'S').source or ''
    known[method] = source:sub(1, #NN_FOLDER) == NN_FOLDER
    return known[method]
  end,
})

local function read_fields(walk, object, name)
  local fields = read_to_copy(walk)
  if type(object) ~= 'table' then
    raise('<%s> is a non-serializable Torch object', name)
  elseif type(fields) ~= 'table' then
    raise('the fields of a %s are a %s, not a table', name, class.type(fields))
  end
  for key, value in next, fields do
    rawset(object, key, value)
  end
end

local function note_missing(walk, name)
  if not walk.missing[name] then
    walk.missing[name], walk.missing[#walk.missing + 1] = true, name
  end
end

local function read_missing(walk, index, name, version)
  note_missing(walk, name)
  local object = remember(walk, index, placeholders.new(name, version))
  placeholders.fill(object, read_contents(walk))
  upgrades.rename_types(object)
  return object
end

local function read_instance(walk, index)
  local stored_name, version = read_class(walk.stream)
  local name = foreign.class_for(stored_name, walk.state.name ~= nil, version)
  if not name then
    local substitute = foreign.readers[stored_name]
    if substitute then
      local object = remember(walk, index, {})
      return remember(walk, index, substitute(object, walk.file))
    end
    return read_missing(walk, index, stored_name, version)
  end
  local metatable = metatables[name]
  local factory = rawget(metatable, '__factory')
  if not factory then
    raise('<%s> is a non-serializable Torch object', name)
  end
  local object = remember(walk, index, factory(walk.file))
  local own_read = metatable.__read or metatable.read
  -- A twin's `read` expects its own history of versions, which a GPU layer does not share.
  if own_read and (name == stored_name or type(object) ~= 'table') then
    walk.copying[walk.depth] = copies_fields[own_read]
    own_read(object, walk.file, version)
    walk.copying[walk.depth] = false
  else
    read_fields(walk, object, name)
  end
  -- A factory may give an object of another class, which is not the stored one's twin.
  if type(object) ~= 'table' or class.typename(object) ~= name then
    return object
  end
  upgrades.apply(object, stored_name)
  if walk.state.name and foreign.has_cuda_type(object) then
    walk.has_cuda_layers = true
  end
  return object
end

local BODIES = {
  [format.TABLE] = read_table,
  [format.OBJECT] = read_instance,
  [format.FUNCTION] = read_function,
  [format.UNSHARED_FUNCTION] = read_function,
}

function read(walk)
  local stream = walk.stream
  local tag = read_number(stream, INT)
  if tag == STRING then
    return read_counted(stream)
  elseif tag == NUMBER then
    return read_number(stream, DOUBLE)
  elseif tag == BOOLEAN then
    return read_number(stream, INT) == 1
  elseif tag == NIL then
    return nil
  elseif tag == format.UNINDEXED_FUNCTION then
    return format.descend(walk, read_function, nil, tag)
  end
  local body = BODIES[tag] or raise('unknown object: no value has the tag %d', tag)
  local index = read_number(stream, INT)
  return walk.state.referenced and walk.objects[index] or format.descend(walk, body, index, tag)
end

local function walk_of(file)
  local state = streams.state_of(file)
  state.reader = state.reader
    or {
      state = state,
      stream = state.stream,
      depth = 0,
      count = 0, -- grows with each table, object or function
      shared_fields = 0,
      copying = {}, -- depth -> whether the `read` that runs there copies fields
      objects = {}, -- by index
      cells = {}, -- shared upvalues, by number
      missing = {}, -- the names of classes that are not defined, as a list and as a set
    }
  return state.reader
end

-- The first of the classes that the file's objects have lacked so far.
function reader.missing_classes(file)
  return { unpack(walk_of(file).missing, 1, math.min(#walk_of(file).missing, 50)) }
end

function reader.describe_missing(file, names)
  local source = streams.state_of(file).name
  local text = '%s uses classes that are not defined: %s. Their objects are placeholders, '
    .. 'which can be inspected and saved but not run.'
  return text:format(source and '<' .. source .. '>' or 'the data', table.concat(names, ', '))
end

local warned = {}

-- Each class is named once, however often its objects are loaded or cloned.
local function warn_of_missing(file)
  local names = {}
  for _, name in ipairs(reader.missing_classes(file)) do
    if not warned[name] then
      warned[name], names[#names + 1] = true, name
    end
  end
  if names[1] then
    io.stderr:write('warning: ', reader.describe_missing(file, names), '\n')
  end
end

-- File:readObject.
function reader.read_object(file)
  local walk = walk_of(file)
  local outermost = not walk.file
  local value = format.enter(walk, file, walk.copying[walk.depth] and read_to_copy or read)
  if outermost and walk.has_cuda_layers then
    walk.has_cuda_layers = false
    torch.CudaTensor.__restore(walk.objects)
  end
  if outermost and walk.missing[1] and not walk.state.silent then
    warn_of_missing(file)
  end
  return value
end

return reader
