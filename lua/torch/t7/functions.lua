-- Functions in files: their bytecode and upvalues, and stand-ins for those that are not loaded.
local bytecode = require('torch.t7.bytecode')
local class = require('luatorch.class')
local dumpable = require('torch.t7.library').dumpable
local errors = require('luatorch.errors')
local format = require('torch.t7.format')

local functions = {}

-- stand-in -> { tag, bytecode, upvalues, cells }. The stand-in itself keeps that record alive.
local unloaded = setmetatable({}, { __mode = 'kv' })

function functions.tag_of(callable)
  return unloaded[callable] and unloaded[callable].tag or dumpable(callable) and format.FUNCTION
end

-- Closures that share a variable give it the same number. `owner` keeps the variable's address taken.
local function number_of(cells, cell, owner)
  if not cells[cell] then
    cells.count = cells.count + 1
    cells[cell], cells[cells.count] = cells.count, owner
  end
  return cells[cell]
end

local function renumbered(record, cells)
  if record.tag ~= format.FUNCTION then
    return record.upvalues
  end
  local upvalues = {}
  for i, upvalue in ipairs(record.upvalues) do
    local id = record.cells[i] and number_of(cells, record.cells[i], true)
    upvalues[i] = { name = upvalue.name, id = id, value = upvalue.value }
  end
  return upvalues
end

-- The bytecode and the list of upvalues to store.
function functions.take_apart(callable, cells)
  local record = unloaded[callable]
  if record then
    return record.bytecode, renumbered(record, cells)
  end
  callable = dumpable(callable)
  local upvalues = {}
  for i = 1, debug.getinfo(callable, 'u').nups do
    local name, value = debug.getupvalue(callable, i)
    upvalues[i] = { name = name, id = number_of(cells, debug.upvalueid(callable, i), callable) }
    if name ~= '_ENV' then
      upvalues[i].value = value
    end
  end
  return bytecode.dump(callable), upvalues
end

-- The method of its class that `object` hides behind the field whose value is `stand_in`.
local function hidden_method(object, stand_in)
  if type(object) == 'table' and class.typename(object) then
    for key, value in next, object do
      local method = rawequal(value, stand_in) and debug.getmetatable(object)[key]
      if type(method) == 'function' then
        return method
      end
    end
  end
end

local function stand_in_for(record)
  local function stand_in(...)
    local method = hidden_method((...), stand_in)
    if not method then
      errors.raise('this function came from a file and cannot run: %s', record.reason)
    end
    return method(...)
  end
  unloaded[stand_in] = record
  return stand_in
end

local refusing = false

local function stop_refusing(before, ...)
  refusing = before
  return ...
end

-- Like pcall. No bytecode is loaded meanwhile, even from data that a class's `read` deserializes.
function functions.pcall_without_bytecode(...)
  local before = refusing
  refusing = true
  return stop_refusing(before, pcall(...))
end

-- A function that still lacks its upvalues. Nothing in the bytecode is run.
function functions.create(tag, text)
  local callable = not refusing and bytecode.load(text)
  if callable then
    return callable
  end
  local reason = refusing and 'the file was loaded with bytecode turned off'
    or bytecode.explain(text) .. '. Assign a function with the same source in its place'
  return stand_in_for({ tag = tag, bytecode = text, upvalues = {}, cells = {}, reason = reason })
end

local function is_plain_table(value)
  return type(value) == 'table' and not debug.getmetatable(value)
end

local function connect(callable, i, upvalue, cell)
  local name = debug.getupvalue(callable, i)
  if name then
    debug.setupvalue(callable, i, name == '_ENV' and _G or upvalue.value)
    if cell and cell.owner then
      debug.upvaluejoin(callable, i, cell.owner, cell.position)
    elseif cell then
      cell.owner, cell.position = callable, i
    end
  end
end

-- Gives a created function its upvalues. `cells` holds the shared ones, by their numbers in the file.
function functions.complete(callable, tag, upvalues, cells)
  if not is_plain_table(upvalues) then
    errors.raise('the upvalues of a function are a %s, not a list', class.type(upvalues))
  end
  local record = unloaded[callable]
  if tag ~= format.FUNCTION then
    for i = 1, record and 0 or debug.getinfo(callable, 'u').nups do
      debug.setupvalue(callable, i, upvalues[i])
    end
    if record then
      record.upvalues = upvalues
    end
  else
    for i, upvalue in ipairs(upvalues) do
      if not is_plain_table(upvalue) or i > 255 then
        errors.raise('upvalue %d of a function is damaged', i)
      end
      local id, cell = upvalue.id, nil
      if type(id) == 'number' and id == id then
        cell = cells[id] or {}
        cells[id] = cell
      end
      if record then
        -- Only what was checked is kept: in a damaged file, the list may still be growing.
        record.upvalues[i], record.cells[i] = upvalue, cell
      else
        connect(callable, i, upvalue, cell)
      end
    end
  end
end

return functions
