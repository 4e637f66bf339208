-- optim.Logger([path [, timestamp]]) writes series of numbers as the columns of a text file, and plots
-- them. Without a path it writes to standard output. With `timestamp`, the time ends the file's name.
--
--   logger:setNames{'train', 'test'}; logger:add{0.5, 0.6}   -- or logger:add{train = 0.5, test = 0.6}
--   logger:style{'-', '+-'}; logger:plot()                   -- also saved as <path>.eps
local paths = require('paths')

local Logger = torch.class('optim.Logger')

function Logger:__init(path, timestamp)
  if path then
    paths.mkdir(paths.dirname(path))
    self.name, self.epsfile = path, path .. '.eps'
    self.file = assert(io.open(path .. (timestamp and os.date('-%Y_%m_%d_%X') or ''), 'w'))
  else
    self.name, self.file = 'stdout', io.stdout
    print('<Logger> warning: no path provided, logging to std out')
  end
  -- A series has a key: its number after setNames, or else its name. `columns` lists the keys.
  self.columns, self.names, self.idx, self.symbols, self.styles = {}, {}, {}, {}, {}
  self.empty, self.showPlot, self.logscale, self.defaultStyle = true, true, false, '+'
end

local function write_row(self, cells)
  local ok, problem = self.file:write(table.concat(cells, '\t'), cells[1] and '\t\n' or '\n')
  if ok then
    ok, problem = self.file:flush()
  end
  if not ok then
    error(('Logger: cannot write to <%s>: %s'):format(self.name, problem), 0)
  end
end

local function start(self, keys, names)
  for column, key in ipairs(keys) do
    self.columns[column], self.names[key], self.idx[names[column]] = key, names[column], key
    self.symbols[key], self.styles[key] = {}, self.styles[key] or { self.defaultStyle }
  end
  write_row(self, names)
  self.empty = false
end

function Logger:setNames(names)
  local keys = {}
  for column = 1, #names do
    keys[column] = column
  end
  self.nsymbols = #names
  start(self, keys, names)
  return self
end

local function sorted_keys(values)
  local keys = {}
  for key in pairs(values) do
    keys[#keys + 1] = key
  end
  table.sort(keys, function(a, b)
    return type(a) == type(b) and a < b or type(a) < type(b)
  end)
  return keys
end

local function key_of(self, name)
  return self.symbols[name] and name or self.idx[name]
end

-- Adds a row. Without setNames, the first row's keys name the columns, in sorted order.
function Logger:add(values)
  if self.empty then
    start(self, sorted_keys(values), sorted_keys(values))
  end
  local row = {}
  for name, value in pairs(values) do
    if not key_of(self, name) then
      error(('Logger: %s is not one of the columns'):format(name), 2)
    elseif type(value) ~= 'number' and type(value) ~= 'string' then
      error(
        ('Logger: can only log numbers and strings, but %s is a %s'):format(name, torch.type(value)),
        2
      )
    end
    row[key_of(self, name)] = value
  end
  local cells = {}
  for column, key in ipairs(self.columns) do
    local value = row[key]
    self.symbols[key][#self.symbols[key] + 1] = value
    cells[column] = type(value) == 'number' and ('%11.4e'):format(value) or value or ''
  end
  write_row(self, cells)
end

-- Gives each series a gnuplot style, or a list of them.
function Logger:style(styles)
  for name, style in pairs(styles) do
    if type(style) ~= 'string' and type(style) ~= 'table' then
      error('<Logger> style should be a string or a table of strings', 2)
    end
    self.styles[key_of(self, name) or name] = type(style) == 'table' and style or { style }
  end
  return self
end

-- Whether `plot` shows its picture as well as saving it.
function Logger:display(shown)
  self.showPlot = shown
  return self
end

function Logger:setlogscale(logarithmic)
  self.logscale = logarithmic
  return self
end

local function curves_of(self, names)
  local curves = {}
  for _, name in ipairs(names[1] and names or self.columns) do
    local key = key_of(self, name)
      or error(('Logger: %s is not one of the columns'):format(name), 3)
    for _, style in ipairs(#self.symbols[key] > 1 and self.styles[key] or {}) do
      curves[#curves + 1] = { self.names[key], torch.Tensor(self.symbols[key]), style }
    end
  end
  return curves
end

local function draw(self, gnuplot, curves)
  gnuplot.logscale(self.logscale and 'on' or 'off')
  gnuplot.plot(curves)
  if self.plotRawCmd then
    gnuplot.raw(self.plotRawCmd)
  end
  gnuplot.grid('on')
  gnuplot.title('<Logger::' .. self.name .. '>')
end

-- Plots the series named, or all of them, once they have two values.
function Logger:plot(...)
  local curves = curves_of(self, { ... })
  if not curves[1] then
    return
  end
  local gnuplot = require('gnuplot')
  if self.showPlot then
    self.figure = gnuplot.figure(self.figure)
    draw(self, gnuplot, curves)
  end
  if self.epsfile then
    require('gnuplot.figures').redraw_eps(self.epsfile, function()
      draw(self, gnuplot, curves)
    end)
  end
end
