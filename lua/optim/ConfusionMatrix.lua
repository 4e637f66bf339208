-- optim.ConfusionMatrix(count [, names]) or (names) counts predictions by their true class.
--
-- mat[target][prediction] holds the counts. updateValids(), which printing calls, computes valids and
-- unionvalids for each class, and totalValid, averageValid and averageUnionValid.
local ConfusionMatrix = torch.class('optim.ConfusionMatrix')

function ConfusionMatrix:__init(count, names)
  if type(count) == 'table' then
    count, names = #count, count
  end
  self.nclasses, self.classes = count, names or {}
  self.mat = torch.LongTensor(count, count)
  self.valids, self.unionvalids = torch.FloatTensor(count), torch.FloatTensor(count)
  self:zero()
end

function ConfusionMatrix:zero()
  self.mat:zero()
  self.valids:zero()
  self.unionvalids:zero()
  self.totalValid, self.averageValid = 0, 0
end

-- Scores are compared in single precision, as in Torch7, where near-ties go to the first class.
local function best_classes(scores)
  local _, classes = scores:float():max(scores:dim())
  return classes:view(-1)
end

-- A target below 1 marks a sample with no label.
local function count(self, prediction, target)
  if target < 1 then
    return
  elseif
    not (math.min(prediction, target) >= 1 and math.max(prediction, target) <= self.nclasses)
  then
    local problem = 'ConfusionMatrix: prediction %s or target %s is out of range of %d classes'
    error(problem:format(prediction, target, self.nclasses), 3)
  end
  local cell = { target, prediction }
  self.mat[cell] = self.mat[cell] + 1
end

local function class_of(value)
  return type(value) == 'number' and value or best_classes(value:contiguous():view(-1))[1]
end

-- Each argument is a class number, or a tensor of scores whose largest marks the class.
function ConfusionMatrix:add(prediction, target)
  count(self, class_of(prediction), class_of(target))
end

local function classes_of(batch)
  if batch:dim() == 1 or batch:dim() == 2 and batch:size(2) == 1 then
    return batch:contiguous():view(-1)
  elseif batch:dim() ~= 2 then
    error(('ConfusionMatrix: a batch has 1 or 2 dimensions, got %d'):format(batch:dim()), 3)
  end
  return best_classes(batch)
end

-- Each argument holds a class number, or a row of scores, for each sample.
function ConfusionMatrix:batchAdd(predictions, targets)
  predictions, targets = classes_of(predictions), classes_of(targets)
  if predictions:size(1) ~= targets:size(1) then
    local problem = 'ConfusionMatrix: got %d predictions and %d targets'
    error(problem:format(predictions:size(1), targets:size(1)), 2)
  end
  for i = 1, targets:size(1) do
    count(self, predictions[i], targets[i])
  end
end

-- For each class: the right predictions, the samples, and the predictions. Then all samples.
local function totals(self)
  local counts = self.mat:double()
  return counts:diag(), counts:sum(2):view(-1), counts:sum(1):view(-1), counts:sum()
end

-- The averages leave out classes that have no samples.
function ConfusionMatrix:updateValids()
  local right, samples, predicted, total = totals(self)
  local valid_sum, union_sum, present = 0, 0, 0
  for class = 1, self.nclasses do
    self.valids[class] = right[class] / samples[class]
    self.unionvalids[class] = right[class] / (samples[class] + predicted[class] - right[class])
    if samples[class] > 0 then
      valid_sum, union_sum = valid_sum + self.valids[class], union_sum + self.unionvalids[class]
      present = present + 1
    end
  end
  self.totalValid = right:sum() / total
  self.averageValid, self.averageUnionValid = valid_sum / present, union_sum / present
end

-- The false rejection and false acceptance rates of each class, or -1 where a class has none or all of
-- the samples; then both again, without those classes.
function ConfusionMatrix:farFrr()
  local right, samples, predicted, total = totals(self)
  local rejection, acceptance =
    torch.Tensor(self.nclasses):fill(-1), torch.Tensor(self.nclasses):fill(-1)
  for class = 1, self.nclasses do
    if samples[class] > 0 and samples[class] < total then
      rejection[class] = (samples[class] - right[class]) / samples[class]
      acceptance[class] = (predicted[class] - right[class]) / (total - samples[class])
    end
  end
  local defined = rejection:ge(0)
  return rejection, acceptance, rejection[defined], acceptance[defined]
end

function ConfusionMatrix:__tostring__()
  self:updateValids()
  local cell = ('%%%dd'):format(math.max(8, 1 + math.ceil(math.log10(self.mat:max()))))
  local lines = { 'ConfusionMatrix:' }
  for class, row in ipairs(self.mat:totable()) do
    for i = 1, #row do
      row[i] = cell:format(row[i])
    end
    lines[class + 1] = ('%s[%s]%s  %2.3f%% %s'):format(
      class == 1 and '[' or ' ',
      table.concat(row),
      class == self.nclasses and ']' or ' ',
      self.valids[class] * 100,
      self.classes[1] and '\t[class: ' .. tostring(self.classes[class] or '') .. ']' or ''
    )
  end
  lines[#lines + 1] = ' + average row correct: ' .. self.averageValid * 100 .. '% '
  lines[#lines + 1] = ' + average rowUcol correct (VOC measure): '
    .. self.averageUnionValid * 100
    .. '% '
  lines[#lines + 1] = ' + global correct: ' .. self.totalValid * 100 .. '%'
  return table.concat(lines, '\n')
end

-- A grey picture of the matrix, in squares of `block` (25) pixels, each as bright as its share of its
-- row. Classes are sorted by 'score' (the default) or 'occurrence'. It has no legend.
function ConfusionMatrix:render(order, display, block)
  local right, samples = totals(self)
  local n, divisors = self.nclasses, torch.cmax(samples, 1)
  local _, rank = (order == 'occurrence' and samples or right:cdiv(divisors)):sort(1, true)
  local shares =
    self.mat:double():cdiv(divisors:view(n, 1):expand(n, n)):index(1, rank):index(2, rank)
  block = block or 25
  local picture =
    torch.Tensor(n * block, n * block):copy(shares:view(n, 1, n, 1):expand(n, block, n, block))
  if display then
    self.win =
      require('image').display({ image = picture, win = self.win, legend = 'confusion matrix' })
  end
  return picture
end
