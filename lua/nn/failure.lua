-- Errors in networks: which layer failed, where it sits, and what it was given.
local errors = require('luatorch.errors')

local failure = {}

local MOST_LISTED, DEEPEST = 6, 3

-- A short description of a layer's argument, such as "{FloatTensor 2x3, number}".
function failure.describe(value, depth)
  depth = depth or 1
  if torch.isTensor(value) then
    local name = torch.type(value):gsub('^torch%.', '')
    return value:dim() == 0 and 'empty ' .. name
      or name .. ' ' .. table.concat(value:size():totable(), 'x')
  elseif torch.type(value) ~= 'table' then
    return torch.type(value)
  elseif depth > DEEPEST then
    return '{...}'
  end
  local parts = {}
  for i = 1, math.min(#value, MOST_LISTED) do
    parts[i] = failure.describe(value[i], depth + 1)
  end
  parts[#parts + 1] = #value > MOST_LISTED and ('... (%d in all)'):format(#value) or nil
  return '{' .. table.concat(parts, ', ') .. '}'
end

-- Raises "<class>: expected <wanted>, got <value>". With further arguments, `wanted` is a format.
function failure.expected(module, value, wanted, ...)
  wanted = select('#', ...) > 0 and wanted:format(...) or wanted
  errors.raise('%s: expected %s, got %s', torch.type(module), wanted, failure.describe(value))
end

-- The error that is on its way out of nested containers: its text as raised, and without the line.
local raised, account

-- A message handler. The stack below a container is gone once the error is raised again, so the
-- frames of the user's own layers move into the message.
function failure.capture(problem)
  errors.witness()
  if type(problem) ~= 'string' or problem == raised then
    return problem
  end
  local lines = { problem }
  for line in errors.traceback(2):gmatch('\n(\t[^\n]*)') do
    lines[#lines + 1] = not line:find('^\t%[C%]') and line or nil
  end
  return table.concat(lines, '\n', 1, #lines > 2 and #lines or 1)
end

local function title(module)
  local ok, text = pcall(tostring, module)
  return ok and not text:find('\n') and text or torch.type(module)
end

local REAL = { ['torch.FloatTensor'] = true, ['torch.DoubleTensor'] = true }

local function type_advice(module, input)
  local given, own = torch.type(type(input) == 'table' and input[1] or input), module._type
  local differ = REAL[given] and REAL[own] and given ~= own
  return differ and (" (the layer's type is %s)"):format(own) or ''
end

local function call_summary(module, method, input, gradOutput)
  local summary = ('%s failed in %s, given %s%s'):format(
    title(module),
    method,
    failure.describe(input),
    type_advice(module, input)
  )
  return gradOutput and summary .. ' and gradOutput ' .. failure.describe(gradOutput) or summary
end

-- Raises again what `capture` returned, under the line `place`. Error objects pass unchanged.
function failure.rethrow(problem, place, module, method, input, gradOutput)
  if type(problem) ~= 'string' then
    error(problem, 0)
  elseif problem ~= raised then
    account = call_summary(module, method, input, gradOutput) .. ':\n' .. problem
  end
  account = place .. ':\n' .. account
  raised = errors.position() .. '\n' .. account
  error(raised, 0)
end

function failure.require_module(container, module)
  if type(module) ~= 'table' and type(module) ~= 'userdata' or torch.isTensor(module) then
    failure.expected(container, module, 'a module to add')
  end
end

return failure
