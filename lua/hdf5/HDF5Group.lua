-- A folder in an HDF5 file. A name is a path such as 'train/labels', or a list of its parts.
local datafiles = require('luatorch.bridge.datafiles')
local raise = require('luatorch.errors').raise
local service = require('hdf5.service')

local Group = torch.class('hdf5.HDF5Group')

function Group:__init(token, name, filename)
  self._token, self._name, self._filename, self._kinds = token, name, filename, {}
end

local function below(parent, name)
  if type(name) == 'table' then
    name = table.concat(name, '/')
  elseif type(name) ~= 'string' and type(name) ~= 'number' then
    raise('hdf5: expected the name of a data set or group, got %s', torch.type(name))
  end
  return ((parent .. '/' .. name):gsub('/+', '/'):gsub('(.)/$', '%1'))
end

-- Loaders look up one name for each sample, and nothing is ever removed from a file.
local function find(group, name)
  local kind = group._kinds[name] or service.kind(group._token, name)
  group._kinds[name] = kind
  local class = kind == 'group' and hdf5.HDF5Group or kind == 'dataset' and hdf5.HDF5DataSet
  return class and class(group._token, name, group._filename) or nil
end

-- The data set or group of that name.
function Group:read(name)
  name = below(self._name, name or '')
  return find(self, name)
    or raise("HDF5Group:read() - no such child '%s' for %s", name:sub(2), self._filename)
end

-- Everything in it, as nested tables of tensors.
function Group:all()
  return service.all(self._token, self._name)
end

-- Calls `store(name, tensor)` for the tensor, or for each one in the nested tables.
local function each_tensor(token, name, data, store)
  if torch.isTensor(data) then
    store(name, datafiles.tensor('hdf5', data))
  elseif type(data) == 'table' then
    service.make_group(token, name)
    for key, value in pairs(data) do
      each_tensor(token, below(name, key), value, store)
    end
  else
    raise("hdf5: cannot write '%s': expected a tensor or a table, got %s", name, torch.type(data))
  end
end

-- Stores a tensor, or a table of them as a group. `options` is an hdf5.DataSetOptions.
function Group:write(name, data, options)
  if options ~= nil and not torch.isTypeOf(options, 'hdf5.DataSetOptions') then
    raise('hdf5: expected an hdf5.DataSetOptions, got %s', torch.type(options))
  end
  options = options or {}
  each_tensor(self._token, below(self._name, name), data, function(path, tensor)
    service.write(self._token, path, tensor, options._deflate, unpack(options._chunking or {}))
  end)
end

-- Adds rows to data sets that were written in chunks.
function Group:append(name, data)
  each_tensor(self._token, below(self._name, name), data, function(path, tensor)
    service.append(self._token, path, tensor)
  end)
end

-- The group of that name, which is made if need be.
function Group:getOrCreateChild(name)
  local path = below(self._name, name)
  if service.kind(self._token, path) ~= 'group' then
    service.make_group(self._token, path)
  end
  return find(self, path)
end

Group.createChild = Group.getOrCreateChild

-- Only the file has to be closed.
function Group:close()
  return self
end

-- Without these, sending a group to a worker would call its `write` and `read`.
function Group:__write(file)
  file:writeObject({ self._token, self._name, self._filename })
end

function Group:__read(file)
  Group.__init(self, unpack(file:readObject()))
end

-- Scripts list a file's contents through these fields.
function Group:__index__(key)
  if key == '_rootGroup' then
    return find(self, '/'), true
  elseif key == '_children' then
    local children = {}
    for _, name in ipairs(service.names(self._token, self._name)) do
      children[name] = find(self, below(self._name, name))
    end
    return children, true
  end
  return false
end

function Group:__tostring__()
  return ('[HDF5Group %s]'):format(self._name)
end
