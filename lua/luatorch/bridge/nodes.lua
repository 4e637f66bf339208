-- Runs an nn module as a node of the autograd graph, for luatorch/_lua/autograd/module.py.
local copied = require('luatorch.bridge.models').copied

local nodes = {}

local function layers_of(module)
  return module.listModules and module:listModules() or {}
end

local last_run_by = setmetatable({}, { __mode = 'kv' }) -- layer -> the module that held it

-- The modules whose state a pass of this one overwrites: itself, and those that share its layers.
function nodes.claim_layers(module)
  local affected, seen = { module }, { [module] = true }
  for _, layer in ipairs(layers_of(module)) do
    local other = last_run_by[layer]
    if other and not seen[other] then
      affected[#affected + 1], seen[other] = other, true
    end
    last_run_by[layer] = module
  end
  return affected
end

local function is_same(a, b)
  if torch.isTensor(a) then
    return torch.type(a) == torch.type(b)
      and (a:equal(b) or a:isSameSizeAs(b) and a:ne(b):equal(a:ne(a):cmul(b:ne(b))))
  elseif type(a) == 'table' and type(b) == 'table' then
    for i = 1, math.max(#a, #b) do
      if not is_same(a[i], b[i]) then
        return false
      end
    end
    return true
  end
  return a == b or a ~= a and b ~= b
end

-- A copy of the output, and whether each layer was training. The latter also holds the module's own
-- output, by which backward knows whether it has run since.
local function forward(module, ...)
  local output, modes = module:forward(...), {}
  for i, layer in ipairs(layers_of(module)) do
    modes[i] = layer.train
  end
  modes.output = copied(module.output)
  return copied(output), modes
end

-- The same, with `generator`, if there is one, as the default for random numbers.
function nodes.forward_drawing_from(generator, ...)
  if not generator then
    return forward(...)
  end
  local own = torch._gen
  torch._gen = generator
  local ok, output, modes = pcall(forward, ...)
  torch._gen = own
  if not ok then
    error(output, 0)
  end
  return output, modes
end

local function swap_modes(layers, modes)
  for i, layer in ipairs(layers) do
    layer.train, modes[i] = modes[i], layer.train
  end
end

-- Calls a method in the modes that `forward` saw: they may have been switched since.
function nodes.call_as_before(module, modes, method, ...)
  if modes.output and not is_same(modes.output, module.output) then
    local message = '%s has run again outside the graph, so the state that backward needs is gone: '
      .. 'call its forward after backward, or call a clone'
    error(message:format(torch.type(module)), 0)
  end
  modes.output = nil -- a backward pass may use the output as scratch space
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
