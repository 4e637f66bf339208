-- tds.AtomicCounter()
-- A number, from 0, that threads count up together. It lies in a tensor, so they share it under
-- threads.sharedserialize.
local increment = require('luatorch.ffi.native').bind('atomic_increment')

local constructors = {}
local AtomicCounter = torch.class('tds.AtomicCounter', constructors)

function AtomicCounter:__init()
  self.cell = torch.LongTensor({ 0 })
end

function AtomicCounter:__native()
  return self.cell
end

function AtomicCounter.__wrap(cell)
  return setmetatable({ cell = cell }, AtomicCounter)
end

-- Adds 1, and returns the value before that.
function AtomicCounter:inc()
  return increment(self.cell, 1)
end

-- Through the kernel, so that a compiled loop that waits for another thread reads it each time.
function AtomicCounter:get()
  return increment(self.cell, 0)
end

function AtomicCounter:set(value)
  self.cell[1] = value
end

function AtomicCounter:__tostring__()
  return ('tds.AtomicCounter=%d'):format(self:get())
end

function AtomicCounter:write(file)
  file:writeObject(self.cell)
end

-- Version 0 is Torch7's, which stores the number itself.
function AtomicCounter:read(file, version)
  self.cell = version == 0 and torch.LongTensor({ file:readLong() }) or file:readObject()
end

return constructors.AtomicCounter
