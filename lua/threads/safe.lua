local locks = require('threads.locks')
local raise = require('luatorch.errors').raise

-- The library's own functions cannot be serialised, so the wrapper is a chunk of its own.
local wrap = assert(loadstring(
  [[
  local body, id = ...
  return function(...)
    local mutex = require('threads.locks').Mutex(id)
    mutex:lock()
    local results = table.pack(pcall(body, ...))
    mutex:unlock()
    if not results[1] then error(results[2], 0) end
    return unpack(results, 2, results.n)
  end]],
  '=threads.safe'
))

-- threads.safe(func [, mutex])
-- A function that calls `func` with a mutex locked. Its copies in workers share that mutex.
return function(func, mutex)
  if type(func) ~= 'function' then
    raise('safe: function expected, got %s', torch.type(func))
  elseif mutex ~= nil and torch.type(mutex) ~= 'threads.Mutex' then
    raise('safe: mutex expected, got %s', torch.type(mutex))
  end
  return wrap(func, (mutex or locks.Mutex()):id())
end
