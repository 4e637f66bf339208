-- Shows images, plots and text in panes, with no server: inline in a notebook, and otherwise as
-- files, where image.display puts them. Each function returns its pane's id. Pass that, or any name
-- of your own, as the option `win` to redraw the pane. Each also takes a `title`.
require('image')
local canvas = require('display.canvas')
local host = require('luatorch.bridge.host')
local panes = require('display.panes')
local pictures = require('luatorch.bridge.pictures')
local raise = require('luatorch.errors').raise
local replace = require('torch.file.replace')

local display = { url = 'http://localhost:8000/events' }

-- display.configure{hostname, port}
-- Sets `display.url`, for scripts that read it. Nothing is ever sent there.
function display.configure(config)
  display.url = ('http://%s:%s/events'):format(config.hostname or '127.0.0.1', config.port or 8000)
end

-- display.image(tensor [, options])
-- Shows an image, a batch or a list, stretched from `min` to `max`. For several there are also
-- `nperrow`, `labels`, and `normalize` to stretch each one by itself.
function display.image(tensor, given)
  local options, pane = panes.of('image', given)
  local page = canvas.of(tensor, options)
  pane.window =
    image.display({ image = page, min = 0, max = 1, legend = options.title, win = pane.window })
  return pane.id
end

display.images = display.image

-- A list of rows as a matrix, with NaN where a value is missing.
local function as_matrix(data)
  if torch.isTensor(data) and data:dim() == 2 then
    return data:double()
  elseif type(data) ~= 'table' or #data > 0 and type(data[1]) ~= 'table' then
    raise('display.plot: expected a matrix or a list of rows, got %s', torch.type(data))
  end
  local width = 1
  for _, row in ipairs(data) do
    width = math.max(width, table.maxn(row))
  end
  local matrix = torch.DoubleTensor(math.max(#data, 1), width):fill(0 / 0)
  for r, row in ipairs(data) do
    for c = 1, width do
      -- With error bars, a value is a pair of it and its deviation.
      matrix[r][c] = tonumber(type(row[c]) == 'table' and row[c][1] or row[c]) or 0 / 0
    end
  end
  return matrix
end

local function draw(figure, matrix, options)
  local labels, curves = options.labels or {}, {}
  for c = 2, matrix:size(2) do
    local points = torch.cat(matrix:narrow(2, 1, 1), matrix:narrow(2, c, 1), 2)
    curves[c - 1] =
      { 'curve', tostring(labels[c] or ''), matrix:size(1) > 1 and '-' or '+', points }
  end
  figure.label(nil, tostring(options.title or ''))
  figure.label('x', tostring(options.xlabel or labels[1] or ''))
  figure.label('y', tostring(options.ylabel or ''))
  figure.raw(options.logscale and 'set logscale y' or 'unset logscale y')
  figure.show(curves)
end

local function as_text(matrix, labels)
  local lines = { labels and table.concat(labels, '\t') }
  for _, row in ipairs(matrix:totable()) do
    lines[#lines + 1] = table.concat(row, '\t')
  end
  return table.concat(lines, '\n') .. '\n'
end

-- display.plot(rows [, options])
-- Plots each column of a matrix or a list of rows against the first. The options are `labels`, one
-- for each column, `xlabel`, `ylabel` and `logscale`. Without matplotlib it saves the numbers.
function display.plot(rows, given)
  local options, pane = panes.of('plot', given)
  local matrix = as_matrix(rows)
  if pane.figure == nil then
    local ok, figure = pcall(host.import('plots').new_figure, nil, 'png')
    pane.figure = ok and figure
    if not ok then -- no reason to end a training run
      io.stderr:write("display.plot: for a picture, run `pip install 'luatorch[plot]'`\n")
    end
  end
  local figure = pane.figure
  if not figure then
    panes.save(pane, 'plot', 'tsv', function(path)
      replace(path, as_text(matrix, options.labels))
    end)
    return pane.id
  end
  draw(figure, matrix, options)
  if pictures.show_inline then
    pictures.show_written(function(path)
      figure.save(path, 'png')
    end)
  elseif not pane.paths.png then -- after this, the figure keeps its file up to date
    panes.save(pane, 'plot', 'png', function(path)
      figure.save(path, 'png')
      figure.attach(path)
    end)
  end
  return pane.id
end

-- display.text(text [, options])
-- Shows plain text.
function display.text(text, given)
  local options, pane = panes.of('text', given)
  text = (options.title and tostring(options.title) .. '\n\n' or '') .. tostring(text)
  if pictures.show_inline then
    print(text)
  else
    panes.save(pane, 'text', 'txt', function(path)
      replace(path, text .. '\n')
    end)
  end
  return pane.id
end

-- display.audio(samples or filename [, options])
-- Offers a sound, as audio.load gives it, at the sampling `rate` (44100).
function display.audio(sound, given)
  local options, pane = panes.of('audio', given)
  local audio, rate = require('audio'), options.rate or 44100
  if type(sound) == 'string' then
    sound, rate = audio.load(sound)
  end
  panes.save(pane, 'audio', 'wav', function(path)
    audio.save(path, sound, rate)
  end)
  if pictures.show_inline then
    pictures.show_inline(pane.paths.wav)
  end
  return pane.id
end

return display
