-- The current figure's labels, axes and legend. They stay when something else is plotted in it.
local figures = require('gnuplot.figures')
local raise = require('luatorch.errors').raise

local function text_of(caller, text)
  if type(text) ~= 'string' and type(text) ~= 'number' then
    raise('gnuplot.%s: expected a string, got %s', caller, torch.type(text))
  end
  return tostring(text)
end

-- Puts text above the figure, exactly as it is written.
function gnuplot.title(title)
  figures.current().label(nil, text_of('title', title))
end

for axis in ('xyz'):gmatch('.') do
  -- Names an axis, with the text exactly as it is written.
  gnuplot[axis .. 'label'] = function(label)
    figures.current().label(axis, text_of(axis .. 'label', label))
  end
end

-- Honours gnuplot's `set` and `unset` of title, labels, ranges, logscale, grid, key, named tics and the
-- terminal's size. It says which other commands it has ignored.
function gnuplot.raw(command)
  figures.current().raw(text_of('raw', command))
end

local function switch(setting, toggle)
  gnuplot.raw((toggle and toggle ~= 'off' and 'set ' or 'unset ') .. setting)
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
  switch(('key %s %s'):format(hloc, vloc), true)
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
