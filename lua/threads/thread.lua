-- threads.Thread(code)
-- Runs Lua source in a new state on a thread of its own.
local Channel = require('threads.channel')
local crew = require('threads.crew')
local raise = require('luatorch.errors').raise

local classes = {}
local Thread = torch.class('threads.Thread', classes)

function Thread:__init(code)
  if type(code) ~= 'string' then
    raise('Thread: expected Lua source in a string, got %s', torch.type(code))
  end
  self._ending = Channel.new(1)
  self._number = crew.start(self._ending, 1, 'run', code)
end

function Thread:id()
  return self._number
end

-- Waits for the thread to end, and raises its error if it had one.
function Thread:free()
  if self._ending then
    self._ending:take(Channel.ANYONE)
    self._ending = nil
    crew.join(self._number)
  end
end

function Thread:__tostring__()
  return ('threads.Thread <%x>'):format(self._number)
end

return classes.Thread
