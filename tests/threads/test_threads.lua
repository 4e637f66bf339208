local check = require('check')
local threads = require('threads')

local function pool_of(count, serialization, ...)
  threads.Threads.serialization(serialization or 'threads.serialize')
  return threads.Threads(count, ...)
end

local function result_of(pool, job, ...)
  local results
  pool:addjob(job, function(...)
    results = table.pack(...)
  end, ...)
  pool:synchronize()
  return unpack(results, 1, results.n)
end

check.test('init functions run in order in every worker, and jobs may name their worker', function()
  local pool, results = pool_of(2, nil, function()
    require('nn')
  end, function(index)
    _G.scale = nn.MulConstant(10 * index)
    return 'ready'
  end)
  check.equal(results, { { 'ready' }, { 'ready' } })
  pool:specific(true)
  check.equal(pool:specific(), true)
  check.fails('thread index expected', pool.addjob, pool, 3, function() end)
  local seen = {}
  for job = 1, 12 do
    pool:addjob(job % 2 + 1, function(x)
      return __threadid, _G.scale:forward(torch.Tensor({ x }))[1]
    end, function(index, y)
      seen[job] = y / index
    end, job)
  end
  pool:terminate()
  check.equal(torch.Tensor(seen), torch.range(10, 120, 10))
  check.fails('thread system is not running', pool.addjob, pool, 1, function() end)
  pool:terminate()
end)

check.test("a compiled loop sees a worker's write to a shared tensor", function()
  local pool, flag = pool_of(1, 'threads.sharedserialize'), torch.zeros(1)
  pool:addjob(function()
    require('sys').sleep(0.05)
    flag[1] = 1
  end)
  local turns = 0
  while flag[1] == 0 and turns < 1e10 do
    turns = turns + 1
  end
  pool:terminate()
  check.equal(turns < 1e10, true)
end)

check.test('a job may hold an optimiser that its worker has not loaded', function()
  local pool, options = pool_of(1), { method = require('optim').sgd, learningRate = 0.5 }
  local moved = result_of(pool, function()
    torch.updatethreadlocals()
    return (options.method(function(x)
      return 0, x:clone()
    end, torch.ones(1), options))
  end)
  pool:terminate()
  check.equal(moved, { 0.5 })
end)

check.test('upvalues are copied, and a pool outlives the errors of its jobs', function()
  local pool, x, text = pool_of(1), torch.zeros(2), 'a\0\255'
  check.equal(
    { result_of(pool, function()
      return x:add(1), text, #text
    end) },
    { torch.ones(2), text, 3 }
  )
  check.equal(x, { 0, 0 })
  pool:addjob(function()
    local function culprit()
      error('boom')
    end
    culprit()
  end)
  local message = check.fails('[thread 1 callback] ', pool.synchronize, pool)
  assert(message:find("test_threads.lua:%d+: boom.*in function 'culprit'"), message)
  pool:addjob(function() end, function()
    error('late')
  end)
  check.fails('[thread 1 endcallback] ', pool.synchronize, pool)
  check.equal({ pool:hasjob(), pool:haserror(), pool:acceptsjob() }, { false, false, true })
  check.fails('function callback expected', pool.addjob, pool, 3)
  pool:terminate()
end)

check.test('the package itself is the class, and shares tensors inside modules', function()
  require('nn')
  threads.serialization('threads.sharedserialize')
  local pool = threads(1, function()
    require('nn')
  end)
  local layer, storage = nn.Linear(2, 1), torch.IntStorage(1)
  local made, again = result_of(pool, function()
    layer.weight:fill(7)
    layer.output:resize(3):zero()
    storage[1] = 5
    local fresh = torch.FloatTensor({ 1, 2 })
    return fresh, fresh
  end)
  pool:terminate()
  collectgarbage()
  check.equal(
    { layer.weight, layer.output, storage, made },
    { { { 7, 7 } }, { 0, 0, 0 }, { 5 }, { 1, 2 } }
  )
  assert(rawequal(made, again))
end)

check.test('workers run at the same time, and meet at a condition', function()
  local pool, mutex, condition =
    pool_of(2, 'threads.sharedserialize'), threads.Mutex(), threads.Condition()
  local mutex_id, condition_id, arrived = mutex:id(), condition:id(), torch.zeros(1)
  for _ = 1, 2 do
    pool:addjob(function()
      local package = require('threads')
      local lock, met = package.Mutex(mutex_id), package.Condition(condition_id)
      lock:lock()
      arrived:add(1)
      met:signal()
      while arrived[1] < 2 do
        met:wait(lock)
      end
      lock:unlock()
    end)
  end
  pool:synchronize()
  local count = threads.safe(function()
    local before = arrived[1]
    require('sys').sleep(0.001)
    arrived[1] = before + 1
  end)
  for _ = 1, 30 do
    pool:addjob(count)
  end
  pool:terminate()
  check.equal(arrived[1], 32)
end)

check.test('a Thread serves a Queue', function()
  local Queue = require('threads.queue')
  local asked, answered = Queue(1, 'threads.serialize'), Queue(2, 'threads.serialize')
  local thread = threads.Thread(([[
    local Queue = require('threads.queue')
    local value = Queue(%.0f):dojob()
    Queue(%.0f):addjob(function(x) return x + value end, 1)]]):format(asked:id(), answered:id()))
  check.equal({ answered.isempty, answered.isfull, answered.size }, { 1, 0, 2 })
  asked:addjob(function(a, b)
    return a * b
  end, 6, 7)
  check.equal(answered:dojob(), 43)
  thread:free()
end)

check.own('mistakes are errors, not hangs or crashes', function()
  local pool, file = pool_of(1), io.stdout
  check.fails('no job is outstanding', pool.dojob, pool)
  check.fails('Unwritable object <userdata> at <?>.callback.file', pool.addjob, pool, function()
    return file
  end)
  check.fails('Unwritable object <thread>', result_of, pool, function()
    return coroutine.create(error)
  end)
  check.equal(
    { result_of(pool, function(...)
      return select('#', ...), nil, 3
    end, nil, nil) },
    { 2, nil, 3 }
  )
  pool:terminate()
  check.fails('[thread 1 callback] ', pool_of, 1, nil, function()
    error('no data')
  end)
  check.fails('expected from 0 to 1024 workers, got -1', threads.Threads, -1)
  check.fails('there is no threads.Mutex with the id', threads.Mutex, threads.Condition():id())
  local condition, mutex = threads.Condition(), threads.Mutex()
  check.fails('the mutex must be locked', condition.wait, condition, mutex)
  mutex:free()
  check.fails('has been freed', mutex.lock, mutex)
end)

check.own('a worker has the search path, and a thread count of its own', function()
  local before = torch.getnumthreads()
  local pool = pool_of(1)
  check.equal({
    result_of(pool, function()
      torch.setnumthreads(before + 1)
      return package.path, torch.getnumthreads()
    end),
  }, { package.path, before + 1 })
  check.equal(torch.getnumthreads(), before)
  pool:terminate()
end)

check.own('a serialised shared tensor lives exactly as long as its storage', function()
  local shared, header =
    require('threads.sharedserialize'), require('luatorch.ffi.handles').tensor_header
  local x = torch.ones(3)
  local storage = shared.save({ x, x })
  check.equal(header(x).refcount, 2)
  for _ = 1, 2 do
    check.equal(torch.pointer(shared.load(storage)[2]), torch.pointer(x))
  end
  check.fails('the very storage', shared.load, torch.CharStorage(storage:size()):copy(storage))
  storage = nil -- luacheck: ignore 311
  collectgarbage()
  collectgarbage()
  check.equal(header(x).refcount, 1)
end)

check.own('tds objects are shared, also with a worker that has not loaded tds', function()
  local tds = require('tds')
  local pool, hash = pool_of(2, 'threads.sharedserialize'), tds.Hash({ list = { 'a\0b' } })
  local counter = tds.AtomicCounter()
  for job = 1, 4 do
    pool:addjob(function()
      for i = 1, 100 do
        hash[100 * job + i] = torch.Tensor({ counter:inc() })
      end
    end)
  end
  local list = result_of(pool, function()
    hash.list:insert(false)
    return hash.list
  end)
  pool:terminate()
  assert(rawequal(list, hash.list))
  check.equal({ #hash, counter:get(), #list, list[1], list[2] }, { 401, 400, 2, 'a\0b', false })
  local sum = 0
  for key, value in pairs(hash) do
    sum, hash[key] = sum + (key == 'list' and 0 or value[1]), nil
  end
  check.equal({ sum, #hash }, { 399 * 400 / 2, 0 })
end)
