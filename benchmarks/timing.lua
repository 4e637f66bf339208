-- Times named workloads under any `th`, and prints for each: name, median seconds per call, check
-- value, and floating-point operations per call if known. With the one name '-', it reads names from
-- the standard input; a name that comes again is timed again without being set up anew.
-- The check value is the result of the second call from a fixed seed, so two runtimes must agree on it.
local SECONDS = tonumber(os.getenv('TURN_SECONDS')) or 0.2

-- Short calls are timed in runs of half a millisecond, beside which reading the clock costs little.
local function median_seconds(run)
  local times, calls, total = {}, 1, torch.Timer()
  repeat
    local timer = torch.Timer()
    for _ = 1, calls do
      run()
    end
    local seconds = timer:time().real
    if seconds < 5e-4 and #times == 0 then
      calls = 2 * calls
    else
      times[#times + 1] = seconds / calls
    end
  until #times > 0 and total:time().real > SECONDS
  table.sort(times)
  return times[math.ceil(#times / 2)]
end

-- `setups[name]()` returns the function to time, and perhaps its operation count.
return function(setups, names)
  local current, run, check, operations
  local function report(name)
    if name ~= current then
      run = nil
      jit.flush() -- traces would keep the last model alive
      collectgarbage()
      torch.setdefaulttensortype(
        name:find('double') and 'torch.DoubleTensor' or 'torch.FloatTensor'
      )
      torch.manualSeed(1)
      run, operations = assert(setups[name], 'no workload named ' .. name)()
      run()
      current, check = name, run()
    end
    io.write(('%s\t%.6g\t%.6g\t%.6g\n'):format(name, median_seconds(run), check, operations or 0))
    io.flush()
  end
  if names[1] == '-' then
    for name in io.lines() do
      report(name)
    end
  else
    for _, name in ipairs(names) do
      report(name)
    end
  end
end
