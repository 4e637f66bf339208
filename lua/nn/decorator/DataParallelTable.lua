-- nn.DataParallelTable(dimension [, flattenParams [, useNCCL]])
-- cunn's container for running a model on several GPUs. Here the first model that is added takes the
-- whole batch, on one GPU or on the CPU, so there are no copies to keep in step.
require('nn.Decorator')
local expected = require('nn.failure').expected
local raise = require('luatorch.errors').raise

local DataParallelTable, parent = torch.class('nn.DataParallelTable', 'nn.Decorator')

-- cunn's own files have lower versions, and load as the bare model (torch/t7/foreign.lua).
DataParallelTable.__version = 4
DataParallelTable._childKey = 'module'

function DataParallelTable:__init(dimension, flattenParams)
  nn.Container.__init(self)
  self.dimension = type(dimension) == 'number' and dimension
    or expected(self, dimension, 'a dimension')
  self.flattenParams = flattenParams or false
  self.gpuAssignments = {}
end

-- Notes a GPU, or a list of them, for a model. Models after the first are taken to be its copies.
function DataParallelTable:add(module, gpus)
  if not torch.isTypeOf(module, 'nn.Module') then
    expected(self, module, 'a module')
  end
  local list = type(gpus) == 'table' and gpus or { gpus }
  for i = 1, math.max(#list, 1) do
    if type(list[i]) ~= 'number' then
      expected(self, list[i], 'a GPU number or a list of them')
    end
  end
  self.modules[1] = self.modules[1] or module
  for _, gpu in ipairs(list) do
    table.insert(self.gpuAssignments, gpu)
  end
  return self
end

-- The model on the index-th GPU, which is the same for all.
function DataParallelTable:get(index)
  return self.gpuAssignments[index] and self.modules[1]
end

-- There are no other states for the function to prepare.
function DataParallelTable:threads()
  return self
end

function DataParallelTable.syncParameters() end

function DataParallelTable:updateOutput(input)
  if not self.modules[1] then
    raise('nn.DataParallelTable: no model has been added')
  end
  return parent.updateOutput(self, input)
end

function DataParallelTable:backward(input, gradOutput, scale)
  self.gradInput = self.modules[1]:backward(input, gradOutput, scale)
  return self.gradInput
end

function DataParallelTable:__tostring__()
  return ('DataParallelTable: %d x %s'):format(#self.gpuAssignments, tostring(self.modules[1]))
end
