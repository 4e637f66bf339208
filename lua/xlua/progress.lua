-- The progress bar, and the way it writes a duration.
local sys = require('sys')
local terminal = require('luatorch.bridge.terminal')

local progress = {}

local UNITS = { { 'D', 864e5 }, { 'h', 36e5 }, { 'm', 6e4 }, { 's', 1e3 }, { 'ms', 1 } }
local WIDEST, MARGIN = 120, 34
-- The speed is that of the last so many calls.
local WINDOW = 100

-- Seconds in their two largest units that are not zero, such as '1h5m'.
function progress.format_time(seconds)
  local parts, left = {}, math.floor(seconds * 1000)
  for _, unit in ipairs(UNITS) do
    if left >= unit[2] and #parts < 2 then
      parts[#parts + 1] = math.floor(left / unit[2]) .. unit[1]
    end
    left = left % unit[2]
  end
  return parts[1] and table.concat(parts) or '0ms'
end

-- When the bar on the screen began, and its recent calls. It is nil between bars.
local run
local has_finished = false

local function timing(current, goal)
  local now = sys.clock()
  if not run or current < run[#run].count then
    run = { began = now }
  end
  run[#run + 1] = { time = now, count = current }
  local oldest = #run > WINDOW and table.remove(run, 1) or run[1]
  local step = current > oldest.count and (now - oldest.time) / (current - oldest.count) or 0
  local overall = current < goal and 'ETA: ' .. progress.format_time((goal - current) * step)
    or 'Tot: ' .. progress.format_time(now - run.began)
  return ' ' .. overall .. ' | Step: ' .. progress.format_time(step)
end

local function bar(fraction, width)
  local head = math.floor(fraction * width)
  if head > width then
    return ('='):rep(width)
  end
  return head >= 1 and ('='):rep(head - 1) .. '>' .. ('.'):rep(width - head) or ('.'):rep(width)
end

-- Redraws the bar in place, and ends its line when `current` reaches `goal`.
function progress.draw(current, goal)
  if not (tonumber(current) and tonumber(goal)) then
    error(('progress: expected two numbers, got %s and %s'):format(type(current), type(goal)), 2)
  end
  current, goal = tonumber(current), tonumber(goal)
  if has_finished and current > goal then
    return
  end
  local width = math.max(math.min(terminal.columns(), WIDEST) - MARGIN, 0)
  local start = run and '\r' or ''
  local times = timing(current, goal)
  has_finished = current == goal
  io.write(
    start .. ' [' .. bar(current / goal, width) .. ']',
    (' '):rep(31) .. ('\b'):rep(30) .. times,
    ('\b'):rep(math.floor(width / 2) + 5 + #times),
    ' ' .. current .. '/' .. goal .. (has_finished and ' \n\r' or ' \r')
  )
  io.flush()
  run = not has_finished and run or nil
end

return progress
