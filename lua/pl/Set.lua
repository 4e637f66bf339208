-- A set, whose members are its keys. + is union, * intersection, - difference, ^ symmetric difference
-- and < subset.
local class = require('pl.class')
local tablex = require('pl.tablex')
local utils = require('pl.utils')

local Set = class(require('pl.Map'), nil, utils.stdmt.Set)

function Set:_init(source)
  for _, member in ipairs(getmetatable(source) == Set and tablex.keys(source) or source or {}) do
    self[member] = true
  end
end

local function as_set(value)
  return getmetatable(value) == Set and value or Set({ value })
end

Set.values, Set.__len = tablex.keys, tablex.size

for name, event in pairs({ union = '__add', intersection = '__mul', difference = '__sub' }) do
  Set[name] = function(a, b)
    return setmetatable(tablex[name](as_set(a), as_set(b)), Set)
  end
  Set[event] = Set[name]
end

function Set.symmetric_difference(a, b)
  return (a - b) + (b - a)
end

function Set.map(set, callee, ...)
  return Set(tablex.keys(set):map(callee, ...))
end

function Set.isempty(set)
  return next(set) == nil
end

function Set.isdisjoint(a, b)
  return next(a * b) == nil
end

function Set.issubset(a, b)
  return next(a - b) == nil
end

Set.__pow, Set.__lt = Set.symmetric_difference, Set.issubset

function Set.__tostring(set)
  return '[' .. tablex.keys(set):join(',') .. ']'
end

return Set
