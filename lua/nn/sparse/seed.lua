-- The random initialisation that the sparse linear layers share.
return function(weight, bias, inputs, stdv)
  local bound = stdv and stdv * math.sqrt(3) or 1 / math.sqrt(inputs)
  weight:uniform(-bound, bound)
  bias:uniform(-bound, bound):mul(1e-6)
end
