-- One thread's handle on a native queue of messages (native/threads/queue.cpp).
local ffi = require('ffi')
local handles = require('luatorch.ffi.handles')
local native = require('luatorch.ffi.native')

local new_queue, add_users =
  native.bind('queue_new', 'Queue'), native.bind('queue_add_users', 'Queue')
local put, take = native.bind('queue_put', 'addjob'), native.bind('queue_take', 'dojob')
local read_counts, close = native.bind('queue_counts', 'Queue'), native.bind('queue_close')
local release = native.bind('release_object')

local NOT_YET, DONE = 0, 1
local message = ffi.new('struct { void *contents; int64_t recipient, sender, job; }')
local counts = ffi.new('struct { int64_t capacity, held, put, taken; }')

local Channel = { ANYONE = 0 }
Channel.__index = Channel

local function handle_on(id)
  local self = setmetatable({ id = id, finalizer = newproxy(true) }, Channel)
  getmetatable(self.finalizer).__gc = function()
    if self.closes_with_handle then
      close(id)
    end
    add_users(id, -1)
  end
  return self
end

function Channel.new(capacity)
  return handle_on(new_queue(capacity))
end

function Channel.open(id)
  add_users(id, 1)
  return handle_on(id)
end

-- A new channel that closes when this handle is collected, which ends the threads that serve it.
function Channel.owned(capacity)
  local self = Channel.new(capacity)
  self.closes_with_handle = true
  return self
end

function Channel:close()
  close(self.id)
end

-- Waits for room, and sends a storage. Returns false if the channel is closed.
function Channel:put(storage, recipient, sender, job)
  local outcome
  repeat
    outcome = put(self.id, storage, recipient, sender, job)
  until outcome ~= NOT_YET
  return outcome == DONE
end

-- Waits for a message, and returns its sender, its job and its storage, which is nil if the sender has
-- ended. Returns nothing if the channel is closed or `seconds` have passed.
function Channel:take(recipient, seconds)
  local outcome
  repeat
    outcome = take(self.id, recipient, seconds or math.huge, message)
  until outcome ~= NOT_YET or seconds
  if outcome ~= DONE then
    return
  end
  local sender, job, contents = tonumber(message.sender), tonumber(message.job), message.contents
  if contents == nil then
    return sender, job
  end
  local storage = handles.adopt(handles.address_of(contents))
  release(contents)
  return sender, job, storage
end

-- `name` is 'capacity', 'held' for the messages that wait for `recipient`, 'put' or 'taken'.
function Channel:count(name, recipient)
  read_counts(self.id, recipient or Channel.ANYONE, counts)
  return tonumber(counts[name])
end

function Channel:is_full(recipient)
  read_counts(self.id, recipient or Channel.ANYONE, counts)
  return counts.held >= counts.capacity
end

return Channel
