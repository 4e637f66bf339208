local check = require('check')
require('optim')

local T = torch.Tensor

check.test('ConfusionMatrix', function()
  local named = optim.ConfusionMatrix({ 'a', 'b', 'c', 'd' })
  check.recorded(tostring(named))
  named:add(2, 1)
  named:add(2, 0)
  named:add(T({ 0, 1, 0, 0 }), 2)
  named:add(T({ 0, 0, 0, 1 }), T({ 0, 0, 1, 0 }))
  named:batchAdd(check.sample(1, 5, 4), torch.ByteTensor({ 1, 2, 0, 3, 1 }))
  named:batchAdd(T({ { 2 }, { 3 } }), T({ { 0, 1, 0, 0 }, { 0, 0, 1, 0 } }))
  check.recorded(tostring(named))
  check.recorded({ named.mat, named.valids, named.unionvalids, named.totalValid, named:farFrr() })
  named:zero()
  check.equal(named.mat:sum(), 0)
  local plain = optim.ConfusionMatrix(2)
  plain.mat:copy(T({ 123456789, 5, 1, 2 }))
  check.recorded(tostring(plain))
end)

check.own('ConfusionMatrix names bad input, and renders', function()
  local confusion = optim.ConfusionMatrix(2)
  check.fails('target 3 is out of range of 2 classes', confusion.add, confusion, 1, 3)
  check.fails('2 predictions and 1 targets', confusion.batchAdd, confusion, T({ 1, 2 }), T({ 1 }))
  confusion:batchAdd(T({ 1, 2, 2 }), T({ 1, 1, 2 }))
  check.equal(confusion:render('score', false, 1), { { 1, 0 }, { 0.5, 0.5 } })
  check.equal(confusion:render('occurrence', false, 2)[3], { 0, 0, 1, 1 })
end)

local function contents(path)
  return assert(io.open(path)):read('*a')
end

check.test('Logger writes columns and plots them', function()
  local folder, calls = paths.tmpname(), {}
  local real_gnuplot = require('gnuplot')
  local handles_file = { epsfigure = true, plotflush = true, close = true }
  _G.gnuplot = setmetatable({}, {
    __index = function(_, name)
      return function(argument)
        -- What is drawn is compared here, and how the file is kept in tests/gnuplot.
        if not (handles_file[name] or argument == 'off') then
          calls[#calls + 1] =
            { name, type(argument) == 'string' and argument:gsub('/.*/', '') or argument }
        end
        return 5
      end
    end,
  })
  package.loaded.gnuplot = gnuplot
  local logger = optim.Logger(folder .. '/deep/x.log')
  logger:setNames({ 'train', 'test' })
  logger:add({ 1, -2.5 })
  logger:add({ 300, 4 })
  logger:style({ '-', '+-' })
  logger:plot()
  logger:display(false)
  logger:setlogscale(true)
  logger:plot('test')
  _G.gnuplot, package.loaded.gnuplot = real_gnuplot, real_gnuplot
  check.recorded({ contents(logger.name), calls })
  paths.rmall(folder, 'yes')
end)

check.own('Logger keeps its columns aligned', function()
  local logger = optim.Logger(paths.tmpname())
  logger:add({ b = 'x', a = 1 })
  logger:add({ b = 'y' })
  check.fails('c is not one of the columns', logger.add, logger, { a = 1, c = 1 })
  check.equal(contents(logger.name), 'a\tb\t\n 1.0000e+00\tx\t\n\ty\t\n')
end)

check.own('a logger that cannot write says so', function()
  check.fails('cannot write to </dev/full>: No space left', function()
    optim.Logger('/dev/full'):add({ loss = 1 })
  end)
  local logger = optim.Logger(os.tmpname()):setNames({ 'loss' })
  logger.file:close()
  os.remove(logger.name)
  logger.file = io.open('/dev/full', 'w')
  check.fails('No space left', logger.add, logger, { 1 })
end)
