-- Writes Lua values and Torch objects in the .t7 format.
local class = require('luatorch.class')
local cudnn_form = require('torch.t7.cudnn_form')
local format = require('torch.t7.format')
local functions = require('torch.t7.functions')
local ordering = require('torch.t7.ordering')
local placeholders = require('torch.t7.placeholders')
local streams = require('torch.file.stream')
local raise = require('luatorch.errors').raise

local type, metatable_of, typename = type, debug.getmetatable, class.typename
local write_number, write_counted = streams.write_number, streams.write_counted
local INT, DOUBLE = streams.INT, streams.DOUBLE
local NIL, NUMBER, STRING, BOOLEAN = format.NIL, format.NUMBER, format.STRING, format.BOOLEAN
local TABLE, OBJECT = format.TABLE, format.OBJECT

local writer = {}

local PLAIN_TAGS = { ['nil'] = NIL, number = NUMBER, string = STRING, boolean = BOOLEAN }

-- The tag under which a value is written, or nil if it cannot be.
function writer.tag_of(value)
  local kind = type(value)
  if kind == 'function' then
    return functions.tag_of(value)
  elseif kind ~= 'table' and kind ~= 'userdata' then
    return PLAIN_TAGS[kind]
  elseif typename(value) and rawget(metatable_of(value), '__factory') then
    return OBJECT
  end
  -- The package is mostly native code in Torch7, and no use to a reader.
  return kind == 'table' and not rawequal(value, torch) and TABLE or nil
end
local tag_of = writer.tag_of

-- The name of a function's list of upvalues.
local UPVALUES = {}

-- Where the value being written lies, as in '<?>.modules.1'; given a name, where that part of it lies.
local function path_to(walk, name)
  local names, parts, depth = walk.names, {}, 1
  local last = name == nil and walk.depth or walk.depth + 1
  names[walk.depth + 1] = name
  while depth <= last do
    local part = names[depth]
    -- The steps list, position and 'value' read better as the upvalue's name.
    if rawequal(part, UPVALUES) and depth + 2 <= last then
      part, depth = walk.open[depth + 1].name, depth + 2
    end
    parts[#parts + 1] = (type(part) == 'string' or type(part) == 'number') and part or '<?>'
    depth = depth + 1
  end
  if #parts > 40 then
    return table.concat(parts, '.', 1, 20) .. ' ... ' .. table.concat(parts, '.', #parts - 19)
  end
  return table.concat(parts, '.')
end

local write

local function write_table(walk, entries, hook)
  local count, by_object = 0, nil
  for _ in pairs(entries) do
    count = count + 1
  end
  write_number(walk.stream, INT, count)
  for key, value in pairs(entries) do
    if PLAIN_TAGS[type(key)] then
      write(walk, key, false, hook)
      write(walk, value, key, hook)
    else
      by_object = by_object or {}
      by_object[#by_object + 1] = { key = key, value = value }
    end
    count = count - 1
  end
  if by_object then
    for _, entry in ipairs(ordering.sort(by_object, walk.indices)) do
      write(walk, entry.key, false, hook)
      write(walk, entry.value, entry.key, hook)
    end
  end
  if count ~= 0 then
    raise('a table changed while it was being written, at %s', path_to(walk))
  end
end

local function writable_fields(walk, object)
  local fields = {}
  for key, value in pairs(object) do
    if tag_of(value) then
      fields[key] = value
    else
      local warning = '$ Warning: cannot write object field <%s> of <%s> %s'
      print(warning:format(tostring(key), typename(object), path_to(walk)))
    end
  end
  return fields
end

-- A copy in memory keeps its classes. A file gets nn's, which load anywhere, if they mean the same.
local function form_for_file(walk, object)
  for _, softmax in ipairs(cudnn_form.softmaxes_of_rows(object)) do
    walk.on_rows[softmax] = true
  end
  if cudnn_form.is_needed(object) and not walk.on_rows[object] then
    return cudnn_form.of(object)
  end
  return rawget(metatable_of(object), '__cpuName') or typename(object), object
end

local function write_instance(walk, object, hook)
  local metatable, name = metatable_of(object), typename(object)
  if walk.state.name and not placeholders.is_placeholder(object) then
    name, object = form_for_file(walk, object)
  end
  local version = 'V ' .. tostring(rawget(metatable, '__version'))
  write_counted(walk.stream, version, #version)
  write_counted(walk.stream, name, #name)
  local own_write = metatable.__write or metatable.write
  if placeholders.is_placeholder(object) then
    write(walk, placeholders.contents(object), name, hook)
  elseif own_write then
    own_write(object, walk.file)
  elseif type(object) == 'table' then
    write(walk, writable_fields(walk, object), name, hook)
  else
    raise('<%s> is a non-serializable Torch object, at %s', name, path_to(walk))
  end
end

local function write_function(walk, callable, hook)
  local bytecode, upvalues = functions.take_apart(callable, walk.cells, walk.state)
  write_counted(walk.stream, bytecode, #bytecode)
  write(walk, upvalues, UPVALUES, hook)
end

local BODIES = { [TABLE] = write_table, [OBJECT] = write_instance }

-- Whether this is the first time that `identity` is written, so that its contents must follow.
local function write_index(walk, identity, original)
  local known = walk.state.referenced and walk.indices[identity]
  if not known then
    walk.count = walk.count + 1
    if walk.state.referenced then
      walk.indices[identity], walk.kept[walk.count] = walk.count, original
    end
  end
  write_number(walk.stream, INT, known or walk.count)
  return not known
end

local function write_body(walk, tag, value, name, hook)
  local depth = walk.depth + 1
  if not walk.state.referenced then
    local before = walk.depth_of[value]
    if before and before < depth and rawequal(walk.open[before], value) then
      raise('an object holds itself, which needs a referenced file, at %s', path_to(walk, name))
    end
    walk.depth_of[value] = depth
  end
  walk.names[depth], walk.open[depth] = name, value
  format.descend(walk, BODIES[tag] or write_function, value, hook)
end

function write(walk, original, name, hook)
  local stream, value = walk.stream, original
  if hook and value ~= nil then
    value = hook(value)
  end
  local tag = tag_of(value)
  if not tag then
    raise('Unwritable object <%s> at %s', type(value), path_to(walk, name))
  end
  write_number(stream, INT, tag)
  if tag == STRING then
    write_counted(stream, value, #value)
  elseif tag == NUMBER then
    write_number(stream, DOUBLE, value)
  elseif tag == BOOLEAN then
    write_number(stream, INT, value and 1 or 0)
  elseif tag ~= NIL then
    local identity = PLAIN_TAGS[type(original)] and value or ordering.identity_of(original)
    if tag == format.UNINDEXED_FUNCTION or write_index(walk, identity, original) then
      write_body(walk, tag, value, name, hook)
    end
  end
end

local function new_walk(state)
  return {
    state = state,
    stream = state.stream,
    depth = 0,
    count = 0, -- of the indices given out
    indices = {}, -- object, or its address -> its index
    kept = {}, -- index -> object, so that no address is used twice
    cells = { count = 0 }, -- upvalue -> its number
    on_rows = {}, -- the softmaxes that are known to get no image
    names = {}, -- depth -> what the value being written is called
    open = setmetatable({}, { __mode = 'v' }), -- depth -> that value
    depth_of = setmetatable({}, { __mode = 'k' }), -- the reverse, in an unreferenced file
  }
end

-- File:writeObject. `name` starts the paths in messages; `hook(value)` is written for each value.
-- A file's own hook, in its state, also reaches what classes write themselves.
function writer.write_object(file, object, name, hook)
  local state = streams.state_of(file)
  state.writer = state.writer or new_walk(state)
  format.enter(state.writer, file, write, object, name or false, hook or state.hook)
end

return writer
