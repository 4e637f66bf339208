-- nn.Profile(module [, interval, name])
-- Prints the time that the module took after every `interval` passes, by default 100.
require('nn.Decorator')

local Profile, parent = torch.class('nn.Profile', 'nn.Decorator')

function Profile:__init(module, interval, name)
  parent.__init(self, module)
  self.module, self.print_interval, self.name = module, interval or 100, name or torch.type(module)
  self.numFwds, self.summedFwdTime, self.numBwds, self.summedBwdTime = 0, 0, 0, 0
end

local function timed(method, direction, passes, seconds)
  Profile[method] = function(self, input, gradOutput)
    local timer = torch.Timer()
    local result = parent[method](self, input, gradOutput)
    self[passes], self[seconds] = self[passes] + 1, self[seconds] + timer:time().real
    if self[passes] % self.print_interval == 0 then
      local report = '%s took %.3f seconds for %d %s passes'
      print(report:format(self.name, self[seconds], self.print_interval, direction))
      self[passes], self[seconds] = 0, 0
    end
    return result
  end
end

timed('updateOutput', 'forward', 'numFwds', 'summedFwdTime')
timed('updateGradInput', 'backward', 'numBwds', 'summedBwdTime')
