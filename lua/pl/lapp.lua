-- lapp(usage [, words]) reads the command line by its own usage text, in which each of these lines
-- declares a parameter:
--
--   -v,--verbose                    a switch
--   -r,--rate  (default 0.1)        typed by its default
--   --mode     (slow|fast)          one of these; others are string, number, 1..5, file-in, file-out
--   -I...      (optional string)    may be left out, or repeated
--   <input>    (string)             positional; <inputs...> takes all that remain
local utils = require('pl.utils')

local lapp = { show_usage_error = true }

local usage = ''

function lapp.quit(message, hides_usage)
  if hides_usage == 'throw' then
    error(message, 0)
  end
  io.stderr:write(message and message .. '\n\n' or '', hides_usage and '' or usage)
  os.exit(1)
end

function lapp.error(message, hides_usage)
  local program = require('paths').basename(_G.arg and _G.arg[0] or 'th', 'lua')
  local mode = lapp.show_usage_error
  lapp.quit(program .. ': ' .. message, mode == 'throw' and mode or hides_usage or not mode)
end

function lapp.assert(condition, message)
  return condition or lapp.error(message)
end

function lapp.open(path, mode)
  local file, problem = io.open(path, mode)
  return file or lapp.error(problem, true)
end

local converters =
  { string = tostring, ['file-in'] = lapp.open, ['file-out'] = utils.bind2(lapp.open, 'w') }

function converters.number(word)
  return lapp.assert(tonumber(word), 'unable to convert to number: ' .. word)
end

-- `convert` is a function of the word, or another type's name. `check` may then refuse the value.
function lapp.add_type(name, convert, check)
  converters[name] = function(word)
    local value = (converters[convert] or convert)(word)
    if check then
      check(value)
    end
    return value
  end
end

local function converter_for(kind, name)
  local low, high = kind:match('^(.+)%.%.(.+)$')
  if kind:find('|', 1, true) then
    return function(word)
      lapp.assert(
        ('|' .. kind .. '|'):find('|' .. word .. '|', 1, true),
        ("value '%s' not in %s"):format(word, kind)
      )
      return word
    end
  elseif low then
    return function(word)
      local value = converters.number(word)
      lapp.assert(value >= tonumber(low) and value <= tonumber(high), name .. ' out of range')
      return value
    end
  end
  return lapp.assert(converters[kind], kind .. ' is unknown type')
end

local STANDARD_FILES = { stdin = 'file-in', stdout = 'file-out', stderr = 'file-out' }

-- The type and the value of the text after `default`. Only a bare `true` makes a switch: `false` is
-- a string like any other, and a switch whose type is given takes the text as it is.
local function read_default(text, kind)
  if STANDARD_FILES[text] then
    return STANDARD_FILES[text], io[text]
  elseif tonumber(text) and (not kind or kind == 'number' or kind:find('%d%.%.')) then
    return kind or 'number', tonumber(text)
  elseif text == 'true' and not kind then
    return 'boolean', true
  end
  text = text:find('^["\']') and text:sub(2, -2) or text
  local mode = lapp.show_usage_error
  lapp.show_usage_error = 'throw'
  local ok, value = pcall(converters[kind] or tostring, text)
  lapp.show_usage_error = mode
  return kind or 'string', select(ok and 2 or 1, text, value)
end

local function read_specification(parameter, text)
  local before, default = text:match('^(.-)%f[%w]default%s+(.-)%s*$')
  local kind, optional_count = (before or text):gsub('^%s*optional', '')
  kind = kind:match('%S+')
  if default then
    kind, parameter.default = read_default(default, kind)
  elseif not kind then
    kind, parameter.default = 'boolean', false
  end
  parameter.convert = kind ~= 'boolean' and converter_for(kind, parameter.name) or nil
  parameter.is_required = parameter.default == nil and optional_count == 0
end

local function read_line(line, grammar)
  local short, rest = line:match('^%s*%-(%w)%f[%W](.*)')
  local long, after = (rest or line):match('^%s*,?%s*%-%-(%w[%w_-]*)(.*)')
  local positional, dots, last = line:match('^%s*<([^.>]+)(%.*)>(.*)')
  positional = positional and positional:gsub('%A', '_')
  local name = long or short or positional
  if not name then
    return
  end
  rest = after or rest or dots .. last
  local parameter = { name = name, key = name:gsub('%W', '_'), repeats = rest:find('^%s*%.%.%.') }
  read_specification(parameter, (rest:match('^%s*%.*%s*(%b())') or '()'):sub(2, -2))
  if positional then
    table.insert(grammar.positional, parameter)
  else
    grammar.flags[short or long], grammar.flags[name] = parameter, parameter
    table.insert(grammar.named, parameter)
  end
end

local function store(results, parameter, word)
  local value = not parameter.default
  if parameter.convert then
    value = parameter.convert(word or lapp.error(parameter.name .. ' was expecting a value'))
  end
  if io.type(value) then
    results[parameter.key .. '_name'] = word
  end
  if parameter.repeats then
    results[parameter.key] = results[parameter.key] or {}
    table.insert(results[parameter.key], value)
  else
    results[parameter.key] = value
  end
  if lapp.callback then
    lapp.callback(parameter.name, word, results)
  end
end

-- Short flags may be run together, and the value may follow without a space, or after = or :.
local function read_flag(results, grammar, word, words)
  local dashes, name, attached = word:match('^(%-%-?)([^=:]*)[=:]?(.*)$')
  if (name == 'h' or name == 'help') and not grammar.flags[name] then
    lapp.quit()
  elseif dashes == '-' and #name > 1 and not grammar.flags[name] then
    name, attached = name:sub(1, 1), word:sub(3)
    if grammar.flags[name] and not grammar.flags[name].convert then
      table.insert(words, 1, '-' .. attached)
      attached = ''
    end
  end
  local parameter = lapp.assert(grammar.flags[name], 'unrecognized parameter: ' .. name)
  local has_value = attached ~= '' or word:find('=$')
  if has_value then
    table.insert(words, 1, attached) -- after a switch, it is a word of its own
  end
  store(results, parameter, parameter.convert and table.remove(words, 1))
end

local function fill_defaults(results, parameters)
  for _, parameter in ipairs(parameters) do
    if results[parameter.key] == nil then
      lapp.assert(not parameter.is_required, 'missing required parameter: ' .. parameter.name)
      results[parameter.key] = parameter.repeats and { parameter.default } or parameter.default
    end
  end
end

function lapp.process_options_string(text, words)
  words = words or _G.arg or {}
  usage, words = text, table.move(words, 1, #words, 1, {})
  local grammar, results = { flags = {}, named = {}, positional = {} }, {}
  for line in text:gmatch('[^\r\n]+') do
    read_line(line, grammar)
  end
  local position, reads_flags = 1, true
  while words[1] do
    local word, parameter = table.remove(words, 1), grammar.positional[position]
    if reads_flags and word == '--' then
      reads_flags, position = false, math.huge
    elseif reads_flags and word:find('^%-.') then
      read_flag(results, grammar, word, words)
    elseif parameter then
      store(results, parameter, word)
      position = parameter.repeats and position or position + 1
    else
      results[#results + 1] = word
    end
  end
  fill_defaults(results, grammar.positional)
  fill_defaults(results, grammar.named)
  return results
end

return setmetatable(lapp, {
  __call = function(_, ...)
    return lapp.process_options_string(...)
  end,
})
