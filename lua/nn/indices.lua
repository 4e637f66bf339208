-- A layer's buffer for indices into `input`: `present`, if that is of the right type. A Cuda tensor's
-- indices stay on its device.
return function(input, present)
  local name = torch.isTensor(input) and input.__indexType or 'torch.LongTensor'
  return torch.type(present) == name and present or torch.getmetatable(name).new()
end
