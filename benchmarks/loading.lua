-- usage: th loading.lua FILE save|load|read     prints the seconds that the step took
local ffi = require('ffi')

local BYTES = 2 ^ 30
local path, step = arg[1], arg[2]
local steps = {}

function steps.save()
  torch.save(path, torch.FloatTensor(BYTES / 4):fill(1))
end

function steps.load()
  assert(torch.load(path):nElement() == BYTES / 4)
end

function steps.read()
  ffi.cdef('size_t plain_read(void *, size_t, size_t, void *) __asm__("fread");')
  local file, memory = assert(io.open(path, 'rb')), torch.ByteStorage(BYTES)
  assert(ffi.C.plain_read(memory:data(), 1, BYTES, file) == BYTES)
end

local timer = torch.Timer()
steps[step]()
io.write(timer:time().real)
