-- A dictionary with Python's methods.
local class = require('pl.class')
local tablex = require('pl.tablex')
local utils = require('pl.utils')

local Map = class(nil, nil, utils.stdmt.Map)

function Map:_init(source)
  tablex.update(self, source or {})
end

Map.keys, Map.values, Map.len, Map.update = tablex.keys, tablex.values, tablex.size, tablex.update
Map.get, Map.set, Map.iter = rawget, rawset, pairs

function Map:setdefault(key, default)
  if rawget(self, key) == nil then
    self[key] = default
  end
  return rawget(self, key)
end

function Map:getvalues(keys)
  return tablex.imap(utils.bind1(rawget, self), keys)
end

function Map:items()
  local List = require('pl.List')
  return List(tablex.pairmap('{}', self)):map(List)
end

function Map.__eq(a, b)
  return tablex.deepcompare(a, b, true)
end

function Map:__tostring()
  return require('pl.pretty').write(tablex.copy(self), '')
end

return Map
