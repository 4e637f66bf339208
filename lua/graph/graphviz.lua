-- Pictures of graphs, drawn by Graphviz's `dot` program.
local dot = require('graph.dot')
local raise = require('luatorch.errors').raise

graph._dotEscape = dot.word

-- Saves <stem>.dot and <stem>.svg.
function graph.dot(g, title, stem)
  dot.draw(g:todot(title), stem)
end

-- Saves a picture in the format that the file's extension names.
function graph.graphvizFile(g, algorithm, path)
  local format = path:match('%.(%w+)$') or raise('graphvizFile: %s has no extension', path)
  dot.save(path, dot.render(g:todot(), format:lower(), algorithm))
end

-- A row {x, y} for each node, as shares of the picture's width and height.
function graph.graphvizLayout(g, algorithm)
  local layout = dot.render(g:todot(), 'plain', algorithm)
  local width, height = layout:match('^graph %S+ (%S+) (%S+)')
  local positions = torch.zeros(#g.nodes, 2)
  for id, x, y in layout:gmatch('\nnode n(%d+) (%S+) (%S+)') do
    positions[tonumber(id)]:copy(torch.Tensor({ x / width, y / height }))
  end
  return positions
end
