-- Settings of the `torch` package: the default tensor type, the threads and the C header.
local native = require('luatorch.native')
local support = require('luatorch.support')
local raise = require('luatorch.errors').raise

function torch.setdefaulttensortype(name)
  if not support.AnyTensor[torch.getmetatable(name)] then
    raise('<%s> is not a string describing a torch object', tostring(name))
  end
  torch.Tensor = torch.getconstructortable(name)
  torch.Storage = torch.getconstructortable((name:gsub('Tensor', 'Storage')))
end

function torch.getdefaulttensortype()
  return torch.Tensor.__typename
end

local set_thread_count = native.bind('set_thread_count', 'setnumthreads')

function torch.setnumthreads(count)
  set_thread_count(
    tonumber(count) or raise('setnumthreads: expected a number, got %s', type(count))
  )
end

torch.getnumthreads = native.bind('thread_count')
torch.getnumcores = native.bind('core_count')

-- The folder of luatorch.h, for compiling C kernels.
function torch.getincludedir()
  return require('luatorch.host').import('bundled').include_folder()
end

-- Both are accepted for old scripts' sake. Tensor memory always drives the collector here, and
-- errors need no handlers per thread.
function torch.setheaptracking(enabled)
  torch._heaptracking = enabled and true or false
end
function torch.updateerrorhandlers() end

torch.setheaptracking(true)
torch.setdefaulttensortype('torch.DoubleTensor')
