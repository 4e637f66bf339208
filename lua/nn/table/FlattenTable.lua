-- nn.FlattenTable()
-- Outputs the tensors of a nested table as one list, in the order in which they are written.
require('nn.Module')
local expected = require('nn.failure').expected
local support = require('nn.support')

local FlattenTable, parent = torch.class('nn.FlattenTable', 'nn.Module')

function FlattenTable:__init()
  parent.__init(self)
  self.output, self.gradInput, self.input_map = {}, {}, {}
end

-- Appends the tensors to `list`, and returns their positions there, nested as they were.
local function flatten(list, value)
  if type(value) ~= 'table' then
    list[#list + 1] = value
    return #list
  end
  local positions = {}
  for i = 1, #value do
    positions[i] = flatten(list, value[i])
  end
  return positions
end

local function unchanged(list, positions, value)
  if type(positions) ~= 'table' or type(value) ~= 'table' then
    return type(positions) == 'number' and rawequal(list[positions], value)
  end
  for i = 1, math.max(#positions, #value) do
    if not unchanged(list, positions[i], value[i]) then
      return false
    end
  end
  return true
end

local function nest(list, positions)
  if type(positions) ~= 'table' then
    return list[positions]
  end
  local result = {}
  for i = 1, #positions do
    result[i] = nest(list, positions[i])
  end
  return result
end

function FlattenTable:updateOutput(input)
  if type(input) ~= 'table' then
    expected(self, input, 'a table')
  end
  if not unchanged(self.output, self.input_map, input) then
    self.output = {}
    self.input_map = flatten(self.output, input)
  end
  return self.output
end

function FlattenTable:updateGradInput(_, gradOutput)
  support.require_table(self, gradOutput, #self.output)
  self.gradInput = nest(gradOutput, self.input_map)
  return self.gradInput
end

function FlattenTable:clearState()
  return support.release(self, 'output', 'gradInput', 'input_map')
end
