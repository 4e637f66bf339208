-- A tensor in an HDF5 file, as `file:read(name)` gives it. Nothing is loaded until you ask.
local raise = require('luatorch.errors').raise
local service = require('hdf5.service')

local DataSet = torch.class('hdf5.HDF5DataSet')

function DataSet:__init(token, name)
  self._token, self._name = token, name
end

-- The whole tensor. Text comes as a string, or as lists of them.
function DataSet:all()
  return service.all(self._token, self._name)
end

-- One part, with an index or a range {first, last} for each dimension. No dimension is dropped.
function DataSet:partial(...)
  local bounds = {}
  for d = 1, select('#', ...) do
    local first = select(d, ...)
    local last = first
    if type(first) == 'table' then
      first, last = first[1], first[2]
    end
    bounds[2 * d - 1], bounds[2 * d] = tonumber(first), tonumber(last)
    if not (bounds[2 * d - 1] and bounds[2 * d]) then
      raise('hdf5: argument #%d of partial is neither an index nor {first, last}', d)
    end
  end
  return service.partial(self._token, self._name, unpack(bounds))
end

-- The list of its sizes.
function DataSet:dataspaceSize()
  return service.sizes(self._token, self._name)
end

-- A function that makes an empty tensor of its type.
function DataSet:getTensorFactory()
  return torch.factory(torch.type(service.sample(self._token, self._name)))
end

-- Only the file has to be closed.
function DataSet:close()
  return self
end

function DataSet:__tostring__()
  return ('[HDF5DataSet %s]'):format(self._name)
end
