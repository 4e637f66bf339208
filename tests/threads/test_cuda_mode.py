import luatorch


def test_workers_inherit_the_cuda_mode_and_shared_tensors_keep_their_type():
    with luatorch.Runtime(cuda="cpu") as lua:
        seen = lua.execute("""
            require 'cutorch'
            local threads = require 'threads'
            threads.serialization('threads.sharedserialize')
            local x, seen = torch.CudaTensor(2)
            local pool = threads(1, function() require 'cutorch' end)
            pool:addjob(
              function() return x:fill(3):type(), torch.ones(1):cuda() end,
              function(name, y) seen = table.concat({name, y:type(), x[1]}, ' ') end)
            pool:terminate()
            return seen""")
    assert seen == "torch.CudaTensor torch.CudaTensor 3"
