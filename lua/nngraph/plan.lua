-- Runs a gModule from flat lists of steps, which say where each operand comes from. The steps depend
-- only on the wiring, so the clones of a recurrent cell share them, and find them in the cache.
-- Modules are read from the nodes on every pass, since users replace them. Plans live outside their
-- gModules, so that they are never saved or cloned.
local failure = require('nn.failure')
local footprint = require('nngraph.footprint')
local nested = require('nn.nested')
local new_table = require('table.new')
local raise = require('luatorch.errors').raise
local raw_next = require('luatorch.compat52.order').raw_next

local capture, no_parameters = failure.capture, nn.Module.accGradParameters

local plan = {}

local plans = setmetatable({}, { __mode = 'k' })

local wirings = setmetatable({}, { __mode = 'v' })

-- A step is for the node at `place` in the forward order. Its inputs are the results of the nodes at
-- the places in `sources`. Its gradients go to their `gradOutput`, at the positions in `slots`; it has
-- `terms` of those itself.
local function wire(network)
  local forward, backward, places, summary = {}, {}, {}, {}
  for place, node in ipairs(network.forwardnodes) do
    places[node.data] = place
    forward[place] =
      { place = place, sources = {}, slots = {}, terms = 0, arity = #node.data.mapindex }
  end
  for i, node in ipairs(network.backwardnodes) do
    local step = forward[places[node.data]]
    step.index, step.parts = node.data.selectindex, node.data.nSplitOutputs
    for k, data in ipairs(node.data.mapindex) do
      local source = forward[places[data]]
      -- The parts of a split fill one table between them.
      source.terms = step.index and 1 or source.terms + 1
      step.sources[k], step.slots[k] = source.place, source.terms
    end
    backward[i] = step
    summary[i] = ('%d %d %d %s'):format(
      step.place,
      step.index or 0,
      step.parts or 0,
      table.concat(step.sources, ' ')
    )
  end
  local first, last = forward[places[network.innode.data]], forward[places[network.outnode.data]]
  first.arity = network.nInputs or #network.innode.children
  local key = ('%d %d %d;%s'):format(
    first.place,
    first.arity,
    last.place,
    table.concat(summary, ';')
  )
  local wiring = wirings[key]
    or { forward = forward, backward = backward, first = first, last = last }
  wirings[key] = wiring
  return wiring
end

local function build(network)
  local data = {}
  for place, node in ipairs(network.forwardnodes) do
    data[place] = node.data
  end
  return {
    nodes = network.forwardnodes,
    wiring = wire(network),
    data = data,
    footprint = footprint.new(),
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

local function fail(network, place, problem, method, input, gradOutput)
  local node = network.forwardnodes[place]
  local annotations = node.data.annotations or {}
  local where = ('In node %d%s of %s, declared at %s'):format(
    node.id,
    annotations.name and (' (%s)'):format(annotations.name) or '',
    network.name or torch.type(network),
    (annotations._debugLabel or '?'):gsub('^%[(.*)%](:%d+)_.*', '%1%2')
  )
  if plan.on_failure then
    plan.on_failure(network, node)
  end
  failure.rethrow(problem, where, node.data.module, method, input, gradOutput)
end

local function call(network, step, module, method, input, gradOutput, scale)
  local action = type(method) == 'string' and module[method] or method
  local ok, result = xpcall(action, capture, module, input, gradOutput, scale)
  if not ok then
    fail(network, step.place, result, method, input, gradOutput)
  end
  return result
end

local function put(data, field, slot, value)
  local list = data[field]
  if not list then
    list = new_table(2, 0) -- in one piece of memory with its items
    data[field] = list
  end
  list[slot] = value
end

-- One input stands for itself, and several are a table.
local function input_of(step, data)
  local inputs = data.input
  if step.arity == 1 then
    return inputs[1]
  end
  return inputs or {}
end

local function accept_input(step, data, input)
  if step.arity == 1 then
    return put(data, 'input', 1, input)
  elseif type(input) ~= 'table' then
    raise('expecting table of %d inputs, got %s', step.arity, failure.describe(input))
  elseif #input ~= step.arity then
    raise('Got %d inputs instead of %d', #input, step.arity)
  end
  for i = 1, step.arity do
    put(data, 'input', i, input[i])
  end
end

local function check_split(data, value)
  if type(value) ~= 'table' or #value ~= data.nSplitOutputs then
    local given = type(value) == 'table' and #value .. ' outputs' or failure.describe(value)
    raise('split(%d) cannot split %s', data.nSplitOutputs, given)
  end
end

-- The usual cases have no loop, which would end a LuaJIT trace.
local function gather_inputs(step, data, results)
  local sources = step.sources
  local count = #sources
  if count > 2 then
    for k = 1, count do
      put(data, 'input', k, results[sources[k]])
    end
  elseif count > 0 then
    put(data, 'input', 1, results[sources[1]])
    if count == 2 then
      data.input[2] = results[sources[2]]
    end
  end
end

-- `method` is the name of the modules' method, or a function of a module and its input.
function plan.forward(network, method, input)
  local current = plan_of(network)
  local steps, first, all = current.wiring.forward, current.wiring.first, current.data
  footprint.fetch(current.footprint, all)
  accept_input(first, all[first.place], input)
  local results, value = new_table(#steps, 0), nil
  for place = 1, #steps do
    local step, data = steps[place], all[place]
    gather_inputs(step, data, results)
    value = input_of(step, data)
    if step.index then
      value = value[step.index]
    elseif data.module then
      value = call(network, step, data.module, method, value)
    elseif step.parts then
      check_split(data, value)
    end
    results[place] = value
  end
  return value
end

local function sum_gradients(step, data)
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

local function distribute(step, all, gradient)
  local sources, slots = step.sources, step.slots
  if step.index then
    local split = all[sources[1]]
    local parts = split.gradOutput and split.gradOutput[1] or {}
    parts[step.index] = gradient
    put(split, 'gradOutput', 1, parts)
  elseif #sources == 1 then
    put(all[sources[1]], 'gradOutput', slots[1], gradient)
  elseif #sources == 2 then
    put(all[sources[1]], 'gradOutput', slots[1], gradient and gradient[1])
    put(all[sources[2]], 'gradOutput', slots[2], gradient and gradient[2])
  else
    for k = 1, #sources do
      put(all[sources[k]], 'gradOutput', slots[k], gradient and gradient[k])
    end
  end
end

local function require_state(data, field, pass)
  if not data[field] or raw_next(data[field]) == nil then
    raise('nn.gModule: %s must be called first', pass)
  end
end

function plan.backward(network, gradOutput)
  local current = plan_of(network)
  local wiring, all, gradient = current.wiring, current.data, nil
  local steps, last = wiring.backward, wiring.last
  footprint.fetch(current.footprint, all)
  require_state(all[last.place], 'input', 'forward')
  if last.arity > 1 and (type(gradOutput) ~= 'table' or #gradOutput ~= last.arity) then
    local given = type(gradOutput) == 'table' and #gradOutput or failure.describe(gradOutput)
    raise('Got %s gradOutputs instead of %d', given, last.arity)
  end
  put(all[last.place], 'gradOutput', 1, gradOutput)
  for i = 1, #steps do
    local step = steps[i]
    local data = all[step.place]
    local total = sum_gradients(step, data)
    if data.module then
      total = call(network, step, data.module, 'updateGradInput', input_of(step, data), total)
    elseif step == wiring.first then
      gradient = total
    end
    distribute(step, all, total)
  end
  return gradient
end

-- Calls a method such as accGradParameters with what the last two passes gave each module.
function plan.accumulate(network, method, scale)
  local current = plan_of(network)
  local steps, all = current.wiring.backward, current.data
  if not network.outnode.data.gradOutput then
    raise('nn.gModule: updateGradInput must be called before %s', method)
  end
  for i = 1, #steps do
    local step = steps[i]
    local data = all[step.place]
    local module = data.module
    if module and module[method] ~= no_parameters then
      local gradOutput = step.terms > 1 and data.gradOutputBuffer or data.gradOutput[1]
      call(network, step, module, method, input_of(step, data), gradOutput, scale)
    end
  end
end

return plan
