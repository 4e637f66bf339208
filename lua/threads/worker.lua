-- What runs in a worker's own state.
local Channel = require('threads.channel')
local errors = require('luatorch.errors')
local interrupt = require('luatorch.bridge.interrupt')
local native = require('luatorch.ffi.native')

local worker = {}

-- From here on, the worker can be stopped: the hook that serves Ctrl-C on the main thread unwinds it.
function worker.enter(number, path, cpath)
  package.path, package.cpath = path, cpath
  interrupt.connect(function()
    interrupt.unwind('the worker was stopped')
  end)
  native.bind('worker_enter')(number, interrupt.watcher.state)
end

-- The message handler for jobs and for their end callbacks.
function worker.report(problem)
  local traceback = errors.traceback(2)
  return errors.describe(problem) .. (traceback ~= '' and '\n' .. traceback or '')
end

function worker.run(_, code)
  assert(loadstring(code, '=(thread)'))()
end

local function answer(serialize, storage)
  local job = serialize.load(storage)
  local results = table.pack(job.callback(unpack(job.arguments, 1, job.arguments.n)))
  return serialize.save({ results = results })
end

-- A function of its own, so that nothing of the last job stays on the stack while the worker waits.
local function serve_one(index, jobs, replies, serialize)
  local _, job, storage = jobs:take(index)
  if not job then
    return false
  end
  local ok, reply = xpcall(answer, worker.report, serialize, storage)
  return replies:put(
    ok and reply or serialize.save({ failure = reply }),
    Channel.ANYONE,
    index,
    job
  )
end

-- Runs a pool's jobs until its channels close.
function worker.serve(index, jobs_id, replies_id, serialization)
  local has_jobs, jobs = pcall(Channel.open, jobs_id)
  local has_replies, replies = pcall(Channel.open, replies_id)
  if not (has_jobs and has_replies) then
    return -- the pool was collected before this state had started
  end
  local serialize = require(serialization)
  rawset(_G, '__threadid', index)
  repeat
  until not serve_one(index, jobs, replies, serialize)
end

return worker
