-- nngraph.Node(data)
-- A module's place in a graph; its children are its inputs. `data` holds the `module`, the
-- `annotations`, and the data of the inputs in order as `mapindex`. After a pass it also has the
-- lists `input` and `gradOutput`.
local dot = require('graph.dot')
local errors = require('luatorch.errors')

local Node, parent = torch.class('nngraph.Node', 'graph.Node')

-- "[file]:line", and the function's name, for the user's code that is running.
local function caller()
  local level, frame = 2, debug.getinfo(2, 'S')
  while frame and (frame.what == 'C' or errors.is_internal(frame.source)) do
    level, frame = level + 1, debug.getinfo(level + 1, 'S')
  end
  frame = debug.getinfo(level, 'Sln') or { short_src = '[C]', currentline = -1 }
  return ('[%s]:%d'):format(frame.short_src, frame.currentline), frame.name or ''
end

function Node:__init(data)
  parent.__init(self, data)
  data.annotations, data.mapindex = data.annotations or {}, data.mapindex or {}
  data.reverseMap = data.reverseMap or {}
  data.annotations._debugLabel = data.annotations._debugLabel or ('%s_%s'):format(caller())
end

-- With `asInput`, the child also becomes the next input of this node's module.
function Node:add(child, asInput)
  local mapindex = self.data.mapindex
  if asInput then
    if mapindex[child.data] then
      errors.raise("Don't pass the same input twice.")
    end
    mapindex[#mapindex + 1] = child.data
    mapindex[child.data] = #mapindex
    child.data.reverseMap[self] = true
  end
  parent.add(self, child)
end

-- Returns a node for each of the `count` items of the table that this node outputs.
function Node:split(count)
  if count == 1 then
    return nngraph.JustElement()(self)
  end
  local label = self.data.annotations._debugLabel
  local splitter = nngraph.Node({ nSplitOutputs = count })
  splitter:annotate({ _debugLabel = ('%s split at %s-mnode'):format(label, (caller())) })
  splitter:add(self, true)
  local parts = {}
  for i = 1, count do
    parts[i] = nngraph.Node({ selectindex = i, input = {} })
    parts[i]:annotate({ _debugLabel = label .. '-' .. i }):add(splitter, true)
  end
  return unpack(parts)
end

-- Sets any of `name`, `description` and `graphAttributes`, or fields of your own.
function Node:annotate(annotations)
  for key, value in pairs(annotations) do
    self.data.annotations[key] = value
  end
  return self
end

function Node:graphNodeName()
  local name = self.data.annotations.name
  return name and ('%s (%d)'):format(name, self.id) or 'Node' .. self.id
end

function Node:graphNodeAttributes()
  local annotations = self.data.annotations
  annotations.graphAttributes = annotations.graphAttributes or {}
  local attributes = annotations.graphAttributes
  attributes.tooltip = attributes.tooltip or annotations._debugLabel
  return attributes
end

local function summary(value)
  if torch.isTensor(value) then
    local sizes = table.concat(value:size():totable(), 'x')
    return ('%s[%s]'):format(torch.type(value):match('Cuda.*') or 'Tensor', sizes)
  elseif torch.type(value) ~= 'table' then
    return tostring(value)
  end
  local parts = {}
  for i, item in ipairs(value) do
    parts[i] = summary(item)
  end
  return '{' .. table.concat(parts, ',') .. '}'
end

local function input_names(mapindex)
  local names = {}
  for i, data in ipairs(mapindex) do
    names[i] = 'Node' .. (data.forwardNodeId or '')
  end
  return #names > 1 and names or nil
end

local UNLABELLED = { annotations = true, forwardNodeId = true }

function Node:label()
  local lines, description = {}, self.data.annotations.description
  for key, value in pairs(self.data) do
    if key == 'mapindex' then
      value = input_names(value)
    end
    if value ~= nil and not UNLABELLED[key] then
      lines[#lines + 1] = ('%s = %s'):format(key, summary(value))
    end
  end
  table.sort(lines)
  if description then
    table.insert(lines, 1, 'desc = ' .. tostring(description))
  end
  return dot.escape(table.concat(lines, '\n'))
end
