-- `th --debug=nan`: stops after the first layer whose result has a NaN.
local children = require('nn.children')
local debugger = require('luatorch.debugging.debugger')
local frames = require('luatorch.debugging.frames')
local passes = require('luatorch.debugging.passes')

local nan = {}

local function has_nan(value, depth)
  depth = depth or 1
  if type(value) == 'number' then
    return value ~= value
  elseif torch.isTensor(value) then
    -- The sum is quick, but is also NaN where there are both infinities.
    return value.sum ~= nil
      and value:nElement() > 0
      and has_nan(value:sum())
      and value:ne(value):sum() > 0
  elseif torch.type(value) == 'table' and depth <= children.MOST_LEVELS then
    for _, part in next, value do
      if has_nan(part, depth + 1) then
        return true
      end
    end
  end
  return false
end

local function first_with_nan(names, ...)
  for i, name in ipairs(names) do
    if has_nan((select(i, ...))) then
      return name
    end
  end
end

local GRADIENTS = { 'gradWeight', 'gradBias' }
local has_stopped = false

local function position_of(layer)
  local keys = {}
  for _, outer in ipairs((select(2, frames.capture()))) do
    local layers, positions = children.of(outer)
    for i, inner in ipairs(layers) do
      if rawequal(inner, layer) then
        layer = outer
        table.insert(keys, 1, positions[i])
        break
      end
    end
  end
  return #keys > 0 and (' at position %s'):format(table.concat(keys, '.')) or ''
end

local function checked(method, kind)
  return function(self, input, second, ...)
    if has_stopped or debugger.is_stopped or type(self) ~= 'table' then
      return method(self, input, second, ...)
    end
    local second_name = children.is_layer(self) and 'gradOutput' or 'target'
    -- These are looked at first, since a layer may work in place.
    local cause = first_with_nan(
      { 'input', second_name, 'weight', 'bias' },
      input,
      second,
      self.weight,
      self.bias
    )
    -- A gradient that nothing has zeroed yet holds whatever was in its memory.
    local adds = kind == 'parameters'
      and not first_with_nan(GRADIENTS, self.gradWeight, self.gradBias)
    local results = table.pack(method(self, input, second, ...))
    local name = adds and first_with_nan(GRADIENTS, self.gradWeight, self.gradBias)
      or kind ~= 'parameters' and has_nan(results[1]) and kind
    if name and not has_stopped then
      has_stopped = true
      local title = passes.title(self)
      local variables = {
        'self',
        self,
        'input',
        input,
        name,
        adds and self[name] or results[1],
        second_name,
        second,
      }
      debugger.stop(
        ('%s%s has a NaN in its %s. %s'):format(
          title,
          position_of(self),
          name,
          cause and ('There was already one in its %s.'):format(cause) or 'It was given none.'
        ),
        frames.made_up(title, variables, second == nil and 3 or 4)
      )
    end
    return unpack(results, 1, results.n)
  end
end

function nan.watch()
  passes.watch(checked)
end

return nan
