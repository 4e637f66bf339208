-- Loads Caffe's networks as nn modules: see loadcaffe.load.
require('nn')
local host = require('luatorch.bridge.host')
local layers = require('loadcaffe.layers')
local raise = require('luatorch.errors').raise
local settings = require('loadcaffe.settings')

_G.loadcaffe = {}

local function known_types()
  local names = {}
  for name in pairs(layers) do
    names[#names + 1] = name
  end
  return table.concat(names, ' ')
end

-- Caffe's BatchNorm and the Scale after it are one layer in nn.
local function with_scales_merged(steps)
  local readers, merged = {}, {}
  for _, step in ipairs(steps) do
    for _, value in ipairs(step.inputs) do
      readers[value] = (readers[value] or 0) + 1
    end
  end
  for _, step in ipairs(steps) do
    local last, input = merged[#merged], step.inputs[1]
    local follows = last
      and last.type == 'BatchNorm'
      and not last.scale
      and last.outputs[1] == input
    if step.type == 'Scale' and follows and readers[input] == 1 then
      last.scale, last.outputs = step, step.outputs
    else
      merged[#merged + 1] = step
    end
  end
  return merged
end

-- Gives each step its list of `modules`.
local function build(network, backend)
  for _, step in ipairs(network.steps) do
    if #step.inputs > 1 and step.type ~= 'Concat' and step.type ~= 'Eltwise' then
      settings.refuse(step, 'has %d inputs, and only one is supported', #step.inputs)
    elseif #step.outputs > 1 and step.type ~= 'Slice' then
      settings.refuse(step, 'has %d outputs, and only one is supported', #step.outputs)
    end
    local rank = network.ranks[step.inputs[1]]
    local module, new_rank, before = layers[step.type](step, rank, backend, network.is_chain)
    module.name = step.name
    step.modules = before and { before, module } or { module }
    for _, value in ipairs(step.outputs) do
      network.ranks[value] = new_rank or rank
    end
  end
end

local function as_sequence(network)
  local net = nn.Sequential()
  for _, step in ipairs(network.steps) do
    for _, module in ipairs(step.modules) do
      net:add(module)
    end
  end
  return net
end

local function as_graph(network)
  require('nngraph')
  local nodes = {}
  local function nodes_of(values)
    local list = {}
    for i, value in ipairs(values) do
      list[i] = nodes[value]
    end
    return list
  end
  for _, value in ipairs(network.inputs) do
    nodes[value] = nn.Identity()()
  end
  for _, step in ipairs(network.steps) do
    local parents = nodes_of(step.inputs)
    for i, parent in ipairs(parents) do
      for j = 1, i - 1 do -- nngraph takes each parent once
        parents[i] = parents[j] == parent and nn.Identity()(parent) or parents[i]
      end
    end
    for _, module in ipairs(step.modules) do
      parents = { module(parents):annotate({ name = module.name }) }
    end
    for i, value in ipairs(step.outputs) do
      nodes[value] = #step.outputs > 1 and nn.SelectTable(i)(parents) or parents[1]
    end
  end
  return nn.gModule(nodes_of(network.inputs), nodes_of(network.outputs))
end

-- loadcaffe.load(prototxt, caffemodel [, backend = 'nn'])
-- The network as an nn.Sequential, or as an nn.gModule if it branches. Each layer has its Caffe
-- `name`. The backends 'cudnn' and 'ccn2' put it on the GPU; any other gives nn's layers on the CPU.
function loadcaffe.load(prototxt, caffemodel, backend)
  if type(prototxt) ~= 'string' or type(caffemodel) ~= 'string' then
    local message =
      'loadcaffe.load: expected the names of a .prototxt and a .caffemodel, got %s and %s'
    raise(message, torch.type(prototxt), torch.type(caffemodel))
  end
  local on_gpu = backend == 'cudnn' or backend == 'ccn2'
  if on_gpu then
    require(backend == 'cudnn' and 'cudnn' or 'cunn')
  end
  local network = host.import('caffe').read(prototxt, caffemodel, known_types())
  print('Successfully loaded ' .. caffemodel)
  for _, layer in ipairs(network.left_out) do
    print(("loadcaffe: left out '%s', which serves Caffe's training"):format(layer))
  end
  network.steps = with_scales_merged(network.steps)
  build(network, backend == 'cudnn' and cudnn or nn)
  local net = network.is_chain and as_sequence(network) or as_graph(network)
  return on_gpu and net:cuda() or net
end

return loadcaffe
