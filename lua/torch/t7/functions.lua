-- Functions in files: their bytecode and upvalues, and how far each is trusted.
local class = require('luatorch.class')
local errors = require('luatorch.errors')
local format = require('torch.t7.format')
local library = require('torch.t7.stored.library')
local native = require('luatorch.ffi.native')

local standing_of = native.bind('stored_standing')
local files_are_trusted = native.bind('stored_files_are_trusted')

local functions = {}

-- A function's standing. It was compiled in this process, or comes from a file and runs freely, runs
-- within limits, or does not run. A copy in memory has the standing of its original.
local OWN, TRUSTED, CONFINED, UNLOADED = 1, 2, 3, 4

-- What `th --trust` does, for every Lua state of the process.
functions.trust_files = native.bind('stored_trust_files')

-- The parts that only programs with stored functions need.
local stored = setmetatable({}, {
  __index = function(_, name)
    return require('torch.t7.stored.' .. name)
  end,
})

-- translated function -> { standing, bytecode, origin, names }; or for a closure that a confined one
-- made, { standing, recipe }.
local translated = setmetatable({}, { __mode = 'k' })
-- stand-in -> { standing, bytecode, origin, tag, upvalues, cells, reason }. The stand-in keeps it alive.
local unloaded = setmetatable({}, { __mode = 'kv' })

function functions.tag_of(callable)
  return unloaded[callable] and unloaded[callable].tag
    or (translated[callable] or library.dumpable(callable)) and format.FUNCTION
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

local function upvalue_entry(callable, position, name, cells)
  local id = number_of(cells, debug.upvalueid(callable, position), callable)
  local entry = { name = name, id = id }
  if name ~= '_ENV' then
    entry.value = select(2, debug.getupvalue(callable, position))
  end
  return entry
end

local function upvalue_names(callable)
  local names, positions = {}, {}
  for i = 1, debug.getinfo(callable, 'u').nups do
    names[i] = debug.getupvalue(callable, i)
    positions[names[i]] = i
  end
  return names, positions
end

local function parts_of(callable, cells)
  local record, upvalues = unloaded[callable] or translated[callable], {}
  if unloaded[callable] then
    return record.standing, record.bytecode, renumbered(record, cells)
  elseif record and record.recipe then
    local twin, _, positions = stored.source.unguarded(record.recipe), upvalue_names(callable)
    for i, name in ipairs((upvalue_names(twin))) do
      upvalues[i] = upvalue_entry(callable, positions[name], name, cells)
    end
    return record.standing, stored.portable.dump(twin), upvalues
  end
  callable = record and callable or library.dumpable(callable)
  for i, name in ipairs(record and record.names or upvalue_names(callable)) do
    upvalues[i] = upvalue_entry(callable, i, name, cells)
  end
  if record then
    return record.standing, record.bytecode, upvalues
  end
  return OWN, stored.portable.dump(callable), upvalues
end

-- Bytecode in memory is known by its bytes. In the rare case that the same ones have another standing
-- already, they get this ending, which no Lua's bytecode has.
local DISTINCTION = '\255'

-- A pickle is code, so its functions are trusted when it is read. Those that were not get an ending
-- that keeps their limits, in any process.
local MARKS, MARKED = { [CONFINED] = '\254', [UNLOADED] = '\253' }, {}
for standing, mark in next, MARKS do
  MARKED[mark] = standing
end

-- The bytecode and the list of upvalues to store, in a file with this state.
function functions.take_apart(callable, cells, state)
  local standing, bytecode, upvalues = parts_of(callable, cells)
  if state.marks_limits and MARKS[standing] then
    return bytecode .. MARKS[standing], upvalues
  end
  while not state.name and standing_of(bytecode, #bytecode, standing) ~= standing do
    bytecode = bytecode .. DISTINCTION
  end
  return bytecode, upvalues
end

-- Whether a value is a function from a file that was compiled in this file of nn, and holds this text.
function functions.is_from_nn(value, file, text)
  local record = unloaded[value] or translated[value]
  return record ~= nil
    and (record.origin or ''):match('[/\\]nn[/\\](%w+%.lua)$') == file
    and record.bytecode:find(text, 1, true) ~= nil
end

local function method_named_by(record)
  return record.standing == UNLOADED and library.method_named(record.origin or '')
end

-- Whether a value stands for a function that is not run, but only names a method of one of our layers.
function functions.is_class_method(value)
  return unloaded[value] ~= nil and method_named_by(unloaded[value]) and true or false
end

-- Whether a value stands for any other function that is not run. Calling it is an error.
function functions.is_stand_in(value)
  return unloaded[value] ~= nil and not functions.is_class_method(value)
end

local function stand_in_for(record)
  local function stand_in(...)
    local method = method_named_by(record)
      or errors.raise('this function came from a file and cannot run: %s', record.reason)
    return method(...)
  end
  record.upvalues, record.cells, unloaded[stand_in] = {}, {}, record
  return record.standing == CONFINED and stored.confinement.allow(stand_in) or stand_in
end

-- The standing that the `torch.load` or `torch.deserialize` in progress gives to functions, if any.
local imposed

local function stop_imposing(before, ...)
  imposed = before
  return ...
end

-- Like pcall, for a load with this `bytecode` option. The option also holds for any data that a
-- class's `read` deserializes meanwhile.
function functions.pcall_loading(bytecode, from_file, ...)
  local before = imposed
  if bytecode ~= nil and imposed ~= UNLOADED then
    imposed = bytecode and TRUSTED or UNLOADED
  elseif from_file and not imposed then
    imposed = files_are_trusted() and TRUSTED or CONFINED
  end
  return stop_imposing(before, pcall(...))
end

local function note_closure(closure, recipe)
  recipe.record = recipe.record or { standing = CONFINED, recipe = recipe }
  translated[stored.confinement.allow(closure)] = recipe.record
end

local function translate(record)
  local proto = stored.source.parse(record.bytecode)
  record.origin, record.names = proto.origin, {}
  for i = 1, #proto.captures do
    record.names[i] = proto.names[i] or ''
  end
  if record.standing == CONFINED then
    return stored.confinement.allow(stored.source.load(proto, stored.confinement, note_closure))
  end
  return record.standing == TRUSTED and stored.source.load(proto)
end

local TURNED_OFF = 'the file was loaded with bytecode turned off. If you trust it, pass '
  .. 'bytecode=True to load_lua, or --bytecode to the luatorch command'

-- A function that still lacks its upvalues. Nothing in the bytecode is run.
function functions.create(tag, bytecode, from_file)
  local known = not from_file and standing_of(bytecode, #bytecode, 0) or 0
  local standing = imposed or known > 0 and known or files_are_trusted() and TRUSTED or CONFINED
  local length, marked = #bytecode, MARKED[bytecode:sub(-1)]
  if marked then
    standing, length = math.max(standing, marked), length - 1
  end
  while known > 0 and bytecode:sub(length, length) == DISTINCTION do
    length = length - 1
  end
  bytecode = bytecode:sub(1, length)
  if standing == OWN then
    return stored.portable.load(bytecode)
  end
  local record = { standing = standing, bytecode = bytecode, tag = tag }
  local ok, result = pcall(translate, record)
  if ok and result then
    translated[result] = record
    return result
  end
  record.reason = standing == UNLOADED and TURNED_OFF
    or result .. '. Assign a function with the same source in its place'
  return stand_in_for(record)
end

local function is_plain_table(value)
  return type(value) == 'table' and not debug.getmetatable(value)
end

local function connect(callable, i, name, upvalue, cell)
  if name then
    local globals = translated[callable]
        and translated[callable].standing == CONFINED
        and stored.confinement.environment
      or _G
    debug.setupvalue(callable, i, name == '_ENV' and globals or upvalue.value)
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
  -- A confined function has a further upvalue, its guard, which a file must not set.
  local names = translated[callable] and translated[callable].names or upvalue_names(callable)
  if tag ~= format.FUNCTION then
    for i = 1, record and 0 or #names do
      connect(callable, i, names[i], { value = upvalues[i] })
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
        connect(callable, i, names[i], upvalue, cell)
      end
    end
  end
end

return functions
