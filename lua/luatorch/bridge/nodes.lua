-- Runs an nn module as a node of the autograd graph, for luatorch/_lua/autograd/module.py.
local copied = require('luatorch.bridge.models').copied

local nodes = {}

local function layers_of(module)
  return module.listModules and module:listModules() or {}
end

-- A copy of the output, and whether each layer was training.
function nodes.forward(module, ...)
  local output, modes = module:forward(...), {}
  for i, layer in ipairs(layers_of(module)) do
    modes[i] = layer.train
  end
  return copied(output), modes
end

local function swap_modes(layers, modes)
  for i, layer in ipairs(layers) do
    layer.train, modes[i] = modes[i], layer.train
  end
end

-- Calls a method in the modes that `forward` saw: they may have been switched since.
function nodes.call_as_before(module, modes, method, ...)
  local layers = layers_of(module)
  swap_modes(layers, modes)
  local ok, result = pcall(module[method], module, ...)
  swap_modes(layers, modes)
  if not ok then
    error(result, 0)
  end
  return result
end

-- Both lists, which are empty if the module learns nothing.
function nodes.parameters(module)
  local parameters, gradients
  if module.parameters then
    parameters, gradients = module:parameters()
  end
  return parameters or {}, gradients or {}
end

local function share(copies, originals)
  for i, tensor in ipairs(originals) do
    copies[i]:set(tensor)
  end
end

-- A copy that keeps what the last `forward` left behind, and shares parameters and gradients.
function nodes.snapshot(module)
  local copy = module:clone()
  local parameters, gradients = nodes.parameters(module)
  local parameter_copies, gradient_copies = nodes.parameters(copy)
  share(parameter_copies, parameters)
  share(gradient_copies, gradients)
  return copy
end

return nodes
