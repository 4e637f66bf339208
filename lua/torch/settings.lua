-- Settings of the `torch` package: the default tensor type, the threads and the C header.
local native = require('luatorch.ffi.native')
local support = require('luatorch.ffi.support')
local raise = require('luatorch.errors').raise

-- Makes torch.Tensor, and the results of functions such as torch.zeros, the type with this name,
-- for example 'torch.FloatTensor'.
function torch.setdefaulttensortype(name)
  if not support.AnyTensor[torch.getmetatable(name)] then
    raise('<%s> is not a string describing a torch object', tostring(name))
  end
  torch.Tensor = torch.getconstructortable(name)
  torch.Storage = torch.getconstructortable((name:gsub('Tensor', 'Storage')))
end

-- The name of torch.Tensor's type: 'torch.DoubleTensor', unless it was changed.
function torch.getdefaulttensortype()
  return torch.Tensor.__typename
end

local set_thread_count = native.bind('set_thread_count', 'setnumthreads')

-- Sets how many threads tensor functions and layers may use.
function torch.setnumthreads(count)
  set_thread_count(
    tonumber(count) or raise('setnumthreads: expected a number, got %s', type(count))
  )
end

-- How many threads tensor functions and layers may use.
torch.getnumthreads = native.bind('thread_count')

-- How many processors this process may run on.
torch.getnumcores = native.bind('core_count')

-- The folder of luatorch.h, for compiling C kernels.
function torch.getincludedir()
  return require('luatorch.bridge.host').import('bundled').include_folder()
end

-- Accepted for old scripts' sake: tensor memory always drives the collector.
function torch.setheaptracking(enabled)
  torch._heaptracking = enabled and true or false
end

-- Accepted for old scripts' sake: errors need no handlers per thread.
function torch.updateerrorhandlers() end

-- Accepted for old scripts' sake: a thread has no settings to refresh.
function torch.updatethreadlocals() end

torch.setheaptracking(true)
torch.setdefaulttensortype('torch.DoubleTensor')
