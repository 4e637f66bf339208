-- nn.gModule(inputs, outputs)
-- A module made of the nodes between two lists of them. With one input it takes that as it is, and
-- with several a table; likewise for the outputs. `fg` and `bg` are the forward and the backward
-- graph, and `forwardnodes` and `backwardnodes` their nodes in the order in which they run.
local plan = require('nngraph.plan')
local raise = require('luatorch.errors').raise
local utils = require('nngraph.utils')

local gModule, parent = torch.class('nn.gModule', 'nn.Container')

local function label_of(node)
  return node.data.annotations._debugLabel
end

local function check_ends(inputs, outputs)
  utils.require_nodes(outputs, 'outputs')
  if #utils.require_nodes(inputs, 'inputs') == 0 then
    raise('no inputs are not supported')
  elseif #outputs == 0 then
    raise('nn.gModule needs at least one output')
  end
  for i, node in ipairs(inputs) do
    if #node.children > 0 then
      raise('an input should have no inputs (inputs[%d], declared at %s)', i, label_of(node))
    end
  end
end

local function join(inputs, outputs)
  local innode, outnode = nngraph.Node({ input = {} }), nngraph.Node({ input = {} })
  for _, node in ipairs(outputs) do
    outnode:add(node, true)
  end
  for i, part in ipairs(#inputs == 1 and { innode } or { innode:split(#inputs) }) do
    inputs[i]:add(part, true)
  end
  return innode, outnode
end

-- Returns the forward graph's node for the input. Only learnt constants may also start a path.
local function find_start(self, innode)
  local start
  for _, root in ipairs(self.fg:roots()) do
    if root.data == innode.data then
      start = root
    elseif torch.type(root.data.module) ~= 'nnop.Parameters' then
      raise('the node declared at %s has no inputs, and is not one of the inputs', label_of(root))
    end
  end
  return start or raise('no output depends on the inputs')
end

local function check_all_used(self)
  for _, node in ipairs(self.forwardnodes) do
    local count = node.data.nSplitOutputs
    if count and count > #node.children then
      local unused = count - #node.children
      if node.data.mapindex[1] == self.innode.data then
        raise('%d of split(%d) outputs unused: no output depends on some inputs', unused, count)
      end
      local message = '%d of split(%d) outputs from the node declared at %s are unused'
      raise(message, unused, count, label_of(node))
    end
    for consumer in pairs(node.data.reverseMap) do
      if not self.bg.nodes[consumer] then
        raise('node declared on %s does not connect to gmodule output', label_of(consumer))
      end
    end
  end
end

-- Calls action(data, i) for the i-th node that has a module.
local function each_module(self, action)
  local count = 0
  for _, node in ipairs(self.forwardnodes) do
    if node.data.module then
      count = count + 1
      action(node.data, count)
    end
  end
end

local function list_modules(self)
  self.modules = {}
  each_module(self, function(data, i)
    self.modules[i] = data.module
  end)
end

function gModule:__init(inputs, outputs)
  parent.__init(self)
  check_ends(inputs, outputs)
  local innode, outnode = join(inputs, outputs)
  self.nInputs, self.outnode, self.verbose = #inputs, outnode, false
  self.bg = outnode:graph()
  self.fg = self.bg:reverse()
  self.innode = find_start(self, innode)
  self.forwardnodes, self.backwardnodes = self.fg:topsort(), (self.bg:topsort())
  check_all_used(self)
  for _, node in ipairs(self.forwardnodes) do
    node.data.forwardNodeId = node.id
  end
  list_modules(self)
  self.output, self.gradInput = outnode.data.input, nil
end

function gModule:runForwardFunction(method, input)
  self.output = plan.forward(self, method, input)
  return self.output
end

function gModule:updateOutput(input)
  return self:runForwardFunction('updateOutput', input)
end

function gModule:updateGradInput(_, gradOutput)
  self.gradInput = plan.backward(self, gradOutput)
  return self.gradInput
end

function gModule:accGradParameters(_, _, scale)
  plan.accumulate(self, 'accGradParameters', scale)
end

function gModule:accUpdateGradParameters(_, _, rate)
  plan.accumulate(self, 'accUpdateGradParameters', rate)
end

-- Calls action(module, counterpart) for each module and that of a graph with the same shape.
function gModule:map(other, action)
  for i, node in ipairs(self.forwardnodes) do
    local twin = other.forwardnodes[i] or raise('map: the graphs differ in shape')
    if node.data.module then
      action(node.data.module, twin.data.module)
    end
  end
end

function gModule:replace(callback)
  local replacement = callback(self)
  each_module(self, function(data, i)
    data.module = data.module:replace(callback)
    self.modules[i] = data.module
  end)
  return replacement
end

local STATE = { 'input', 'gradOutput', 'gradOutputBuffer' }

function gModule:type(name, cache)
  if not name then
    return self._type
  end
  cache = cache or {}
  for _, node in ipairs(self.forwardnodes) do
    for _, field in ipairs(STATE) do
      node.data[field] = nn.utils.recursiveType(node.data[field], name, cache)
    end
  end
  each_module(self, function(data, i)
    if not rawequal(data.module, self.modules[i]) then
      data.module:type(name, cache)
    end
  end)
  return parent.type(self, name, cache)
end

function gModule:clearState()
  for _, node in ipairs(self.forwardnodes) do
    for _, field in ipairs(STATE) do
      node.data[field] = nil
    end
  end
  return parent.clearState(self)
end

-- Early versions of Torch7 saved no list of modules.
function gModule:read(file)
  parent.read(self, file)
  if not self.modules then
    list_modules(self)
  end
end

function gModule:__tostring__()
  return self.name or torch.type(self)
end
