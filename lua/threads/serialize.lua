-- Values travel between threads as copies, in the format of torch.save.
local serialize = {}

-- A CharStorage that holds the value.
function serialize.save(value)
  return torch.serializeToStorage(value)
end

function serialize.load(storage)
  return torch.deserializeFromStorage(storage)
end

return serialize
