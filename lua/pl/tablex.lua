-- Copying, comparing, searching and mapping tables. Where a function is wanted, an operator's symbol
-- or a string lambda will do.
local utils = require('pl.utils')

local function_arg, stdmt = utils.function_arg, utils.stdmt

local tablex = {}

local function checked(position, value)
  if type(value) ~= 'table' and not require('pl.types').is_iterable(value) then
    error(('argument %d is not iterable'):format(position), 3)
  end
  return value
end

local function as_list(items)
  return setmetatable(items, stdmt.List.__index and stdmt.List or require('pl.List'))
end

-- A result has the metatable of its source, or is a List if `is_list`.
local function like(source, result, is_list)
  local meta = getmetatable(source)
  return type(meta) == 'table' and setmetatable(result, meta)
    or is_list and as_list(result)
    or result
end

-- Positions may count back from the end.
local function span(list, first, last)
  local size = #list
  first, last = first or 1, last or size
  return first < 0 and math.max(size + first + 1, 1) or first,
    last < 0 and size + last + 1 or math.min(last, size)
end

function tablex.update(target, source)
  for key, value in pairs(checked(2, source)) do
    target[key] = value
  end
  return target
end

function tablex.copy(source)
  return tablex.update({}, checked(1, source))
end

local function deep_copy(value, copies)
  if type(value) ~= 'table' then
    return value
  elseif not copies[value] then
    local copy = {}
    copies[value] = copy
    for key, member in pairs(value) do
      copy[deep_copy(key, copies)] = deep_copy(member, copies)
    end
    like(value, copy)
  end
  return copies[value]
end

-- Tensors are shared, not copied.
function tablex.deepcopy(value)
  return deep_copy(value, {})
end

local function deep_equal(a, b, ignores_eq, tolerance, seen)
  local meta = getmetatable(a)
  if type(a) ~= 'table' or type(b) ~= 'table' or not ignores_eq and meta and meta.__eq then
    return a == b
      or tolerance and type(a) == 'number' and type(b) == 'number' and math.abs(a - b) < tolerance
      or false
  end
  seen[a] = seen[a] or {}
  if not seen[a][b] then
    seen[a][b] = true
    for key, value in pairs(a) do
      if not deep_equal(value, b[key], ignores_eq, tolerance, seen) then
        return false
      end
    end
  end
  return tablex.size(a) == tablex.size(b)
end

function tablex.deepcompare(a, b, ignores_eq, tolerance)
  return deep_equal(a, b, ignores_eq, tolerance, {})
end

function tablex.compare(a, b, are_equal)
  are_equal = function_arg(3, are_equal or '==')
  for i = 1, #a == #b and #a or 0 do
    if not are_equal(a[i], b[i]) then
      return false
    end
  end
  return #a == #b
end

function tablex.compare_no_order(a, b, are_equal)
  local unmatched = tablex.sub(b)
  for _, value in ipairs(a) do
    local position = tablex.find_if(unmatched, utils.bind1(are_equal or '==', value))
    if not position then
      return false
    end
    table.remove(unmatched, position)
  end
  return #unmatched == 0
end

function tablex.size(source)
  local count = 0
  for _ in pairs(checked(1, source)) do
    count = count + 1
  end
  return count
end

local function find_between(list, value, first, last, direction)
  for i = first < 0 and #list + first + 1 or first, last, direction do
    if list[i] == value then
      return i
    end
  end
  return nil
end

function tablex.find(list, value, start)
  return find_between(list, value, start or 1, #list, 1)
end

function tablex.rfind(list, value, start)
  return find_between(list, value, start or #list, 1, -1)
end

-- The first key whose value `accepts(value, argument)`, and what that returned.
function tablex.find_if(source, accepts, argument)
  accepts = function_arg(2, accepts)
  for key, value in pairs(checked(1, source)) do
    local verdict = accepts(value, argument)
    if verdict then
      return key, verdict
    end
  end
  return nil
end

-- The dotted path to a value in nested tables, leaving out the tables listed in `excluded`.
function tablex.search(source, wanted, excluded)
  local seen = tablex.index_map(excluded or {})
  local function search(object)
    seen[object] = true
    local key = tablex.find_if(object, '==', wanted)
    for name, value in pairs(key == nil and object or {}) do
      local rest = type(value) == 'table' and not seen[value] and search(value)
      if rest then
        return tostring(name) .. '.' .. tostring(rest)
      end
    end
    return key
  end
  return search(source)
end

-- `callee(key, value, ...)` returns an item for a list, or a value and its key.
function tablex.pairmap(callee, source, ...)
  callee = function_arg(1, callee)
  local result = {}
  for key, value in pairs(checked(2, source)) do
    local item, place = callee(key, value, ...)
    if place ~= nil and result[place] ~= nil then
      result[place] = type(result[place]) == 'table' and result[place] or { result[place] }
      table.insert(result[place], item)
    else
      result[place or #result + 1] = item
    end
  end
  return result
end

function tablex.keys(source)
  return as_list(tablex.pairmap('|key| key', source))
end

function tablex.values(source)
  return as_list(tablex.pairmap('|_, value| value', source))
end

function tablex.map(callee, source, ...)
  callee = function_arg(1, callee)
  local result = {}
  for key, value in pairs(checked(2, source)) do
    result[key] = callee(value, ...)
  end
  return like(source, result)
end

function tablex.imap(callee, list, ...)
  callee = function_arg(1, callee)
  local result = {}
  for i = 1, #list do
    result[i] = callee(list[i], ...) or false
  end
  return like(list, result, true)
end

function tablex.map_named_method(name, list, ...)
  return tablex.imap(function(object, ...)
    return object[name](object, ...)
  end, list, ...)
end

function tablex.transform(callee, source, ...)
  tablex.update(source, tablex.map(callee, source, ...))
end

function tablex.map2(callee, a, b, ...)
  callee = function_arg(1, callee)
  local result = {}
  for key, value in pairs(checked(2, a)) do
    result[key] = callee(value, b[key], ...)
  end
  return like(a, result, true)
end

-- Calls a function on the items at each position of several lists, as far as the shortest goes.
function tablex.mapn(callee, ...)
  callee = function_arg(1, callee)
  local lists, result = { ... }, {}
  for i = 1, math.min(unpack(tablex.imap('#', lists))) do
    result[i] = callee(unpack(tablex.map('[]', lists, i), 1, #lists))
  end
  return result
end

function tablex.imap2(callee, a, b, ...)
  return tablex.map2(callee, tablex.sub(a, 1, #b), b, ...)
end

function tablex.zip(...)
  return tablex.mapn('{}', ...)
end

function tablex.reduce(callee, list, initial)
  callee = function_arg(1, callee)
  local result = initial == nil and list[1] or initial
  for i = initial == nil and 2 or 1, #list do
    result = callee(result, list[i])
  end
  return result
end

for name, iterate in pairs({ foreach = pairs, foreachi = ipairs }) do
  tablex[name] = function(source, callee, ...)
    callee = function_arg(2, callee)
    for key, value in iterate(source) do
      callee(value, key, ...)
    end
  end
end

function tablex.filter(list, accepts, argument)
  accepts = function_arg(2, accepts)
  local result = {}
  for i = 1, #list do
    if accepts(list[i], argument) then
      result[#result + 1] = list[i]
    end
  end
  return like(list, result, true)
end

function tablex.index_by(source, keys)
  return like(source, tablex.update({}, tablex.map(utils.bind1('[]', source), keys)), true)
end

function tablex.index_map(list)
  local positions = {}
  for i, value in ipairs(list) do
    positions[value] = i
  end
  return positions
end

function tablex.makeset(list)
  return require('pl.Set')(list)
end

function tablex.count_map(list)
  local counts = {}
  for _, value in ipairs(list) do
    counts[value] = (counts[value] or 0) + 1
  end
  return setmetatable(counts, require('pl.Map'))
end

-- The entries whose keys are in both tables, or with `is_union` in either. `b` supplies the value in a
-- union, and `a` otherwise.
function tablex.merge(a, b, is_union)
  local result = {}
  for key, value in pairs(checked(1, a)) do
    if is_union or b[key] then
      result[key] = value
    end
  end
  return is_union and tablex.update(result, b) or result
end

function tablex.union(a, b)
  return tablex.merge(a, b, true)
end

function tablex.intersection(a, b)
  return tablex.merge(a, b)
end

function tablex.difference(a, b, is_symmetric)
  local result = is_symmetric and tablex.difference(b, a) or {}
  for key, value in pairs(checked(1, a)) do
    if b[key] == nil then
      result[key] = value
    end
  end
  return result
end

function tablex.range(first, last, step)
  local list = {}
  for value = first, last, step or 1 do
    list[#list + 1] = value
  end
  return as_list(list)
end

function tablex.sub(list, first, last)
  first, last = span(list, first, last)
  return like(list, table.move(list, first, last, 1, {}), true)
end

function tablex.set(list, value, first, last)
  local is_callable = require('pl.types').is_callable(value)
  for i = first or 1, last or #list do
    list[i] = is_callable and value(i) or value
  end
end

function tablex.new(size, value)
  local list = {}
  tablex.set(list, value, 1, size)
  return list
end

function tablex.clear(list, first)
  tablex.set(list, nil, first)
end

-- Copies `count` items, or all that remain, from one list into another.
function tablex.move(target, source, to, from, count)
  from = from or 1
  return table.move(source, from, count and from + count - 1 or #source, to or 1, target)
end

-- The same, and the target then ends with what was copied.
function tablex.icopy(target, source, to, from, count)
  local size = count or #source - (from or 1) + 1
  tablex.clear(tablex.move(target, source, to, from, count), (to or 1) + size)
  return target
end

-- tablex.insertvalues(list, [position,] values)
function tablex.insertvalues(list, position, values)
  if values == nil then
    position, values = #list + 1, position
  end
  values = tablex.sub(values)
  table.move(list, position, #list, position + #values)
  return tablex.move(list, values, position)
end

function tablex.removevalues(list, first, last)
  first, last = span(list, first, last)
  return first <= last and tablex.icopy(list, list, first, last + 1) or list
end

local function in_order(source, is_before)
  local keys, position = tablex.keys(source), 0
  table.sort(keys, is_before)
  return function()
    position = position + 1
    return keys[position], source[keys[position]]
  end
end

-- Iterates over a table in order of its keys.
function tablex.sort(source, is_before)
  return in_order(source, is_before and function_arg(2, is_before))
end

-- Iterates over a table in order of its values.
function tablex.sortv(source, is_before)
  is_before = function_arg(2, is_before or '<')
  return in_order(source, function(a, b)
    return is_before(source[a], source[b])
  end)
end

function tablex.readonly(source)
  return setmetatable({}, {
    __index = source,
    __newindex = function()
      error('Attempt to modify read-only table', 2)
    end,
    __pairs = utils.bind1(pairs, source),
    __ipairs = utils.bind1(ipairs, source),
    __len = utils.bind1('#', source),
  })
end

return tablex
