-- A list with Python's methods. List(source) takes a table, a string or an iterator.
local class = require('pl.class')
local tablex = require('pl.tablex')
local utils = require('pl.utils')

local List = class(nil, nil, utils.stdmt.List)

local function items_of(source)
  if type(source) == 'string' then
    return source:gmatch('.')
  elseif io.type(source) then
    return source:lines()
  elseif type(source) == 'function' then
    return source
  end
  local position = 0
  return function()
    position = position + 1
    return source[position]
  end
end

List.iterate, List.iter = items_of, items_of

-- A plain table becomes the list itself.
function List._create(source)
  return type(source) == 'table' and not getmetatable(source) and source
end

function List:_init(source)
  if source ~= nil and not rawequal(source, self) then
    for item in items_of(source) do
      self[#self + 1] = item
    end
  end
end

function List.new(source)
  return List(source)
end

-- List.range(last), or (first, last [, step])
function List.range(first, last, step)
  return tablex.range(last and first or 1, last or first, step)
end

function List.split(text, separator)
  return List(utils.split(text, separator))
end

List.clone, List.slice, List.chop = tablex.sub, tablex.sub, tablex.removevalues
List.index, List.filter, List.extend = tablex.find, tablex.filter, tablex.insertvalues
List.len = rawlen

function List:append(item)
  self[#self + 1] = item
  return self
end

List.push = List.append

function List:insert(position, item)
  table.insert(self, position, item)
  return self
end

function List:put(item)
  return self:insert(1, item)
end

function List:pop(position)
  return table.remove(self, position or #self)
end

List.get = List.pop

function List:remove(position)
  table.remove(self, position)
  return self
end

function List:remove_value(item)
  local position = self:index(item)
  return position and self:remove(position) or self
end

function List:contains(item)
  return self:index(item) ~= nil
end

function List:count(item)
  return #self:filter('==', item)
end

function List:sort(is_before)
  table.sort(self, is_before and utils.function_arg(1, is_before))
  return self
end

function List:sorted(is_before)
  return self:clone():sort(is_before)
end

function List:reverse()
  local size = #self
  for i = 1, size / 2 do
    self[i], self[size + 1 - i] = self[size + 1 - i], self[i]
  end
  return self
end

function List:minmax()
  return tablex.reduce(math.min, self, math.huge), tablex.reduce(math.max, self, -math.huge)
end

function List:clear()
  tablex.clear(self)
  return self
end

function List:splice(position, items)
  return tablex.insertvalues(self, position, items)
end

function List:slice_assign(first, last, items)
  first = first < 0 and #self + first + 1 or first
  return self:chop(first, last):splice(first, items)
end

function List:concat(separator)
  return table.concat(self, separator or '')
end

function List:join(separator)
  return table.concat(tablex.imap(tostring, self), separator or '')
end

function List:foreach(callee, ...)
  tablex.imap(callee, self, ...)
end

function List:map(callee, ...)
  return tablex.imap(callee, self, ...)
end

function List:mapm(method, ...)
  return tablex.map_named_method(method, self, ...)
end

List.foreachm = List.mapm

function List:map2(callee, other, ...)
  return tablex.imap2(callee, self, other, ...)
end

function List:transform(callee, ...)
  tablex.transform(callee, self, ...)
  return self
end

function List:reduce(callee)
  return tablex.reduce(callee, self)
end

-- A table from each result of the function to the List of items that gave it.
function List:partition(callee, ...)
  local groups = {}
  callee = utils.function_arg(1, callee)
  for _, item in ipairs(self) do
    local key = callee(item, ...)
    key = key == nil and '<other>' or key
    groups[key] = (groups[key] or List()):append(item)
  end
  return groups
end

function List.__concat(a, b)
  return tablex.sub(a):extend(b)
end

function List.__eq(a, b)
  return tablex.compare(a, b)
end

function List:__tostring()
  return '{' .. self:join(',') .. '}'
end

return List
