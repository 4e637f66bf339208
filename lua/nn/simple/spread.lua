-- How Add, CAdd and CMul line a parameter up with their input: element by element if the counts
-- agree, by repeating dimensions of size 1 if the dimension counts agree, else once per sample.
local expected = require('nn.failure').expected
local support = require('nn.support')

local spread = {}

local function repeats_to(parameter, input)
  if parameter:dim() ~= input:dim() then
    return false
  end
  for d = 1, input:dim() do
    if parameter:size(d) ~= 1 and parameter:size(d) ~= input:size(d) then
      return false
    end
  end
  return true
end

-- A view of `parameter` with as many elements as `input`.
function spread.over(module, parameter, input)
  support.require_tensor(module, input)
  local count = parameter:nElement()
  if count == input:nElement() then
    return parameter
  elseif repeats_to(parameter, input) then
    return parameter:expandAs(input)
  elseif count * input:size(1) ~= input:nElement() then
    local sizes = table.concat(parameter:size():totable(), 'x')
    expected(module, input, 'an input of size %s, or a batch of them', sizes)
  end
  return parameter:contiguous():view(1, count):expand(input:size(1), count)
end

-- Adds scale * terms to `gradient`, summed over what `over` repeated. `terms` has the input's sizes.
function spread.accumulate(gradient, scale, terms)
  if repeats_to(gradient, terms) then
    for d = 1, terms:dim() do
      terms = gradient:size(d) < terms:size(d) and terms:sum(d) or terms
    end
  elseif gradient:nElement() ~= terms:nElement() then
    terms = terms:sum(1)
  end
  gradient:add(scale or 1, terms)
end

return spread
