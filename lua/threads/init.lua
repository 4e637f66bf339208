-- The threads package: pools of workers, each a Lua state of its own on a real thread.
local locks = require('threads.locks')
local Threads = require('threads.threads')

local threads = {
  Condition = locks.Condition,
  Mutex = locks.Mutex,
  Thread = require('threads.thread'),
  Threads = Threads,
  safe = require('threads.safe'),
}

-- Older scripts use the package itself as the class Threads.
return setmetatable(threads, {
  __index = Threads,
  __newindex = Threads,
  __call = function(_, ...)
    return Threads(...)
  end,
})
