-- What modules and criteria have in common: they are copied and converted field by field.
local object = {}

function object.copy(original)
  local file = torch.MemoryFile('rw'):binary()
  file:writeObject(original)
  local copy = file:seek(1):readObject()
  file:close()
  return copy
end

-- Converts the tensors below `owner` to the type `name`. nn.utils.recursiveType explains `cache`.
function object.convert(owner, name, cache)
  local convert = nn.utils.recursiveType
  cache = cache or {}
  for field, value in pairs(owner) do
    owner[field] = convert(value, name, cache)
  end
  return owner
end

-- Gives a class a method for each of these tensor types: 'Float' makes float(), for FloatTensor.
function object.add_casts(class, ...)
  for _, element in ipairs({ ... }) do
    local name = ('torch.%sTensor'):format(element)
    class[element:gsub('^.', string.lower)] = function(self, cache)
      return self:type(name, cache)
    end
  end
end

return object
