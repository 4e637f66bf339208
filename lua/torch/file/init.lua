-- torch.DiskFile, torch.PipeFile and torch.MemoryFile.
local ffi = require('ffi')
local class = require('luatorch.class')
local streams = require('torch.file.stream')
local raise = require('luatorch.errors').raise
require('torch.file.File')

local state_of = streams.state_of

local function checked_mode(mode, default)
  mode = mode == nil and default or mode == 'wr' and 'rw' or mode
  if mode ~= 'r' and mode ~= 'w' and mode ~= 'rw' then
    raise("file mode should be 'r','w' or 'rw', got %s", tostring(mode))
  end
  return mode
end

local function collect(file)
  pcall(streams.finish, file, false)
end

local function define(name, parent, description, construct)
  local metatable = class.newmetatable(name, parent, construct, collect)
  function metatable:__tostring__()
    local state = state_of(self)
    return (name .. description):gsub('%u%u+', {
      NAME = state.name,
      STATUS = state.open and 'open' or 'closed',
      MODE = streams.mode_letters(state.stream.readable, state.stream.writable),
    }) .. ''
  end
  return metatable
end

local function long_size(self, size)
  if size ~= 0 and size ~= 4 and size ~= 8 then
    raise('Invalid long size specified: expected 0, 4 or 8, got %s', tostring(size))
  end
  state_of(self).stream.short_longs = size == 4
  return self
end

-- torch.DiskFile(name [, mode [, quiet]])
-- A file on disk. `mode` is 'r', the default, 'w' or 'rw'. A quiet file raises no errors.
local DiskFile = define(
  'torch.DiskFile',
  'torch.File',
  ' on <NAME> [status: STATUS -- mode MODE]',
  function(name, mode, quiet)
    return streams.open_disk(name, checked_mode(mode, 'r'), quiet)
  end
)

DiskFile.longSize = long_size

function DiskFile.isLittleEndianCPU()
  return ffi.abi('le')
end

function DiskFile.isBigEndianCPU()
  return ffi.abi('be')
end

for order, swapped in pairs({ native = false, little = ffi.abi('be'), big = ffi.abi('le') }) do
  DiskFile[order .. 'EndianEncoding'] = function(self)
    state_of(self).stream.swapped = swapped
    return self
  end
end

function DiskFile:noBuffer()
  streams.stop_buffering(state_of(self).stream)
  return self
end

-- torch.PipeFile(command [, mode [, quiet]])
-- Reads the output of a shell command or, with the mode 'w', writes its input.
define(
  'torch.PipeFile',
  'torch.DiskFile',
  ' on <NAME> [status: STATUS -- mode: MODE]',
  function(command, mode, quiet)
    if mode ~= nil and mode ~= 'r' and mode ~= 'w' then
      raise("file mode should be 'r','w', got %s", tostring(mode))
    end
    return streams.open_pipe(command, mode or 'r', quiet)
  end
)

-- torch.MemoryFile([storage] [, mode])
-- A file in a CharStorage, which ends with a zero byte. `mode` is 'r', 'w' or 'rw', the default.
local MemoryFile = define(
  'torch.MemoryFile',
  'torch.File',
  ' [status: STATUS -- mode: MODE]',
  function(storage, mode)
    if storage == nil or type(storage) == 'string' then
      storage, mode = torch.CharStorage({ 0 }), storage
    elseif class.typename(storage) ~= 'torch.CharStorage' then
      raise('MemoryFile: expected a mode or a torch.CharStorage, got %s', class.type(storage))
    elseif #storage == 0 or storage[#storage] ~= 0 then
      raise('provided CharStorage must be terminated by 0')
    end
    return streams.open_memory(storage, checked_mode(mode, 'rw'), true)
  end
)

MemoryFile.longSize = long_size

function MemoryFile:storage()
  local state = state_of(self)
  state.storage = state.storage or state.text and torch.CharStorage():string(state.text)
  return state.storage or raise('attempt to use a closed file')
end
