-- The numbered figures. One without a file of its own stands for a window: it is shown inline in a
-- notebook, and otherwise kept in a PNG file whose place is announced.
local host = require('luatorch.bridge.host')
local paths = require('paths')
local pictures = require('luatorch.bridge.pictures')
local raise = require('luatorch.errors').raise

local figures = {}

local open, current = {}, nil

local function flush(figure)
  if figure.is_unseen and figure.has_series then
    figure.is_unseen = false
    pictures.show_written(function(path)
      figure.save(path, 'png')
    end)
  end
  figure.flush()
end

local function start(number, path, format)
  if number ~= nil and type(number) ~= 'number' then
    raise('gnuplot: expected a figure number, got %s', torch.type(number))
  end
  if not number then
    number = 1
    while open[number] do
      number = number + 1
    end
  end
  if path or not open[number] then
    local figure = host.import('plots').new_figure(path, format)
    figure.has_file, figure.is_inline = path ~= nil, not path and pictures.show_inline ~= nil
    gnuplot.close(number)
    open[number] = figure
  end
  current = number
  return number
end

-- The current figure, which the caller is about to change.
function figures.current()
  local figure = open[current] or open[gnuplot.figure()]
  figure.is_unseen = figure.is_inline
  return figure
end

-- Replaces what the current figure shows. Each entry is {kind, name, style, tensor, ...}.
function figures.show(entries)
  local figure = figures.current()
  figure.has_series = true
  if figure.has_file or figure.is_inline then
    return figure.show(entries)
  end
  local files = host.import('pictures')
  local path = files.new_path('plot')
  figure.attach(path)
  figure.has_file = true
  figure.show(entries)
  figure.flush()
  files.announce('gnuplot figure ' .. current, path)
end

local BURST_SECONDS = 1

-- Runs `draw()` on the figure that keeps the EPS file `path`. The file is whole on return, unless
-- calls come in a burst: drawing is slow, so then it follows a moment later.
function figures.redraw_eps(path, draw)
  local key, selected = paths.concat(path), current
  open[key] = open[key] or host.import('plots').new_figure(path, 'eps')
  local figure = open[key]
  figure.has_file, current = true, key
  local ok, problem = pcall(draw)
  current = selected
  if not ok then
    error(problem, 0)
  elseif not figure.drawn_at or torch.toc(figure.drawn_at) > BURST_SECONDS then
    figure.flush()
  end
  figure.drawn_at = torch.tic()
end

-- Selects figure `n`, or starts a new one. Returns its number.
function gnuplot.figure(n)
  return start(n, nil, 'png')
end

local function file_name(name)
  return type(name) == 'string' and name
    or raise('gnuplot: expected a file name, got %s', torch.type(name))
end

local FORMATS = { png = true, svg = true, pdf = true, eps = true }

for format in pairs(FORMATS) do
  -- Starts a figure that is drawn in a file, with the number `n` if given. Returns its number.
  gnuplot[format .. 'figure'] = function(fname, n)
    return start(n, file_name(fname), format)
  end
end

-- Saves the current figure as a .png, .svg, .pdf or .eps file.
function gnuplot.figprint(fname)
  local format = (file_name(fname):match('%.(%w+)$') or ''):lower()
  if not FORMATS[format] then
    raise('gnuplot.figprint: <%s> is not a .png, .svg, .pdf or .eps file', fname)
  elseif not (open[current] and open[current].has_series) then
    raise('gnuplot.figprint: nothing has been plotted')
  end
  open[current].save(fname, format)
end

-- Writes figure `n`, by default the current one, before it returns.
function gnuplot.plotflush(n)
  if open[n or current] then
    flush(open[n or current])
  end
end

-- Writes and forgets figure `n`, by default the current one.
function gnuplot.close(n)
  local number = n or current
  local figure = open[number]
  if figure then
    open[number] = nil
    flush(figure)
  end
end

-- Writes and forgets every figure.
function gnuplot.closeall()
  for number in pairs(open) do
    gnuplot.close(number)
  end
end

-- No gnuplot program is run, so there is nothing to choose.
function gnuplot.setterm() end
gnuplot.setgnuplotexe = gnuplot.setterm

table.insert(pictures.finishers, function()
  for _, figure in pairs(open) do
    flush(figure)
  end
end)

return figures
