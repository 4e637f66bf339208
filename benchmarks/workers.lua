-- usage: th workers.lua decode FOLDER WORKERS     prints the seconds that 400 images take
--        th workers.lua jobs COUNT                passes a new shared tensor each way in every job
local threads = require('threads')
threads.Threads.serialization('threads.sharedserialize')

local tasks = {}

function tasks.decode(folder, workers)
  require('image')
  local path, sum = paths.concat(folder, 'photo.jpg'), 0
  torch.manualSeed(1)
  image.save(path, image.scale(torch.rand(3, 48, 64), 500, 375, 'bicubic'):clamp(0, 1))
  local function job()
    return image.scale(image.load(path, 3, 'float'), 224, 224)
  end
  local pool = threads.Threads(tonumber(workers), function()
    require('image')
    job()
  end)
  local timer = torch.Timer()
  for _ = 1, 400 do
    pool:addjob(job, function(picture)
      sum = sum + picture[{ 1, 1, 1 }]
    end)
  end
  pool:synchronize()
  io.write(timer:time().real)
  assert(math.abs(sum / 400 - job()[{ 1, 1, 1 }]) < 1e-6)
end

function tasks.jobs(count)
  local pool, sum = threads.Threads(2), 0
  for _ = 1, tonumber(count) do
    local x = torch.ones(1000)
    pool:addjob(function()
      return x * 2
    end, function(y)
      sum = sum + y[1]
    end)
  end
  pool:terminate()
  assert(sum == 2 * count)
end

tasks[arg[1]](unpack(arg, 2))
