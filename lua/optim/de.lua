-- optim.de(opfunc, x [, config]) minimises by differential evolution (Storn and Price, 1997).
--
-- opfunc(x) returns the value. x gives only the size: the population starts between -30 and 30, from a
-- generator of its own with a fixed seed. Returns the best point, and a tensor of every value.
--
-- config: popsize (50), scaleFactor (0.5), crossoverRate (0.9), the evaluations maxFEs (3000).

-- A member of the population that is neither of those given.
local function draw_other(generator, size, first, second)
  local drawn
  repeat
    drawn = torch.random(generator, 1, size)
  until drawn ~= first and drawn ~= second
  return drawn
end

local function make_trial(generator, population, member, leader, config)
  local plus = draw_other(generator, #population, member)
  local minus = draw_other(generator, #population, member, plus)
  local mutant = (population[plus] - population[minus]):mul(config.scaleFactor or 0.5):add(leader)
  -- Torch7 compares this draw with the member's number, not with each coordinate's.
  local takes_all = torch.random(generator, 1, mutant:size(1)) == member
  for i = 1, mutant:size(1) do
    if torch.uniform(generator, 0, 1) >= (config.crossoverRate or 0.9) and not takes_all then
      mutant[i] = population[member][i]
    end
  end
  return mutant
end

function optim.de(opfunc, x, config)
  config = config or {}
  local size = config.popsize or 50
  if size < 3 then
    error('optim.de: popsize must be at least 3, got ' .. size, 2)
  end
  local generator, population, fitness = torch.Generator(), {}, torch.DoubleTensor(size)
  local values = torch.DoubleTensor(math.max(config.maxFEs or 3000, size))
  torch.manualSeed(generator, 1)
  for member = 1, size do
    population[member] = x.new(x:size(1)):uniform(generator, -30, 30)
    fitness[member] = opfunc(population[member])
    values[member] = fitness[member]
  end
  -- Torch7's search starts from the worst member, and seeded results depend on that.
  local highest, worst = fitness:max(1)
  local leader, leading_value = population[worst[1]], highest[1]
  for done = size, values:size(1) - 1, size do
    local trials = {}
    for member = 1, math.min(size, values:size(1) - done) do
      trials[member] = make_trial(generator, population, member, leader, config)
      values[done + member] = opfunc(trials[member])
    end
    for member, trial in ipairs(trials) do
      local value = values[done + member]
      if value <= fitness[member] then
        population[member], fitness[member] = trial, value
        if value < leading_value then
          leader, leading_value = trial, value
        end
      end
    end
  end
  local _, best = fitness:min(1)
  return population[best[1]], values
end
