-- The current figure's labels, axes and legend. They stay when something else is plotted in it.
local figures = require('gnuplot.figures')
local raise = require('luatorch.errors').raise

local function text_of(caller, text)
  if type(text) ~= 'string' and type(text) ~= 'number' then
    raise('gnuplot.%s: expected a string, got %s', caller, torch.type(text))
  end
  return tostring(text)
end

-- The current figure, unless its `setting` has that value already. Loops repeat their settings, and a
-- call into Python must wait for any drawing that is under way.
local function figure_to_change(setting, value)
  local figure = figures.current()
  figure.settings = figure.settings or {}
  if figure.settings[setting] ~= value then
    figure.settings[setting] = value
    return figure
  end
end

local function set_label(caller, axis, text)
  local figure = figure_to_change(caller, text_of(caller, text))
  if figure then
    figure.label(axis, tostring(text))
  end
end

-- Puts text above the figure, exactly as it is written.
function gnuplot.title(title)
  set_label('title', nil, title)
end

for axis in ('xyz'):gmatch('.') do
  -- Names an axis, with the text exactly as it is written.
  gnuplot[axis .. 'label'] = function(label)
    set_label(axis .. 'label', axis, label)
  end
end

-- Honours gnuplot's `set` and `unset` of title, labels, ranges, logscale, grid, key, named tics and the
-- terminal's size. It says which other commands it has ignored.
function gnuplot.raw(command)
  local figure = figures.current()
  figure.settings = nil -- it may change any of them
  figure.raw(text_of('raw', command))
end

local function switch(setting, toggle)
  local verb = toggle and toggle ~= 'off' and 'set ' or 'unset '
  local figure = figure_to_change(setting, verb)
  if figure then
    figure.raw(verb .. setting)
  end
end

-- Shows or hides the grid.
function gnuplot.grid(toggle)
  switch('grid', toggle)
end

-- Makes the y axis logarithmic, or linear again.
function gnuplot.logscale(toggle)
  switch('logscale y', toggle)
end

local ACROSS = { left = true, right = true, center = true }
local DOWN = { top = true, bottom = true, middle = true }

-- `hloc` is 'left', 'right' or 'center', and `vloc` is 'top', 'bottom' or 'middle'.
function gnuplot.movelegend(hloc, vloc)
  if not (ACROSS[hloc] and DOWN[vloc]) then
    local expected = 'left, right or center, and top, bottom or middle'
    raise(
      'gnuplot.movelegend: expected %s, got %s and %s',
      expected,
      tostring(hloc),
      tostring(vloc)
    )
  end
  gnuplot.raw(('set key %s %s'):format(hloc, vloc))
end

local EQUAL_SCALES = { auto = false, fill = false, image = true, equal = true }

-- `axis` is {xmin, xmax, ymin, ymax}, where '' leaves a limit to the data; 'auto'; 'equal' or 'image'
-- for one scale on both axes; or 'fill' to undo that.
function gnuplot.axis(axis)
  local limits = axis == 'auto' and {} or type(axis) == 'table' and #axis == 4 and axis
  if not limits and EQUAL_SCALES[axis] == nil then
    raise("gnuplot.axis: expected 'auto', 'image', 'equal', 'fill' or {xmin, xmax, ymin, ymax}")
  end
  local figure = figures.current()
  if limits then
    figure.limit('x', limits[1], limits[2])
    figure.limit('y', limits[3], limits[4])
  end
  if EQUAL_SCALES[axis] ~= nil then
    figure.equalise(EQUAL_SCALES[axis])
  end
end
