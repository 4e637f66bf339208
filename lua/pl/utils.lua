-- Penlight's general helpers.
local utils = {
  dir_separator = '/',
  getfenv = getfenv,
  is_type = require('pl.types').is_type,
  is_windows = false,
  jit = true,
  load = load,
  lua51 = true,
  pack = table.pack,
  setfenv = setfenv,
}

utils.patterns = {
  FILE = '[%a%.\\][:%][%w%._%-\\]*',
  FLOAT = '[%+%-%d]%d*%.?%d*[eE]?[%+%-]?%d*',
  IDEN = '[%a_][%w_]*',
  INTEGER = '[+%-%d]%d*',
}

-- The metatables that pl.List, pl.Map and pl.Set fill in, and that other modules give their results.
utils.stdmt = { List = { _name = 'List' }, Map = { _name = 'Map' }, Set = { _name = 'Set' } }

function utils.unpack(list, first, last)
  return unpack(list, first or 1, last or list.n or #list)
end

function utils.fprintf(file, format, ...)
  file:write(format:format(...))
end

function utils.printf(format, ...)
  utils.fprintf(io.stdout, format, ...)
end

-- utils.quit([status,] format, ...) writes a message to standard error, and ends the program.
function utils.quit(status, format, ...)
  if type(status) == 'string' then
    return utils.quit(-1, status, format, ...)
  elseif format then
    utils.fprintf(io.stderr, format .. '\n', ...)
  end
  os.exit(status or -1)
end

-- `level` is 2 to blame the caller of the function that asserts.
function utils.assert_arg(position, value, kind, verify, complaint, level)
  if type(value) ~= kind then
    error(
      ("argument %d expected a '%s', got a '%s'"):format(position, kind, type(value)),
      (level or 2) + 1
    )
  elseif verify and not verify(value) then
    error(("argument %d: '%s' %s"):format(position, value, complaint), (level or 2) + 1)
  end
  return value
end

function utils.assert_string(position, value)
  return (utils.assert_arg(position, value, 'string', nil, nil, 3))
end

local error_mode = 'default'

-- What a failure does: 'default' returns nil and a message, 'error' raises it, 'quit' ends the program.
function utils.on_error(mode)
  error_mode = mode
end

function utils.raise(message)
  if error_mode == 'quit' then
    utils.quit('%s', message)
  elseif error_mode == 'error' then
    error(message, 2)
  end
  return nil, message
end

function utils.choose(condition, if_true, if_false)
  if condition then
    return if_true
  end
  return if_false
end

-- A pattern that matches exactly this text.
function utils.escape(text)
  return (utils.assert_string(1, text):gsub('[%^$()%%.[%]*+%-?]', '%%%0'))
end

-- Splits at a pattern, by default white space, into at most `limit` pieces. An empty last one is dropped.
function utils.split(text, separator, is_plain, limit)
  utils.assert_string(1, text)
  if separator == '' then
    return { text }
  end
  local pieces, start = {}, 1
  while start <= #text do
    local first, last = text:find(separator or '%s+', start, is_plain)
    if not first or last < first or #pieces + 1 == limit then
      first, last = #text + 1, #text
    end
    pieces[#pieces + 1], start = text:sub(start, first - 1), last + 1
  end
  return #pieces == 1 and pieces[1] == '' and {} or pieces
end

function utils.splitv(...)
  return unpack(utils.split(...))
end

function utils.readfile(path)
  local file, problem = io.open(utils.assert_string(1, path), 'rb')
  if not file then
    return utils.raise(problem)
  end
  local text, reason = file:read('*a')
  file:close()
  if not text then
    return utils.raise(path .. ': ' .. reason)
  end
  return text
end

function utils.writefile(path, text)
  utils.assert_string(2, text)
  local file, problem = io.open(utils.assert_string(1, path), 'wb')
  if not file then
    return utils.raise(problem)
  end
  local _, write_problem = file:write(text)
  local _, close_problem = file:close()
  if write_problem or close_problem then
    return utils.raise(path .. ': ' .. (write_problem or close_problem))
  end
  return true
end

function utils.readlines(path)
  local text, problem = utils.readfile(path)
  if not text then
    return nil, problem
  end
  return text == '\n' and { '' } or utils.split(text, '\n', true)
end

-- One shell word, or from a list, several.
function utils.quote_arg(argument)
  if type(argument) == 'table' then
    return table.concat(require('pl.tablex').imap(utils.quote_arg, argument), ' ')
  end
  return argument:find('^[%w_@%%+=:,./-]+$') and argument
    or "'" .. argument:gsub("'", "'\\''") .. "'"
end

-- Returns whether a command succeeded, and its status.
function utils.execute(command)
  local ok, _, status = os.execute(command)
  return ok == true, status
end

-- The same, and then what the command wrote to its output and to its error stream.
function utils.executeex(command)
  local output, errors = os.tmpname(), os.tmpname()
  local ok, status = utils.execute(
    ('%s > %s 2> %s'):format(command, utils.quote_arg(output), utils.quote_arg(errors))
  )
  local output_text, error_text = utils.readfile(output), utils.readfile(errors)
  os.remove(output)
  os.remove(errors)
  return ok, status, output_text, error_text
end

function utils.memoize(compute)
  local known = {}
  return function(key)
    if known[key] == nil then
      known[key] = compute(key)
    end
    return known[key]
  end
end

-- A function from text such as '|x, y| x + y' or '_ + 1'.
utils.string_lambda = utils.memoize(function(text)
  local parameters, body = text:match('^|([^|]*)|(.+)$')
  if not parameters and not text:find('_') then
    error(("'%s' is neither an operator nor a string lambda"):format(text), 0)
  end
  return assert(
    loadstring(('return function(%s) return %s end'):format(parameters or '_', body or text))
  )()
end)

-- A function from anything that stands for one: a callable, an operator's symbol or a string lambda.
function utils.function_arg(position, value)
  if type(value) == 'string' then
    return require('pl.operator').optable[value] or utils.string_lambda(value)
  elseif not require('pl.types').is_callable(value) then
    error(('argument %d must be callable, got a %s'):format(position, type(value)), 3)
  end
  return value
end

function utils.bind1(callee, first)
  callee = utils.function_arg(1, callee)
  return function(...)
    return callee(first, ...)
  end
end

function utils.bind2(callee, second)
  callee = utils.function_arg(1, callee)
  return function(first, ...)
    return callee(first, second, ...)
  end
end

-- Copies a module's members into a table, by default the globals.
function utils.import(module, into)
  for name, value in pairs(type(module) == 'string' and require(module) or module or utils) do
    (into or _G)[name] = value
  end
end

return utils
