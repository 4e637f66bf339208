-- graph.Edge(from, to)
-- An arrow between two nodes.
local Edge = torch.class('graph.Edge')

function Edge:__init(from, to)
  self.from, self.to = from, to
end
