-- The functions that put data in a figure.
local figures = require('gnuplot.figures')
local raise = require('luatorch.errors').raise

local function sizes_of(tensors)
  local sizes = {}
  for i, tensor in ipairs(tensors) do
    sizes[i] = table.concat(tensor:size():totable(), 'x')
  end
  return #sizes > 0 and table.concat(sizes, ' and ') or 'no tensor'
end

-- Splits {[name,] tensor, ... [, style]} into its name, its tensors as doubles, and its style.
local function parts_of(caller, series)
  local name, tensors, style = '', {}, ''
  for i, part in ipairs(series) do
    if torch.isTensor(part) and part:dim() > 0 then
      tensors[#tensors + 1] = part:double()
    elseif type(part) ~= 'string' and not (i == 1 and type(part) == 'number') then
      local found = torch.isTensor(part) and 'an empty tensor' or torch.type(part)
      raise('gnuplot.%s: expected a name, tensors and a style, got %s', caller, found)
    elseif i == 1 then
      name = tostring(part)
    else
      style = part
    end
  end
  return name, tensors, style
end

-- Shows one series given as arguments, or several given as tables or as one list of tables.
-- `arrange(tensors, style)` returns the list of tensors to draw, or nothing if they do not fit.
local function chart(caller, kind, expected, arrange, ...)
  local list = { ... }
  if type(list[1]) ~= 'table' then
    list = { list }
  elseif #list == 1 and type(list[1][1]) == 'table' then
    list = list[1]
  end
  local entries = {}
  for i, series in ipairs(list) do
    local name, tensors, style = parts_of(caller, type(series) == 'table' and series or { series })
    local arranged = arrange(tensors, style)
      or raise('gnuplot.%s: expected %s, got %s', caller, expected, sizes_of(tensors))
    entries[i] = { kind, name, caller == 'bar' and 'boxes ' .. style or style, unpack(arranged) }
  end
  figures.show(entries)
end

local function count_to(last)
  return torch.DoubleTensor():range(1, last)
end

local function as_columns(tensors, style)
  local first = tensors[1]
  if not first or #tensors > 3 then
    return nil
  end
  local columns = {}
  for i, tensor in ipairs(tensors) do
    if tensor:dim() > 2 or tensor:size(1) ~= first:size(1) then
      return nil
    end
    columns[i] = tensor:contiguous():view(first:size(1), -1)
  end
  if #columns == 1 and columns[1]:size(2) == 1 then
    table.insert(columns, 1, count_to(first:size(1)):view(-1, 1))
  end
  local all = torch.cat(columns, 2)
  if style == 'v' then -- (x, dx) and (y, dy)
    return all:size(2) == 4 and { all:index(2, torch.LongTensor({ 1, 3, 2, 4 })) }
  end
  return { all }
end

local COLUMNS = "y, or x and y with as many rows (and two columns each for 'v')"

-- gnuplot.plot([name,] [x,] y [, style]) plots a curve; give several as tables of these arguments.
-- `style` is '.', '+', '-', '+-' (the default), '~', '|', 'v', or words such as 'with lines lw 2'.
function gnuplot.plot(...)
  chart('plot', 'curve', COLUMNS, as_columns, ...)
end

-- gnuplot.bar([name,] [x,] y) plots bars. The columns of a matrix `y` stand side by side.
function gnuplot.bar(...)
  chart('bar', 'curve', COLUMNS, as_columns, ...)
end

local function are_alike(tensors, dims)
  for _, tensor in ipairs(tensors) do
    if tensor:dim() ~= dims or not tensor:isSameSizeAs(tensors[1]) then
      return false
    end
  end
  return true
end

local function as_image(tensors)
  local z = tensors[1]
  z = z and z:dim() == 3 and z:size(1) == 1 and z[1] or z
  return #tensors == 1 and z:dim() == 2 and { z }
end

-- gnuplot.imagesc(z [, palette]) shows a matrix, in 'gray' (the default) or in 'color'.
function gnuplot.imagesc(...)
  chart('imagesc', 'image', 'one matrix', as_image, ...)
end

local function as_surface(tensors)
  if #tensors == 1 and are_alike(tensors, 2) then
    local z = tensors[1]
    local rows, columns = count_to(z:size(1)):view(-1, 1), count_to(z:size(2)):view(1, -1)
    return { rows:expandAs(z), columns:expandAs(z), z }
  end
  return #tensors == 3 and are_alike(tensors, 2) and tensors
end

-- gnuplot.splot([name,] [x, y,] z) plots a matrix as a surface; give several as tables.
function gnuplot.splot(...)
  chart('splot', 'surface', 'a matrix z, or x, y and z of one size', as_surface, ...)
end

local function as_points(tensors)
  return #tensors == 3 and are_alike(tensors, 1) and tensors
end

-- gnuplot.scatter3([name,] x, y, z) plots points in space; give several sets as tables.
function gnuplot.scatter3(...)
  chart('scatter3', 'scatter3', 'vectors x, y and z of one size', as_points, ...)
end

-- Counts values in `bins` (72) equal bins from `min` to `max`. Returns a list of {val = centre,
-- nb = count}, with the counts as `raw` and the numbers of the fullest and emptiest as `max` and `min`.
function gnuplot.histc(tensor, bins, min, max)
  if not torch.isTensor(tensor) or tensor:dim() == 0 then
    raise('gnuplot.hist: expected a non-empty tensor, got %s', torch.type(tensor))
  end
  bins, min, max = bins or 72, min or tensor:min(), max or tensor:max()
  local counts = torch.histc(tensor:double(), bins, min, max)
  local histogram = { raw = counts, bins = bins, binwidth = (max - min) / bins, max = 1, min = 1 }
  for i = 1, bins do
    histogram[i] = { val = min + (i - 0.5) * histogram.binwidth, nb = counts[i] }
    histogram.max = counts[i] > counts[histogram.max] and i or histogram.max
    histogram.min = counts[i] < counts[histogram.min] and i or histogram.min
  end
  return histogram
end

-- Plots what gnuplot.histc counts, and returns that.
function gnuplot.hist(tensor, bins, min, max)
  local histogram = gnuplot.histc(tensor, bins, min, max)
  local centres = count_to(#histogram):add(-1):mul(histogram.binwidth):add(histogram[1].val)
  gnuplot.bar(centres, histogram.raw)
  return histogram
end
