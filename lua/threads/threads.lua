-- threads.Threads(count [, init...])
-- A pool of workers. Each runs the `init` functions in turn, with its number, and then waits for jobs.
-- Returns the pool, and a list of what the last `init` returned in each worker.
local Channel = require('threads.channel')
local Queue = require('threads.queue')
local crew = require('threads.crew')
local raise = require('luatorch.errors').raise
local report = require('threads.worker').report

local ANYONE, MOST_WORKERS = Channel.ANYONE, 1024

local Threads = {}
local metatable = { __index = Threads }

local serialization = 'threads.serialize'

-- Pools with jobs outstanding are kept from the collector, so that the end of the script finds them.
local busy = {}

-- Sets, for pools made later, the package whose `save` and `load` carry values between threads.
-- Without an argument, returns its name.
function Threads.serialization(name)
  if name == nil then
    return serialization
  elseif type(name) ~= 'string' then
    raise('serialization: expected the name of a package, got %s', torch.type(name))
  end
  serialization = name
end

function Threads:isrunning()
  return self.__running
end

local function check_running(self)
  if not self.__running then
    raise('thread system is not running')
  end
end

local function check_index(self, index)
  if type(index) ~= 'number' or index % 1 ~= 0 or index < 1 or index > self.N then
    raise('thread index expected')
  end
  return index
end

local function shut_down(self)
  self.__running, busy[self] = false, nil
  self._jobs:close()
  self._replies:close()
  crew.stop(self.threads)
end

-- Whether some job's end callback has yet to run. The channels count, since Ctrl-C cannot come between
-- a message and its count.
function Threads:hasjob()
  check_running(self)
  return self._jobs:count('put') > self._replies:count('taken')
end

-- Always false: a job's error is raised by the call that receives it.
function Threads.haserror()
  return false
end

-- Whether `addjob` would return without waiting. In specific mode it takes the worker's number.
function Threads:acceptsjob(index)
  check_running(self)
  return not self._jobs:is_full(self.__specific and check_index(self, index) or ANYONE)
end

local function fail(self, index, stage, message)
  self.errors = true
  raise('[thread %d %s] %s', index, stage, message)
end

local function deliver(self, index, job, storage)
  local endcallback = self.endcallbacks[job]
  self.endcallbacks[job] = nil
  if not storage then
    shut_down(self)
    crew.join(self.threads[index])
    raise('[thread %d] the worker has ended', index)
  end
  busy[self] = self:hasjob() or nil
  local reply = self._serialize.load(storage)
  if reply.failure then
    fail(self, index, 'callback', reply.failure)
  elseif endcallback then
    local ok, problem = xpcall(endcallback, report, unpack(reply.results, 1, reply.results.n))
    if not ok then
      fail(self, index, 'endcallback', problem)
    end
  end
end

-- Waits for a job to finish, and runs its end callback. Raises the error of either.
function Threads:dojob()
  if not self:hasjob() then
    raise('dojob: no job is outstanding, so this would wait for ever')
  end
  deliver(self, self._replies:take(ANYONE))
end

local function submit(self, recipient, callback, endcallback, ...)
  if type(callback) ~= 'function' then
    raise('function callback expected')
  elseif endcallback ~= nil and type(endcallback) ~= 'function' then
    raise('function (or nil) endcallback expected')
  elseif self.N == 0 then
    raise('addjob: this pool has no workers')
  end
  while self._jobs:is_full(recipient) do
    self:dojob()
  end
  local storage = self._serialize.save({ callback = callback, arguments = table.pack(...) })
  local job = self._jobs:count('put') + 1
  self.endcallbacks[job], busy[self] = endcallback, true
  self._jobs:put(storage, recipient, 0, job)
end

-- pool:addjob([index,] callback [, endcallback [, ...]])
-- Has a worker call `callback(...)`; `endcallback` later gets its results on this thread. While the
-- queue is full, this runs the end callbacks of earlier jobs. Specific mode needs the worker's number.
function Threads:addjob(...)
  check_running(self)
  if self.__specific then
    submit(self, check_index(self, (...)), select(2, ...))
  else
    submit(self, ANYONE, ...)
  end
end

-- Waits for all jobs, and runs their end callbacks.
function Threads:synchronize()
  while self.__running and self:hasjob() do
    self:dojob()
  end
end

-- Synchronizes, and sets whether each job names its worker. Without an argument, returns the mode.
function Threads:specific(specific)
  check_running(self)
  if specific == nil then
    return self.__specific
  elseif type(specific) ~= 'boolean' then
    raise('boolean expected')
  elseif specific ~= self.__specific then
    self:synchronize()
    self.__specific = specific
  end
end

-- Synchronizes, and ends the workers.
function Threads:terminate()
  self:synchronize()
  if self.__running then
    self.__running = false
    self._jobs:close()
    for _ = 1, self.N do
      crew.join(self.threads[self._replies:take(ANYONE)])
    end
  end
end

local function initialize(self, ...)
  local results = {}
  self:specific(true)
  -- Even with no `init`, the pool is returned only once its workers are ready.
  for _, init in ipairs(... and { ... } or { loadstring('') }) do
    for index = 1, self.N do
      self:addjob(index, init, function(...)
        results[index] = { ... }
      end, index)
    end
    self:synchronize()
  end
  self:specific(false)
  return results
end

function Threads.new(count, ...)
  if type(count) ~= 'number' or not (count >= 0 and count <= MOST_WORKERS) then
    raise('Threads: expected from 0 to %d workers, got %s', MOST_WORKERS, tostring(count))
  end
  count = math.floor(count)
  local jobs, replies = Channel.owned(math.max(count, 1)), Channel.owned(math.max(count, 1))
  local self = setmetatable({
    N = count,
    threads = {},
    endcallbacks = {},
    errors = false,
    threadqueue = Queue._over(jobs, serialization),
    mainqueue = Queue._over(replies, serialization),
    __running = true,
    __specific = false,
    _jobs = jobs,
    _replies = replies,
    _serialize = require(serialization),
  }, metatable)
  for index = 1, count do
    self.threads[index] = crew.start(replies, index, 'serve', jobs.id, replies.id, serialization)
  end
  local ok, results = pcall(initialize, self, ...)
  if not ok then
    shut_down(self)
    error(results, 0)
  end
  return self, results
end

-- At the end of a script, its outstanding jobs still run, for as long as one ends every `patience` seconds.
function Threads._finish(patience)
  local pool = next(busy)
  while pool do
    local index, job, storage = pool._replies:take(ANYONE, patience)
    if index then
      local ok, problem = pcall(deliver, pool, index, job, storage)
      if not ok then
        io.stderr:write(
          'warning: a job failed after the end of the script: ',
          tostring(problem),
          '\n'
        )
      end
    else
      local warning = 'warning: no job has ended for %g s since the end of the script, so its workers are '
        .. 'stopped. Call synchronize() to wait for them.\n'
      io.stderr:write(warning:format(patience))
      shut_down(pool)
    end
    pool = next(busy)
  end
end

return setmetatable(Threads, {
  __call = function(_, ...)
    return Threads.new(...)
  end,
})
