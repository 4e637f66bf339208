-- Version 0.1 wrote Cuda tensors under their host classes. Only a layer's `_type` says what they
-- were, and this makes them that again.
local class = require('luatorch.class')
local handles = require('luatorch.ffi.handles')
local service = require('luatorch.bridge.host').import('cuda')
local types = require('luatorch.cuda.types')

-- In place, since other objects of the file refer to this one.
local function become_cuda(object, device)
  handles.storage_header(object).device = device
  debug.setmetatable(object, types.twins[getmetatable(object)])
end

local function move_storage(tensor)
  local storage = tensor:storage()
  if types.twins[getmetatable(storage)] then
    become_cuda(storage, types.on_host and types.device or service.move_to_gpu(storage))
  end
end

-- `objects` has everything that was read from one file.
return function(objects)
  for _, value in next, objects do
    if torch.isTensor(value) and handles.tensor_header(value).device ~= 0 then
      return -- a later version wrote it, or cutorch
    end
  end
  for _, layer in next, objects do
    local stored = type(layer) == 'table' and class.metatables[rawget(layer, '_type')]
    for _, value in next, stored and class.typename(layer) and layer or {} do
      if types.twins[getmetatable(value)] == stored and torch.isTensor(value) then
        move_storage(value)
        become_cuda(value, types.device)
      end
    end
  end
  -- Flattened parameters lie outside the layers, and share their storages.
  for _, value in next, objects do
    local storage = torch.isTensor(value) and value:storage()
    local device = storage and handles.storage_header(storage).device or 0
    if device ~= 0 and types.twins[getmetatable(value)] then
      become_cuda(value, device)
    elseif device ~= 0 then
      handles.tensor_header(value).device = device
    end
  end
end
