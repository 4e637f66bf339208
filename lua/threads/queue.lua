-- Queue(size [, serialization]) or Queue(id)
-- A bounded queue of calls that any thread may add to or run. Given the `id()` of a queue, it is a
-- handle on that same one.
local Channel = require('threads.channel')
local raise = require('luatorch.errors').raise

local ANYONE = Channel.ANYONE
-- Ids lie above any sensible size, which tells the constructor's two forms apart.
local FIRST_ID = 2 ^ 32

local Queue = {}

-- These fields are numbers in Torch7.
local FIELDS = {
  size = function(channel)
    return channel:count('capacity')
  end,
  isempty = function(channel)
    return channel:count('held') == 0 and 1 or 0
  end,
  isfull = function(channel)
    return channel:is_full() and 1 or 0
  end,
}

local metatable = {
  __index = function(self, name)
    return FIELDS[name] and FIELDS[name](self._channel) or Queue[name]
  end,
}

function Queue._over(channel, serialization)
  return setmetatable({ _channel = channel, serialize = serialization }, metatable)
end

function Queue.new(size, serialization)
  if type(size) ~= 'number' then
    raise('Queue: expected a size or an id, got %s', torch.type(size))
  end
  local channel = size > FIRST_ID and Channel.open(size - FIRST_ID) or Channel.new(size)
  return Queue._over(channel, serialization or 'threads.serialize')
end

function Queue:id()
  return self._channel.id + FIRST_ID
end

-- Waits for room, and queues the call `callback(...)`.
function Queue:addjob(callback, ...)
  if type(callback) ~= 'function' then
    raise('function callback expected')
  end
  local call = require(self.serialize).save({ callback = callback, arguments = table.pack(...) })
  self._channel:put(call, ANYONE, 0, 0)
end

-- Waits for a call, makes it, and returns its results.
function Queue:dojob()
  local _, _, storage = self._channel:take(ANYONE)
  local call = require(self.serialize).load(storage)
  return call.callback(unpack(call.arguments, 1, call.arguments.n))
end

-- A queue lasts until its last handle has been collected, so these have nothing to do.
function Queue.retain() end
function Queue.free() end

return setmetatable(Queue, {
  __call = function(_, ...)
    return Queue.new(...)
  end,
})
