-- The text of tensors and storages, character for character as in Torch7.
local class = require('luatorch.class')
local handles = require('luatorch.ffi.handles')
local support = require('luatorch.ffi.support')
local read = require('luatorch.ffi.floats').read_double
local whole_storage = require('luatorch.ffi.native').bind('storage_as_tensor')

local LINE_WIDTH = 80

-- How many digits `size` has before the point; 0 or less below 1.
local function digits_of(size)
  return size == 0 and 1 or math.floor(math.log10(size)) + 1
end

-- The digits of the smallest and the largest magnitude, and whether all values are whole.
local function survey(data, count)
  local smallest, largest, whole = math.huge, 0, true
  for i = 0, count - 1 do
    local size = math.abs(read(data, i))
    if size ~= size then
      return nil
    end
    smallest, largest = math.min(smallest, size), math.max(largest, size)
    whole = whole and size == math.floor(size)
  end
  return digits_of(smallest), digits_of(largest), whole
end

-- By conversion: whether a value lies exactly between two texts.
local IS_HALF = {
  ['f'] = function(value)
    return value * 2 ^ 7 % 2 == 1
  end,
  ['.4f'] = function(value)
    return value * 2 ^ 5 % 2 == 1
  end,
  ['.4e'] = function(value)
    return value * 2 ^ 8 % 1 == 0 and ('%.30e'):format(value):find('%.%d%d%d%d50+e')
  end,
}

-- One format for all values: its pattern, its width, and a common factor if there is one.
local function choose_style(data, count)
  local fewest, most, whole = survey(data, count)
  local function style(width, conversion, scale)
    local pattern = '%' .. width .. conversion
    return { pattern = pattern, width = width, scale = scale, is_half = IS_HALF[conversion] }
  end
  if not most then
    return { pattern = '%f', width = 0 / 0, is_half = IS_HALF.f }
  elseif whole then
    return most > 9 and style(11, '.4e') or style(most + 1, 'd')
  elseif most - fewest > 4 then
    return style(math.max(math.abs(most), math.abs(fewest)) > 99 and 12 or 11, '.4e')
  elseif most > 5 or most < 0 then
    return style(7, '.4f', 10 ^ (most - 1))
  end
  return style(math.max(most, 1) + 6, '.4f')
end

-- Torch7's LuaJIT rounds an exact half away from zero, and ours to even, so a half goes one step
-- outward first.
local function cell(style, value)
  value = value / (style.scale or 1)
  if style.is_half and style.is_half(value) then
    value = value * (1 + 2 ^ -52)
  end
  return style.pattern:format(value)
end

local function add_vector(text, style, data, count)
  if style.scale then
    text[#text + 1] = ('%g *\n'):format(style.scale)
  end
  for i = 0, count - 1 do
    text[#text + 1] = cell(style, read(data, i)) .. '\n'
  end
end

-- Columns that do not fit on a line follow in further blocks.
local function add_matrix(text, style, data, rows, columns, indent)
  local per_line = math.floor((LINE_WIDTH - #indent) / (style.width + 1))
  per_line = per_line < columns and per_line or columns
  local margin = indent .. (style.scale and ' ' or '')
  for first = 1, columns, per_line do
    local last = math.min(first + per_line - 1, columns)
    if per_line < columns then
      text[#text + 1] = ('%sColumns %d to %d\n'):format(first == 1 and indent or '\n', first, last)
    end
    if style.scale then
      text[#text + 1] = ('%s%g *\n'):format(indent, style.scale)
    end
    for row = 0, rows - 1 do
      local cells = {}
      for column = first, last do
        cells[#cells + 1] = cell(style, read(data, row * columns + column - 1))
      end
      text[#text + 1] = margin .. table.concat(cells, ' ') .. '\n'
    end
  end
end

-- The matrices of the last two dimensions, with the first index changing fastest.
local function add_matrices(text, style, data, count, sizes)
  local rows, columns = sizes[#sizes - 1], sizes[#sizes]
  for number = 0, count / (rows * columns) - 1 do
    local indices, rest, position = {}, number, 0
    for d = 1, #sizes - 2 do
      local index = rest % sizes[d]
      indices[d], rest, position = index + 1, (rest - index) / sizes[d], position * sizes[d] + index
    end
    text[#text + 1] = ('%s(%s,.,.) = \n'):format(
      number > 0 and '\n' or '',
      table.concat(indices, ',')
    )
    add_matrix(text, style, data + position * rows * columns, rows, columns, ' ')
  end
end

local function elements_text(x)
  local count, sizes, text = x:nElement(), x:size():totable(), {}
  if count == 0 then
    return ''
  end
  local values = x:double():contiguous()
  local data = values:data()
  local style = choose_style(data, count)
  if #sizes == 1 then
    add_vector(text, style, data, count)
  elseif #sizes == 2 then
    add_matrix(text, style, data, sizes[1], sizes[2], '')
  else
    add_matrices(text, style, data, count, sizes)
  end
  return handles.keeping(values, table.concat(text))
end

local display = {}

function display.tensor(x)
  if x:dim() == 0 then
    return ('[%s with no dimension]\n'):format(class.typename(x))
  end
  local sizes = table.concat(x:size():totable(), 'x')
  return ('%s[%s of size %s]\n'):format(elements_text(x), class.typename(x), sizes)
end

function display.storage(s)
  local x = support.makers[class.typename(s):gsub('Storage', 'Tensor')]()
  whole_storage(x, s)
  return ('%s[%s of size %d]\n'):format(elements_text(x), class.typename(s), s:size())
end

return display
