-- nn.Kmeans(k, dim [, scale])
-- Outputs the index of the nearest of k centroids for each row of a batch x dim matrix, and keeps
-- the sum of the squared distances in `loss`. The backward pass ignores gradOutput: a step of rate
-- 1 moves each centroid to the mean of its samples. `scale` replaces the backward pass's own.
require('nn.Module')
local expected = require('nn.failure').expected
local support = require('nn.support')

-- Added to a cluster's size before dividing by it.
local EPSILON = 1e-7

local Kmeans, parent = torch.class('nn.Kmeans', 'nn.Module')

function Kmeans:__init(k, dim, scale)
  parent.__init(self)
  self.k, self.dim, self.scale, self.loss = k, dim, scale, 0
  self.weight, self.gradWeight = torch.Tensor(k, dim), torch.zeros(k, dim)
  self.clusterSampleCount = torch.zeros(k)
  self:reset()
end

function Kmeans:reset(stdv)
  self.weight:uniform(-(stdv or 1), stdv or 1)
end

-- For each sample, the squared distance to the nearest of the first `count` centroids, and which.
local function nearest(self, samples, count)
  if not torch.isTensor(samples) or samples:dim() ~= 2 or samples:size(2) ~= self.dim then
    expected(self, samples, 'a batch x %d matrix', self.dim)
  end
  local distances, offsets = samples.new(count, samples:size(1)), samples.new()
  for i = 1, count do
    offsets:add(samples, -1, self.weight:narrow(1, i, 1):expandAs(samples))
    distances[i]:copy(offsets:cmul(offsets):sum(2))
  end
  local least, which = distances:min(1)
  return least[1], which[1]
end

-- Makes each centroid a random sample.
function Kmeans:initRandom(samples)
  for i = 1, self.k do
    self.weight[i]:copy(samples[torch.random(1, samples:size(1))])
  end
end

-- Draws each centroid after the first from the share 1 - p of samples farthest from the others.
function Kmeans:initKmeansPlus(samples, p)
  self.p = p or self.p or 0.95
  local count = samples:size(1)
  self.weight[1]:copy(samples[torch.random(1, count)])
  for i = 2, self.k do
    local _, farthest = nearest(self, samples, i - 1):sort(1, true)
    local rank = torch.random(1, math.max(1, math.ceil((1 - self.p) * count)))
    self.weight[i]:copy(samples[farthest[rank]])
  end
end

function Kmeans:updateOutput(input)
  local distances, clusters = nearest(self, input, self.k)
  self.loss, self._clusters = distances:sum(), clusters
  return self.output:resizeAs(clusters):copy(clusters)
end

function Kmeans:updateGradInput(input)
  return self.gradInput:resizeAs(input):zero()
end

function Kmeans:accGradParameters(input, _, scale)
  local clusters = self._clusters or self.output:long()
  local counts = self.clusterSampleCount:zero():indexAdd(1, clusters, self.output:clone():fill(1))
  local offsets = self.weight:index(1, clusters):csub(input)
  local sums = self.weight:clone():zero():indexAdd(1, clusters, offsets)
  local divisors = support.rows(counts + EPSILON):t():expandAs(sums)
  self.gradWeight:addcdiv(self.scale or scale or 1, sums, divisors)
end

support.scratch(Kmeans, '_clusters')
