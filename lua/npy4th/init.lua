-- NumPy's .npy and .npz files. Numbers load as the tensor type of their width.
local datafiles = require('luatorch.bridge.datafiles')
local host = require('luatorch.bridge.host')
local raise = require('luatorch.errors').raise

local service = host.import('npy')

local npy4th = {}

-- The tensor in a .npy file.
function npy4th.loadnpy(filename)
  return (service.load_npy(datafiles.name('npy4th.loadnpy', filename)))
end

-- The tensors in a .npz file, by name.
function npy4th.loadnpz(filename)
  return (service.load_npz(datafiles.name('npy4th.loadnpz', filename)))
end

-- npy4th.savenpy(filename, tensor [, mode = 'w'])
-- Writes a .npy file, or with the mode 'a' adds rows to it.
function npy4th.savenpy(filename, tensor, mode)
  local caller = 'npy4th.savenpy'
  if mode ~= nil and mode ~= 'w' and mode ~= 'a' then
    raise("%s: the mode is 'w' or 'a', got %s", caller, tostring(mode))
  end
  service.save_npy(datafiles.name(caller, filename), datafiles.tensor(caller, tensor), mode == 'a')
end

return npy4th
