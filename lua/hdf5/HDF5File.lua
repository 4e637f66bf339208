-- An open HDF5 file, as hdf5.open gives it. It is the group '/', and can be passed to workers.
local paths = require('paths')
local raise = require('luatorch.errors').raise
local service = require('hdf5.service')

local File, parent = torch.class('hdf5.HDF5File', 'hdf5.HDF5Group')

local MODES = { r = true, ['r+'] = true, a = true, w = true, ['w-'] = true }

function File:__init(filename, mode)
  if type(filename) ~= 'string' then
    raise('hdf5.open: expected a file name, got %s', torch.type(filename))
  elseif not MODES[mode or 'a'] then
    raise("Unknown mode '%s' for hdf5.open(): use r, r+, a, w or w-", tostring(mode))
  end
  filename = paths.concat(filename:find('^~/') and paths.home .. filename:sub(2) or filename)
  parent.__init(self, service.open(filename, mode or 'a'), '/', filename)
end

-- Its absolute path.
function File:filename()
  return self._filename
end

-- Makes what was written take effect. If a write failed, this raises and the file stays as it was.
function File:close()
  service.close(self._token)
end

function File:__tostring__()
  return ('[HDF5File: %s]'):format(self._filename)
end
