-- Names the operand of a `#` that failed, as Lua would have if source.lua had left the operator there.
-- It reads the line's text, so it knows only operands such as `name` and `name.field.field`.
local operand = {}

local function line_of(frame)
  local text, path = frame.source, frame.source:match('^@(.*)')
  local file = path and io.open(path, 'rb')
  if file then
    text = file:read('*a') or ''
    file:close()
  end
  local number = 0
  for line in (text .. '\n'):gmatch('([^\n]*)\n') do
    number = number + 1
    if number == frame.currentline then
      return line
    end
  end
  return ''
end

local function field_of(object, key)
  return object[key]
end

-- The kind and the value of the variable `wanted`, as the function at `level` sees it.
local function variable(wanted, level, func)
  local kind, found
  for index = 1, math.huge do
    local name, value = debug.getlocal(level + 1, index)
    if not name then
      break
    elseif name == wanted then
      kind, found = 'local', value
    end
  end
  for index = 1, kind and 0 or debug.getinfo(func, 'u').nups do
    local name, value = debug.getupvalue(func, index)
    if name == wanted then
      kind, found = 'upvalue', value
    end
  end
  if kind then
    return kind, found
  end
  return 'global', rawget(getfenv(func), wanted)
end

-- For example "local 'x' (a nil value)", for a `value` that the function at `level` tried to measure.
function operand.describe(value, level)
  local plain = 'a ' .. type(value) .. ' value'
  local frame = debug.getinfo(level + 1, 'Slf')
  for name, fields, following in line_of(frame):gmatch('#%s*([%a_][%w_]*)([%w_.]*)%s*(.?)') do
    local kind, found = variable(name, level + 1, frame.func)
    local is_known = fields:find('%.%.') or not following:find('[%[({:"\']')
    for field in fields:gsub('%.%..*', ''):gmatch('[%w_]+') do
      local ok, member = pcall(field_of, found, field)
      is_known, kind, name, found = is_known and ok, 'field', field, member
    end
    if is_known and rawequal(found, value) then
      return ("%s '%s' (%s)"):format(kind, name, plain)
    end
  end
  return plain
end

return operand
