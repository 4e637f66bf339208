-- threads.Mutex([id]) and threads.Condition([id]). Given the `id()` of one, each constructor returns
-- a handle on that same one, in any thread.
local native = require('luatorch.ffi.native')
local raise = require('luatorch.errors').raise

local new_id, exists = native.bind('lock_new'), native.bind('lock_exists')
local try_lock, advance = native.bind('mutex_lock'), native.bind('lock_advance')
local wait = native.bind('condition_wait', 'Condition:wait')

local locks = {}

local function id_of(object, name)
  if torch.type(object) ~= name then
    raise('expected a %s, got %s', name, torch.type(object))
  end
  return object._id or raise('this %s has been freed', name)
end

local function define(name)
  local class, is_mutex = torch.class(name, locks), name == 'threads.Mutex'

  function class:__init(id)
    if id ~= nil and not (type(id) == 'number' and id % 1 == 0 and exists(id, is_mutex)) then
      raise('there is no %s with the id %s', name, tostring(id))
    end
    self._id = id or new_id(is_mutex)
  end

  -- The number by which other threads reach it.
  function class:id()
    return id_of(self, name)
  end

  -- Gives up this handle. Others keep working.
  function class:free()
    self._id = nil
  end

  function class:__tostring__()
    return ('%s <%x>'):format(name, self._id or 0)
  end

  return class
end

local Mutex, Condition = define('threads.Mutex'), define('threads.Condition')

-- Waits until the mutex is free, and takes it. Threads get it in their order of arrival.
function Mutex:lock()
  local id = id_of(self, 'threads.Mutex')
  repeat
  until try_lock(id)
end

function Mutex:unlock()
  advance(id_of(self, 'threads.Mutex'))
end

-- Unlocks the mutex, waits for a signal, and locks the mutex again.
function Condition:wait(mutex)
  wait(id_of(self, 'threads.Condition'), id_of(mutex, 'threads.Mutex'))
  mutex:lock()
end

-- Wakes the thread that has waited longest, if any waits.
function Condition:signal()
  advance(id_of(self, 'threads.Condition'))
end

return locks
