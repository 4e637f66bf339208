-- xlua.Profiler([mode [, verbose]]) times named events. The mode 'off' makes it do nothing.
local sys = require('sys')

local Profiler = {}
Profiler.__index = Profiler

-- With `fps`, the report also gives the event's rate.
function Profiler:start(name, fps)
  if self.off then
    return
  elseif not self.events[name] then
    self.events[name] = { name = name }
    self.list[#self.list + 1] = self.events[name]
  end
  local event = self.events[name]
  event.cpu, event.real, event.fps = os.clock(), sys.clock(), fps and true or event.fps
  if self.verbose then
    io.write('<', name, '>')
    io.flush()
  end
end

function Profiler:setColor(name, color)
  if not self.off then
    self.events[name].color = color
  end
end

-- Each returns the seconds since `start`, divided by `divisor`, and keeps them for the report.
for method, clock in pairs({ cpu = os.clock, real = sys.clock }) do
  Profiler[method] = function(self, name, divisor)
    if self.off then
      return
    end
    local event = self.events[name] or error(('no event %s was started'):format(name), 2)
    event[method .. 'd'] = (clock() - event[method]) / (divisor or 1)
    return event[method .. 'd']
  end
end

function Profiler:lap(name, divisor)
  return self:real(name, divisor), self:cpu(name, divisor)
end

function Profiler:format(name)
  local event = self.events[name]
  return event and ('$ real | cpu: %f | %f <%s>'):format(event.reald or -1, event.cpud or -1, name)
end

function Profiler:formatAll()
  local lines = { '$ profiler report:' }
  for i, event in ipairs(self.list) do
    local real = event.reald or -1
    lines[i + 1] = ('$ real %f | cpu %f <%s>'):format(real, event.cpud or -1, event.name)
      .. (event.fps and (' = %f fps'):format(1 / real) or '')
  end
  return table.concat(lines, '\n')
end

for method, formatter in pairs({ print = 'format', printAll = 'formatAll' }) do
  Profiler[method] = function(self, name)
    if not self.off then
      print(self[formatter](self, name))
    end
  end
end

return function(mode, verbose)
  local off = mode == 'off' or mode == false
  return setmetatable({ events = {}, list = {}, off = off, verbose = verbose or false }, Profiler)
end
