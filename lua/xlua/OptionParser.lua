-- xlua.OptionParser(usage) reads options in the style of Python's optparse:
--
--   parser:option{'-s', '--save', action = 'store', dest = 'save', default = 'out', help = '...'}
--
-- The other actions are 'store_true' and 'store_false'. An option with `req` must be given.
local Parser = {}
Parser.__index = Parser

local SWITCHES = { store_true = true, store_false = false }

local function program()
  return _G.arg and _G.arg[0] or 'th'
end

local function takes_value(option)
  return SWITCHES[option.action] == nil
end

local function destination(option)
  return option.dest or option[#option]:match('^%-*(.*)')
end

function Parser:option(option)
  self.option_descriptions[#self.option_descriptions + 1] = option
  for _, flag in ipairs(option) do
    self.option_of[flag] = option
  end
end

-- An option's flags as the help shows them.
function Parser:flags(option)
  local shown = {}
  for i, flag in ipairs(option) do
    local value = (#flag == 2 and ' ' or '=') .. (option.metavar or destination(option):upper())
    shown[i] = flag .. (takes_value(option) and value or '')
  end
  return table.concat(shown, ', ')
end

function Parser:help()
  local width = 0
  for _, option in ipairs(self.option_descriptions) do
    width = math.max(width, #self:flags(option))
  end
  io.write('Usage: ', (self.usage:gsub('%%prog', program)), '\n\nOptions:\n')
  for _, option in ipairs(self.option_descriptions) do
    local flags = self:flags(option)
    local note = option.req and ' [REQUIRED]'
      or option.default and ' [default = ' .. tostring(option.default) .. ']'
    io.write('  ', flags, (' '):rep(width - #flags + 2), option.help or '', note or '', '\n')
  end
end

function Parser:fail(message)
  io.stderr:write(message, '\n')
  self:help()
  os.exit(1)
end

-- Reads `arg`. Returns the options, on top of those in `values`, and the other arguments.
function Parser:parse(values)
  values = values or {}
  for _, option in ipairs(self.option_descriptions) do
    if option.default ~= nil then
      values[destination(option)] = option.default
    end
  end
  local given = _G.arg or {}
  local words, others = table.move(given, 1, #given, 1, {}), {}
  while words[1] do
    local word = table.remove(words, 1)
    local flag, value = word:match('^(%-%-[^=]+)=(.*)$')
    local option = self.option_of[flag or word]
    if option and takes_value(option) then
      values[destination(option)] = value
        or table.remove(words, 1)
        or self:fail('option requires an argument ' .. word)
    elseif option then
      values[destination(option)] = SWITCHES[option.action]
    elseif word:find('^%-') then
      self:fail('invalid option ' .. word)
    else
      others[#others + 1] = word
    end
  end
  if values.help then
    self:help()
    os.exit()
  end
  for _, option in ipairs(self.option_descriptions) do
    if option.req and values[destination(option)] == nil then
      self:fail('option ' .. option[1] .. ' requires an argument ')
    end
  end
  values.__main__, self.options = true, values
  return values, others
end

-- The parsed options as one word, such as '-s=out,-n=3'.
function Parser:tostring()
  local parts = {}
  for _, option in ipairs(self.option_descriptions) do
    local value = self.options[destination(option)]
    parts[#parts + 1] = value ~= nil and option[1] .. '=' .. tostring(value) or nil
  end
  return table.concat(parts, ',')
end

function Parser:summarize(compact)
  io.write('<', program():gsub('%.lua$', ''), '> configuration:\n')
  if compact then
    io.write(self:tostring(), '\n')
    return
  end
  for name, value in pairs(self.options) do
    io.write(' + ', name, ' = ', tostring(value), '\n')
  end
end

return function(usage)
  local parser = setmetatable({ option_descriptions = {}, option_of = {} }, Parser)
  parser.usage = type(usage) == 'table' and usage.usage
    or type(usage) == 'string' and usage
    or '%prog [options]'
  parser:option({
    '-h',
    '--help',
    action = 'store_true',
    dest = 'help',
    help = 'show this help message and exit',
  })
  return parser
end
