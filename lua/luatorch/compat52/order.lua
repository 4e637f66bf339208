-- A `next` whose order is the same in every process. lupa's LuaJIT places a string key by a random
-- id, so its own order is not.
--
-- A table with string keys is walked in this order: whole numbers from 0 up, other numbers, strings
-- by their bytes, false and true, and then objects as they lie. Any other table is walked as it lies,
-- which is Torch7's order.
local raw_next, rawget, type, sort = next, rawget, type, table.sort
local length = require('luatorch.compat52.source').raw_length

-- `raw_next`, and library.lua's `raw_pairs`, are for our own hot loops whose order does not matter.
local order = { raw_next = raw_next }

local PLAIN = { number = true, string = true, boolean = true }
local SMALL, LARGE, MOST_GIVEN_UP = 32, 256, 8

local function weak(mode)
  return setmetatable({}, { __mode = mode })
end

-- A list has sorted keys, their positions in `at`, and the iterator `step`. It holds no objects, so
-- that it keeps nothing alive, and it serves any table whose keys are among its own.
local large_list_of, small_list_with = weak('k'), weak('v') -- by the table; by one of the strings
local list_in_use = weak('k') -- by a walk with `next`

-- Looking for new keys takes a pass over the table. A script that keeps asking a large one for its
-- first key must not pay that each time. So this counts the walks in a row that were given up, and
-- after a few the old list serves, with new keys at its end.
local given_up = weak('k')

local function number_before(a, b)
  local a_counts, b_counts = a >= 0 and a % 1 == 0, b >= 0 and b % 1 == 0
  if a_counts == b_counts then
    return a < b
  end
  return a_counts
end

local function false_before(a, b)
  return b and not a
end

local function append(list, keys, before)
  sort(keys, before)
  local count = length(list)
  for i = 1, length(keys) do
    list[count + i], list.at[keys[i]] = keys[i], count + i
  end
end

-- Appends those keys of `t` that the list lacks, in order.
local function extend(list, t)
  local found = { number = {}, string = {}, boolean = {} }
  for key in raw_next, t do
    local own = found[type(key)]
    if own and not list.at[key] then
      own[length(own) + 1] = key
    end
  end
  append(list, found.number, number_before)
  append(list, found.string)
  append(list, found.boolean, false_before)
  return list
end

local function covers(list, t)
  local at = list.at
  for key in raw_next, t do
    if not at[key] and PLAIN[type(key)] then
      return false
    end
  end
  return true
end

local function ending(t, key, value)
  if key == nil and given_up[t] then
    given_up[t] = 0
  end
  return key, value
end

local function next_object(t, key)
  local value
  repeat
    key, value = raw_next(t, key)
  until not PLAIN[type(key)]
  return ending(t, key, value)
end

local function new_list(source)
  local list = extend({ at = {} }, source)
  local at = list.at
  function list.step(t, key)
    local position = key == nil and 0 or at[key]
    if not position then
      return next_object(t, key)
    end
    key = list[position + 1]
    local value = rawget(t, key)
    while value == nil and key ~= nil do
      position = position + 1
      key = list[position + 1]
      value = rawget(t, key)
    end
    if value ~= nil then
      return key, value
    elseif (given_up[t] or 0) > MOST_GIVEN_UP and not covers(list, t) then
      extend(list, t).has_late_keys = true
      return list.step(t, list[position])
    end
    return next_object(t, nil)
  end
  return list
end

local AS_IT_LIES = { step = raw_next }
local LARGE_AS_IT_LIES = {
  step = function(t, key)
    return ending(t, raw_next(t, key))
  end,
}

-- A string key, if there is one, and otherwise the number of keys.
local function survey(t)
  local count = 0
  for key in raw_next, t do
    if type(key) == 'string' then
      return key
    end
    count = count + 1
  end
  return nil, count
end

-- The list for a walk that starts now. `earlier` is kept if it can be.
local function list_for(t, earlier)
  local walks = given_up[t]
  if walks then
    given_up[t] = walks + 1
    if walks >= MOST_GIVEN_UP then
      return earlier or large_list_of[t]
    end
  end
  if earlier and earlier.at and covers(earlier, t) then
    return earlier
  end
  local text, count = survey(t)
  local list = count and (count > LARGE and LARGE_AS_IT_LIES or AS_IT_LIES)
  if text then
    list = large_list_of[t] or small_list_with[text]
    if list and list.at and not list.has_late_keys and covers(list, t) then
      return list
    end
    list = new_list(t)
    count = length(list)
    small_list_with[text] = count <= SMALL and list or nil
  end
  if count > SMALL and text or count > LARGE or large_list_of[t] then
    large_list_of[t], given_up[t] = list, count > LARGE and (given_up[t] or 1) or nil
  end
  return list
end

function order.pairs(t)
  return list_for(t).step, t, nil
end

function order.next(t, key)
  if type(t) ~= 'table' then
    error(("bad argument #1 to 'next' (table expected, got %s)"):format(type(t)), 2)
  elseif key == nil and raw_next(t) == nil then
    return nil
  end
  local list = list_in_use[t]
  if key == nil or not list or PLAIN[type(key)] and list.at and not list.at[key] then
    list = list_for(t, list)
    list_in_use[t] = list
    if PLAIN[type(key)] and list.at and not list.at[key] then
      error("invalid key to 'next'", 2)
    end
  end
  return list.step(t, key)
end

return order
