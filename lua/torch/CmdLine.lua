-- torch.CmdLine reads a script's command line, prints its help, and copies `print` to a log.
local CmdLine = torch.class('torch.CmdLine')

local HELP_FLAGS = { ['-h'] = true, ['-help'] = true, ['--help'] = true }

local function name_of(key)
  return key:match('^%-*(.*)')
end

-- The separators are those of `string`.
function CmdLine:__init(argseparator, keyseparator)
  self.argseparator, self.keyseparator = argseparator or ',', keyseparator or '='
  self.options, self.arguments, self.helplines = {}, {}, {}
  self.silentio = false
end

-- Declares an option, whose type is that of its default. Giving a boolean one flips it.
function CmdLine:option(key, default, help, kind)
  if default == nil then
    error(('option %s has no default value'):format(key), 2)
  elseif kind and type(default) ~= kind then
    error(('option %s has wrong default type value'):format(key), 2)
  end
  self.options[key] = { key = key, default = default, help = help, type = type(default) }
  self.helplines[#self.helplines + 1] = self.options[key]
end

-- Declares the next positional argument, which is a string unless `kind` is 'number'.
function CmdLine:argument(key, help, kind)
  local argument = { key = key, help = help, type = kind }
  self.arguments[#self.arguments + 1] = argument
  self.helplines[#self.helplines + 1] = argument
end

-- Adds a line to the help.
function CmdLine:text(line)
  self.helplines[#self.helplines + 1] = tostring(line or '')
end

function CmdLine:default()
  local values = {}
  for key, option in pairs(self.options) do
    values[name_of(key)] = option.default
  end
  return values
end

-- Prints the message and the help, and ends the program.
function CmdLine:error(message)
  print('')
  io.stderr:write(message)
  print('')
  self:help()
  os.exit(1)
end

-- The value of `word` for an option or an argument. `complaint` is the message if it is no number.
local function converted(self, entry, word, complaint)
  if entry.type ~= 'number' then
    return word
  end
  return tonumber(word) or self:error(complaint:format(entry.key) .. ' (should be number)')
end

-- The value of an option that was given. take() consumes the next word.
local function option_value(self, option, take)
  if option.type == 'boolean' then
    return not option.default
  end
  local word = take() or self:error('missing argument for option ' .. option.key)
  if option.type ~= 'string' and option.type ~= 'number' then
    self:error('unknown required option type ' .. option.type)
  end
  return converted(self, option, word, 'invalid type for option %s')
end

-- A function that gives the items of a list one by one, and then nil.
local function reader(list)
  local position = 0
  return function()
    position = position + 1
    return list[position]
  end
end

-- Returns the values of all options and arguments, by their names without leading dashes.
function CmdLine:parse(words)
  words = words or _G.arg or {}
  local values, take, next_argument = self:default(), reader(words), reader(self.arguments)
  for word in take do
    if HELP_FLAGS[word] then
      self:help(words)
      os.exit(0)
    elseif self.options[word] then
      values[name_of(word)] = option_value(self, self.options[word], take)
    else
      local argument = next_argument() or self:error('invalid argument: ' .. word)
      values[name_of(argument.key)] =
        converted(self, argument, word, 'invalid argument type for argument %s')
    end
  end
  if next_argument() then
    self:error('not enough arguments')
  end
  return values
end

local function label_of(entry)
  return entry.default == nil and '<' .. name_of(entry.key) .. '>' or entry.key
end

function CmdLine:help(words)
  local usage, width = { 'Usage:', words and words[0] }, 0
  usage[#usage + 1] = '[options]'
  for _, argument in ipairs(self.arguments) do
    usage[#usage + 1] = label_of(argument)
  end
  io.write(table.concat(usage, ' '), '\n')
  for _, entry in ipairs(self.helplines) do
    width = math.max(width, type(entry) == 'table' and #label_of(entry) or 0)
  end
  for _, entry in ipairs(self.helplines) do
    if type(entry) == 'table' then
      local label = label_of(entry)
      io.write('  ', label, (' '):rep(width - #label), entry.help and ' ' .. entry.help or '')
      io.write(entry.default == nil and '' or ' [' .. tostring(entry.default) .. ']', '\n')
    else
      io.write(entry, '\n')
    end
  end
end

local function abbreviated(value)
  return value == true and 't' or value == false and 'f' or tostring(value)
end

-- A name for an experiment: the prefix, the arguments, and the options that differ from their
-- defaults, except those that are keys of `ignore`. As in Torch7, it prints what it finds, and
-- knows only options with one leading dash.
function CmdLine:string(prefix, values, ignore)
  local parts, changed, positional = { prefix }, {}, {}
  for _, argument in ipairs(self.arguments) do
    local name = name_of(argument.key)
    positional[name] = true
    if values[name] ~= nil and not (ignore and ignore[name]) then
      parts[#parts + 1] = name .. self.keyseparator .. tostring(values[name])
    end
  end
  for name, value in pairs(values) do
    local option = self.options['-' .. name]
    if ignore and ignore[name] then
      print('-- ignore option ' .. name)
    elseif option and (value ~= option.default or ignore and ignore[name] == false) then
      print(name, abbreviated(value), option.default)
      changed[#changed + 1] = name .. self.keyseparator .. abbreviated(value)
    elseif not option and not positional[name] then
      print('WARNING: unknown option/argument: ' .. name .. ' IGNORING for DIRECTORY NAME')
    end
  end
  table.sort(changed)
  if parts[2] or changed[1] then
    parts[#parts + 1] = table.concat(changed, self.argseparator)
  end
  return table.concat(parts, self.argseparator)
end

-- Starts each line of the log with the time, in the format of os.date, and a name.
function CmdLine:addTime(name, format)
  self.timeName, self.timeFormat =
    name and '[' .. name .. ']: ' or '', format or '%Y-%m-%d %H:%M:%S'
end

-- Keeps what is logged off the screen.
function CmdLine:silent()
  self.silentio = true
end

local screen_print

-- From now on, `print` also writes to a file, given open or by name. The log starts with `values`.
function CmdLine:log(target, values)
  local file = io.type(target) == 'file' and target or assert(io.open(target, 'w'))
  screen_print = screen_print or print
  function _G.print(...)
    if not self.silentio then
      screen_print(...)
    end
    if self.timeFormat then
      file:write(os.date(self.timeFormat), self.timeName, ' ')
    end
    for i = 1, select('#', ...) do
      file:write(tostring((select(i, ...))), ' ')
    end
    file:write('\n')
    file:flush()
  end
  print('[program started on ' .. os.date() .. ']')
  print('[command line arguments]')
  for name, value in pairs(values or {}) do
    print(name, value)
  end
  print('[----------------------]')
end
