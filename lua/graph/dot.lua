-- Writes Graphviz's language. Whatever a user named something stays text.
local dot = {}

-- Plain text, made fit to stand between quotes.
function dot.escape(text)
  return (tostring(text):gsub('[\\"]', '\\%0'):gsub('\n', '\\l'):gsub('%z', ''))
end

-- The same for text that may have Graphviz's own escapes, such as \l, which are kept.
local function confine(text)
  return (
    tostring(text):gsub('%z', ''):gsub('\n', '\\n'):gsub('(\\*)(.?)', function(slashes, char)
      local dangling = #slashes % 2 == 1
      local needed = char == '"' and not dangling or char == '' and dangling
      return slashes .. (needed and '\\' or '') .. char
    end)
  )
end

-- An attribute's name or value.
function dot.word(value)
  local text = tostring(value)
  return (type(value) == 'number' or text:find('^%a+$')) and text or '"' .. confine(text) .. '"'
end

local function attributes_of(node)
  local attributes = {}
  for name, value in pairs(node.graphNodeAttributes and node:graphNodeAttributes() or {}) do
    attributes[#attributes + 1] = ' ' .. dot.word(name) .. '=' .. dot.word(value)
  end
  table.sort(attributes)
  return table.concat(attributes)
end

local function statement(node)
  local name = node.graphNodeName and node:graphNodeName() or 'Node' .. node.id
  -- A subclass lays its label out itself.
  local label = (node.label == graph.Node.label and dot.escape or confine)(node:label())
  return ('n%d[label="%s\\n%s"%s];'):format(node.id, dot.escape(name), label, attributes_of(node))
end

function dot.source(nodes, edges, title)
  local lines = { 'digraph G {' }
  if title then
    lines[2] = ('labelloc="t";\nlabel="%s";'):format(dot.escape(title))
  end
  lines[#lines + 1] = 'node [shape = oval]; '
  for _, node in ipairs(nodes) do
    lines[#lines + 1] = statement(node)
  end
  for _, edge in ipairs(edges) do
    lines[#lines + 1] = ('n%d -> n%d;'):format(edge.from.id, edge.to.id)
  end
  return table.concat(lines, '\n') .. '\n}'
end

-- Runs Graphviz on `source`, and returns what it makes in this format, such as 'svg'.
function dot.render(source, format, algorithm)
  return require('luatorch.bridge.host')
    .import('graphviz')
    .render(source, format, algorithm or 'dot')
end

dot.save = require('torch.file.replace')

-- Saves <stem>.dot and <stem>.svg. With no stem it picks one, and says where the picture is.
function dot.draw(source, stem)
  local path = stem or os.tmpname()
  if not stem then
    os.remove(path)
  end
  -- Without Graphviz, at least the source is saved.
  dot.save(path .. '.dot', source)
  for _, format in ipairs({ 'svg', 'dot' }) do
    dot.save(path .. '.' .. format, dot.render(source, format))
  end
  if not stem then
    print('the graph is drawn in ' .. path .. '.svg')
  end
end

return dot
