-- Starts and ends the threads of this Lua state. luatorch/_lua/services/threads.py is the other half.
local python = require('luatorch.bridge.host').import('threads')

local crew = {}

-- Starts a thread that calls the function `role` of threads/worker.lua with the index and the further
-- arguments. When it ends, an empty message from `index` arrives on the channel. Returns its number.
function crew.start(channel, index, role, ...)
  return python.start(channel.id, index, package.path, package.cpath, role, ...)
end

-- Waits for a thread whose last message has arrived, and raises its error or repeats its os.exit.
crew.join = python.join

-- Ends the threads with these numbers, whatever they are doing.
function crew.stop(numbers)
  python.stop(unpack(numbers))
end

return crew
