-- Runs a gModule from flat lists of steps, which say where each result goes. A plan depends only on
-- the wiring: modules are read from the nodes on every pass, since users replace them. Plans live
-- outside their gModules, so that they are never saved or cloned.
local failure = require('nn.failure')
local nested = require('nn.nested')
local raise = require('luatorch.errors').raise

local capture = failure.capture

local plan = {}

local plans = setmetatable({}, { __mode = 'k' })

-- A step has its node's `data`. Its result goes to the `input` of each of its `consumers` at the
-- position in `inputSlots`; its gradients go to the `gradOutput` of each of its `sources` at the
-- position in `gradientSlots`, of which it has `terms` itself.
local function build(network)
  local forward, backward, steps = {}, {}, {}
  for i, node in ipairs(network.forwardnodes) do
    local data = node.data
    local step = { data = data, node = node, consumers = {}, inputSlots = {}, terms = 0 }
    step.sources, step.gradientSlots, step.arity = data.mapindex, {}, #data.mapindex
    for k, child in ipairs(node.children) do
      step.consumers[k], step.inputSlots[k] = child.data, child.data.mapindex[data]
    end
    forward[i], steps[data] = step, step
  end
  for i, node in ipairs(network.backwardnodes) do
    local step = steps[node.data]
    for k, source in ipairs(step.sources) do
      -- The parts of a split fill one table between them.
      steps[source].terms = node.data.selectindex and 1 or steps[source].terms + 1
      step.gradientSlots[k] = steps[source].terms
    end
    backward[i] = step
  end
  local first, last = steps[network.innode.data], steps[network.outnode.data]
  first.arity = network.nInputs or #network.innode.children
  return {
    nodes = network.forwardnodes,
    forward = forward,
    backward = backward,
    first = first,
    last = last,
  }
end

local function plan_of(network)
  local existing = plans[network]
  if not existing or existing.nodes ~= network.forwardnodes then
    plans[network] = build(network)
  end
  return plans[network]
end

-- If set, it is called with the gModule and the node when a module fails.
plan.on_failure = nil

local function fail(network, step, problem, method, input, gradOutput)
  local annotations = step.data.annotations or {}
  local place = ('In node %d%s of %s, declared at %s'):format(
    step.node.id,
    annotations.name and (' (%s)'):format(annotations.name) or '',
    network.name or torch.type(network),
    (annotations._debugLabel or '?'):gsub('^%[(.*)%](:%d+)_.*', '%1%2')
  )
  if plan.on_failure then
    plan.on_failure(network, step.node)
  end
  failure.rethrow(problem, place, step.data.module, method, input, gradOutput)
end

local function call(network, step, method, input, gradOutput, scale)
  local module = step.data.module
  local action = type(method) == 'string' and module[method] or method
  local ok, result = xpcall(action, capture, module, input, gradOutput, scale)
  if not ok then
    fail(network, step, result, method, input, gradOutput)
  end
  return result
end

local function put(data, field, slot, value)
  local list = data[field]
  if not list then
    list = {}
    data[field] = list
  end
  list[slot] = value
end

-- One input stands for itself, and several are a table.
local function input_of(step)
  local inputs = step.data.input
  if step.arity == 1 then
    return inputs[1]
  end
  return inputs or {}
end

local function accept_input(step, input)
  if step.arity == 1 then
    return put(step.data, 'input', 1, input)
  elseif type(input) ~= 'table' then
    raise('expecting table of %d inputs, got %s', step.arity, failure.describe(input))
  elseif #input ~= step.arity then
    raise('Got %d inputs instead of %d', #input, step.arity)
  end
  for i = 1, step.arity do
    put(step.data, 'input', i, input[i])
  end
end

local function check_split(data, value)
  if type(value) ~= 'table' or #value ~= data.nSplitOutputs then
    local given = type(value) == 'table' and #value .. ' outputs' or failure.describe(value)
    raise('split(%d) cannot split %s', data.nSplitOutputs, given)
  end
end

-- `method` is the name of the modules' method, or a function of a module and its input.
function plan.forward(network, method, input)
  local current = plan_of(network)
  accept_input(current.first, input)
  local steps, value = current.forward, nil
  for i = 1, #steps do
    local step = steps[i]
    local data, consumers = step.data, step.consumers
    value = input_of(step)
    if data.module then
      value = call(network, step, method, value)
    elseif data.selectindex then
      value = value[data.selectindex]
    elseif data.nSplitOutputs then
      check_split(data, value)
    end
    for k = 1, #consumers do
      put(consumers[k], 'input', step.inputSlots[k], value)
    end
  end
  return value
end

local function sum_gradients(step)
  local data = step.data
  local terms = data.gradOutput
  if step.terms <= 1 then
    return terms[1]
  end
  local total = nested.add(data.gradOutputBuffer, terms[1], terms[2])
  for k = 3, step.terms do
    total = nested.add(total, total, terms[k])
  end
  data.gradOutputBuffer = total
  return total
end

local function distribute(step, gradient)
  local sources, index = step.sources, step.data.selectindex
  if index then
    local terms = sources[1].gradOutput
    local parts = terms and terms[1] or {}
    parts[index] = gradient
    put(sources[1], 'gradOutput', 1, parts)
  elseif #sources == 1 then
    put(sources[1], 'gradOutput', step.gradientSlots[1], gradient)
  else
    for k = 1, #sources do
      put(sources[k], 'gradOutput', step.gradientSlots[k], gradient and gradient[k])
    end
  end
end

local function require_state(data, field, pass)
  if not data[field] or next(data[field]) == nil then
    raise('nn.gModule: %s must be called first', pass)
  end
end

function plan.backward(network, gradOutput)
  local current = plan_of(network)
  local steps, last, gradient = current.backward, current.last, nil
  require_state(last.data, 'input', 'forward')
  if last.arity > 1 and (type(gradOutput) ~= 'table' or #gradOutput ~= last.arity) then
    local given = type(gradOutput) == 'table' and #gradOutput or failure.describe(gradOutput)
    raise('Got %s gradOutputs instead of %d', given, last.arity)
  end
  put(last.data, 'gradOutput', 1, gradOutput)
  for i = 1, #steps do
    local step = steps[i]
    local total = sum_gradients(step)
    if step.data.module then
      total = call(network, step, 'updateGradInput', input_of(step), total)
    elseif step == current.first then
      gradient = total
    end
    distribute(step, total)
  end
  return gradient
end

-- Calls a method such as accGradParameters with what the last two passes gave each module.
function plan.accumulate(network, method, scale)
  local steps = plan_of(network).backward
  if not network.outnode.data.gradOutput then
    raise('nn.gModule: updateGradInput must be called before %s', method)
  end
  for i = 1, #steps do
    local step = steps[i]
    local data = step.data
    if data.module then
      local gradOutput = step.terms > 1 and data.gradOutputBuffer or data.gradOutput[1]
      call(network, step, method, input_of(step), gradOutput, scale)
    end
  end
end

return plan
