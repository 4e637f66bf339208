-- Random generators, their seeds and their saved state.
local native = require('luatorch.ffi.native')
local support = require('luatorch.ffi.support')

-- torch.Generator()
-- A random stream of its own, which any random function takes as an optional argument.
local Generator = support.define('Generator', nil, function(kind)
  return kind.new
end)

-- The generator of every call that is not given one.
torch._gen = torch.Generator()

-- Defines a function whose first argument, a generator, may be left out. `fits` tests the next.
local function define(name, expected, fits, body)
  local function with_generator(...)
    local generator, value = ...
    if getmetatable(generator) ~= Generator then
      generator, value = torch._gen, generator
    end
    if not fits(value) then
      return support.mismatch(with_generator, nil, expected, ...)
    end
    return body(generator, value)
  end
  torch[name] = with_generator
end

local function is_a(first, second)
  return function(value)
    return torch.type(value) == first or torch.type(value) == second
  end
end

-- torch.manualSeed([generator,] seed)
-- Restarts the random stream from a seed.
define('manualSeed', '[Generator] long', is_a('number'), native.bind('manual_seed'))

-- torch.seed([generator])
-- Restarts the random stream from an unpredictable seed, and returns that seed.
define('seed', '[Generator]', is_a('nil'), native.bind('reseed'))

-- torch.initialSeed([generator])
-- The seed that the random stream started from.
define('initialSeed', '[Generator]', is_a('nil'), native.bind('initial_seed'))

local get_state = native.bind('get_rng_state', 'getRNGState')
local set_state = native.bind('set_rng_state', 'setRNGState')

-- torch.getRNGState([generator] [, state])
-- The state of the random stream, as a ByteTensor.
define(
  'getRNGState',
  '[Generator] [*ByteTensor*]',
  is_a('nil', 'torch.ByteTensor'),
  function(generator, state)
    state = state or torch.ByteTensor()
    get_state(generator, state)
    return state
  end
)

-- torch.setRNGState([generator,] state)
-- Puts the random stream back into a state from torch.getRNGState.
define(
  'setRNGState',
  '[Generator] *ByteTensor*',
  is_a('torch.ByteTensor'),
  function(generator, state)
    set_state(generator, state)
    return state
  end
)

function Generator:write(file)
  file:writeByte(torch.getRNGState(self):storage())
end

function Generator:read(file)
  local size = torch.getRNGState(self):nElement()
  set_state(self, torch.ByteTensor(file:readByte(size)))
end

local alias_setup = native.bind('alias_setup', 'multinomialAliasSetup')
local alias_draw = native.bind('alias_draw', 'multinomialAlias')

-- torch.multinomialAliasSetup(weights [, state])
-- Prepares for drawing indices in proportion to `weights`, in constant time each.
function torch.multinomialAliasSetup(weights, state)
  state = type(state) == 'table' and state or {}
  state[1], state[2] = state[1] or torch.LongTensor(), state[2] or weights.new()
  alias_setup(weights, state[1], state[2])
  return state
end

-- torch.multinomialAlias(output, state)
-- Fills a LongTensor with indices drawn by the state that multinomialAliasSetup made.
function torch.multinomialAlias(output, state)
  alias_draw(output, torch._gen, state[1], state[2])
  return output
end
