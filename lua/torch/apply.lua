-- apply, map and map2: loops over elements that LuaJIT compiles together with the callback.
local ffi = require('ffi')
local class = require('luatorch.class')
local elements = require('torch.elements')
local handles = require('luatorch.ffi.handles')
local native = require('luatorch.ffi.native')
local support = require('luatorch.ffi.support')
local raise = require('luatorch.errors').raise
local funcinfo = require('jit.util').funcinfo

local hold, numel = native.bind('hold_elements', 'apply'), native.bind('numel')
local is_contiguous = native.bind('is_contiguous')
local new_holder = support.makers['torch.ByteStorage']

local apply = {}

-- Two elements a turn save a sixth of the time. More would multiply the paths through a callback.
local LOOP = [[
  local f, read, write, count, x, x_step, y, y_step, z, z_step = ...
  for first = 0, count - 2, 2 do
    local i = first VISIT
    i = first + 1 VISIT
  end
  if count % 2 == 1 then
    local i = count - 1 VISIT
  end]]
local VISIT = 'do local value = f(%s) if value then write(x, i * x_step, value) end end'
local READS = { 'read(x, i * x_step)', 'read(y, i * y_step)', 'read(z, i * z_step)' }

local function new_loop(operands, dense)
  local source = LOOP:gsub('VISIT', VISIT:format(table.concat(READS, ', ', 1, operands)))
  return assert(loadstring(dense and source:gsub(' %* ._step', '') or source, '=[torch apply]'))
end

-- A compiled loop is tied to one element type and one callback, and a callback that cannot be
-- compiled spoils it for good. So long runs get a loop of their own for each callback's code.
-- LuaJIT ties a loop to the closure itself until its code has had a few, and so do we.
local LONG_RUN, FEW_CLOSURES = 256, 4
local shared, by_code = {}, setmetatable({}, { __mode = 'k' })
local latest = setmetatable({}, { __mode = 'v' }) -- a callback and its loops: looking them up is slow

local function loop_for(f, element, operands, dense, count)
  local key = (3 * element.code + operands) * (dense and 1 or -1)
  if count < LONG_RUN or type(f) ~= 'function' then
    shared[key] = shared[key] or new_loop(operands, dense)
    return shared[key]
  elseif rawequal(latest.f, f) and latest.loops and latest.loops[key] then
    return latest.loops[key]
  end
  local code, address = funcinfo(f).proto or f, ('%p'):format(f)
  local loops = by_code[code] or { closures = 0 }
  if loops.address ~= address and loops.closures < FEW_CLOSURES then
    loops = { address = address, closures = loops.closures + 1 }
  end
  by_code[code], loops[key] = loops, loops[key] or new_loop(operands, dense)
  latest.f, latest.loops = f, loops
  return loops[key]
end

local pointer_types = {}
for _, element in ipairs(handles.ELEMENTS) do
  pointer_types[element] = ffi.typeof(element.c_type .. ' *')
end

-- Returns a function that maps a row-major position to a pointer, the step to the next element, and
-- how many elements are so spaced. It has its own copy of the layout, which the callback may change.
local function locator(x, first)
  if not x then
    return function()
      return nil, nil, math.huge
    end
  end
  local sizes, strides = x:size():totable(), x:stride():totable()
  for d = #sizes, 2, -1 do
    if sizes[d] == 1 or strides[d - 1] == sizes[d] * strides[d] then
      local size, stride = table.remove(sizes, d), table.remove(strides, d)
      sizes[d - 1], strides[d - 1] = sizes[d - 1] * size, size == 1 and strides[d - 1] or stride
    end
  end
  local dims = #sizes
  return function(position)
    local offset, left = 0, sizes[dims] - position % sizes[dims]
    for d = dims, 1, -1 do
      local index = position % sizes[d]
      offset, position = offset + index * strides[d], (position - index) / sizes[d]
    end
    return first + offset, strides[dims], left
  end
end

local function walk_strided(loop, f, read, write, count, locate_x, locate_y, locate_z)
  local position = 0
  while position < count do
    local x, x_step, x_left = locate_x(position)
    local y, y_step, y_left = locate_y(position)
    local z, z_step, z_left = locate_z(position)
    local run = math.min(x_left, y_left, z_left)
    loop(f, read, write, run, x, x_step, y, y_step, z, z_step)
    position = position + run
  end
end

-- The first element of `x`, and an object that keeps its memory in place.
local function pin(x, element, count)
  if not x then
    return nil
  elseif numel(x) ~= count then
    raise('map: size mismatch: %.0f elements and %.0f', count, numel(x))
  end
  local holder = new_holder()
  return ffi.cast(pointer_types[element], hold(holder, x)), holder
end

local function unpin(holder)
  return holder and hold(holder, nil)
end

local function is_on_gpu(x)
  return x and handles.tensor_header(x).device > 0
end

local function host_copy(x)
  return x and x:type(support.class_name('Tensor', handles.kinds[getmetatable(x)].element, 0))
end

function apply.each(f, x, y, z)
  if is_on_gpu(x) and handles.kinds[getmetatable(x)].device > 0 then
    return x:copy(apply.each(f, host_copy(x), host_copy(y), host_copy(z)))
  end
  local metatable = type(f) ~= 'function' and debug.getmetatable(f)
  if type(f) ~= 'function' and not (metatable and metatable.__call) then
    raise('%s: expected a function, got %s', z and 'map2' or y and 'map' or 'apply', class.type(f))
  end
  local element, count = handles.kinds[getmetatable(x)].element, numel(x)
  local x_data, x_holder = pin(x, element, count)
  local y_data, y_holder = pin(y, element, count)
  local z_data, z_holder = pin(z, element, count)
  local dense = is_contiguous(x) and (not y or is_contiguous(y)) and (not z or is_contiguous(z))
  local loop, read, write =
    loop_for(f, element, z and 3 or y and 2 or 1, dense, count), elements.unfenced(element)
  write = elements.writer_for(handles.tensor_header(x).storage, write)
  if dense then
    loop(f, read, write, count, x_data, 1, y_data, 1, z_data, 1)
  else
    walk_strided(
      loop,
      f,
      read,
      write,
      count,
      locator(x, x_data),
      locator(y, y_data),
      locator(z, z_data)
    )
  end
  unpin(x_holder)
  unpin(y_holder)
  unpin(z_holder)
  return x
end

return apply
