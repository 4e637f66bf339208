-- itorch.Plot()
-- A chart that is built up by chained calls, and shown by draw(). Coordinates are vectors or lists of
-- numbers, and a colour is a name or '#rrggbb', or a list with one for each point.
local host = require('luatorch.bridge.host')
local pictures = require('luatorch.bridge.pictures')
local raise = require('luatorch.errors').raise
local screen = require('itorch.screen')

local Plot = {}
Plot.__index = Plot

local GROUP_COLORS =
  { 'red', 'blue', 'green', 'yellow', 'black', 'brown', 'orange', 'pink', 'magenta', 'purple' }

function Plot.new()
  return setmetatable({ marks = {}, settings = {} }, Plot)
end

function Plot:__tostring()
  return 'itorch.Plot'
end

-- Copies of the coordinates, which must be equally many.
local function columns(method, ...)
  local vectors = { ... }
  for i = 1, select('#', ...) do
    local given = vectors[i]
    given = type(given) == 'table' and torch.DoubleTensor(given) or given
    if not torch.isTensor(given) or given:dim() > 1 then
      raise('Plot:%s: argument %d must be a vector or a list of numbers', method, i)
    end
    vectors[i] = given:double():clone()
    if given:nElement() ~= vectors[1]:nElement() then
      local message = 'Plot:%s: argument %d has %d elements, and the first has %d'
      raise(message, method, i, given:nElement(), vectors[1]:nElement())
    end
  end
  return vectors
end

local function add(plot, kind, coordinates, color, legend, details)
  table.insert(plot.marks, {
    kind = kind,
    columns = coordinates,
    color = color or 'red',
    legend = tostring(legend or 'unnamed'),
    details = details,
  })
  return plot
end

-- Plot:circle(x, y [, color, legend, fields]), and likewise `triangle` and `line`. `fields` has lists by
-- name, for hover_tool.
for _, kind in ipairs({ 'circle', 'triangle', 'line' }) do
  Plot[kind] = function(self, x, y, color, legend, fields)
    return add(self, kind, columns(kind, x, y), color, legend, fields)
  end
end

-- Plot:segment(x0, y0, x1, y1 [, color, legend]) draws lines, and `quad` rectangles, between two points.
for _, kind in ipairs({ 'segment', 'quad' }) do
  Plot[kind] = function(self, x0, y0, x1, y1, color, legend)
    return add(self, kind, columns(kind, x0, y0, x1, y1), color, legend)
  end
end

-- Writes each text at its point. An angle is in radians, and a size is such as '12pt'.
function Plot:text(x, y, texts, angle, color, size, align, baseline)
  local details = { text = texts, angle = angle, size = size, align = align, baseline = baseline }
  return add(self, 'text', columns('text', x, y), color or '#444444', '', details)
end

-- Circles, in a colour for each label.
function Plot:gscatter(x, y, labels, shows_legend)
  local xs, ys, groups = unpack(columns('gscatter', x, y, labels or x))
  if not labels then
    return self:circle(xs, ys, GROUP_COLORS[1], 'Class 0')
  end
  local seen, count = {}, 0
  for _, label in ipairs(groups:totable()) do
    if not seen[label] then
      local members = groups:eq(label)
      self:circle(
        xs[members],
        ys[members],
        GROUP_COLORS[count % #GROUP_COLORS + 1],
        'Class ' .. label
      )
      seen[label], count = true, count + 1
    end
  end
  return self:legend(shows_legend ~= false)
end

-- An arrow of (u[i][j], v[i][j]) / scale from each point (i, j).
function Plot:quiver(u, v, color, legend, scale)
  if
    not (torch.isTensor(u) and torch.isTensor(v) and u:dim() == 2 and u:isSameSizeAs(v:typeAs(u)))
  then
    raise('Plot:quiver: expected two matrices of the same size')
  end
  local function flat(matrix)
    return matrix:double():expand(u:size()):clone():view(-1)
  end
  local function steps(count)
    return torch.DoubleTensor():range(1, count)
  end
  local x, y = flat(steps(u:size(1)):view(-1, 1)), flat(steps(u:size(2)):view(1, -1))
  scale = scale or 40
  return add(self, 'arrow', { x, y, flat(u) / scale, flat(v) / scale }, color, legend)
end

function Plot:histogram(values, bins, low, high, color, legend)
  values = type(values) == 'table' and torch.DoubleTensor(values) or values:double()
  bins, low, high = bins or 100, low or values:min(), high or values:max()
  if (high - low) * 0 ~= 0 then
    raise('Plot:histogram: the values must be finite, but go from %s to %s', low, high)
  elseif low == high then
    low, high = low - 1, high + 1
  end
  local edges, counts = values.new():linspace(low, high, bins + 1), values:histc(bins, low, high)
  return self:quad(edges:sub(1, bins), counts * 0, edges:sub(2, bins + 1), counts, color, legend)
end
Plot.hist = Plot.histogram

for _, name in ipairs({ 'title', 'xaxis', 'yaxis' }) do
  Plot[name] = function(self, text)
    self.settings[name] = text and tostring(text) or self.settings[name]
    return self
  end
end

function Plot:legend(is_shown)
  self.settings.legend = is_shown or self.settings.legend
  return self
end

-- Gives the points a tooltip: a list of {label, text}, in which @x, @y or @field stands for a value.
function Plot:hover_tool(lines)
  if type(lines) ~= 'table' or type(lines[1] or {}) ~= 'table' then
    raise('Plot:hover_tool: expected a list of {label, text}')
  end
  self.settings.tooltips = lines
  return self
end

-- The PNG, and the same as HTML with its tooltips.
local function rendered(plot)
  return host.import('charts').render(plot.marks, plot.settings)
end

local function write(path, contents)
  host.import('charts').write(path, contents)
end

-- Shows the plot in a new window, or in the given one.
function Plot:draw(window)
  local png, html = rendered(self)
  if pictures.publish then
    self.window = window or screen.new_window()
    local bundle = { ['image/png'] = png, ['text/plain'] = '[a plot]' }
    bundle['text/html'] = self.settings.tooltips and html
    pictures.publish(bundle, self.window)
  else
    self.window = screen.show_png('itorch.Plot', function(path)
      write(path, png)
    end, window and window == self.window and window)
  end
  return self
end

function Plot:redraw()
  return self:draw(self.window)
end

-- A page that needs no other file.
function Plot:toHTML()
  return ('<!DOCTYPE html>\n<meta charset="utf-8">\n<title>Plot</title>\n%s\n'):format(
    (select(2, rendered(self)))
  )
end

function Plot:save(path)
  write(path, self:toHTML())
  return self
end

return setmetatable(Plot, { __call = Plot.new })
