"""The layers of `nn`, at the longer paths from which programs also import them."""

from luatorch.nn.modules import activation as activation
from luatorch.nn.modules import batchnorm as batchnorm
from luatorch.nn.modules import container as container
from luatorch.nn.modules import conv as conv
from luatorch.nn.modules import dropout as dropout
from luatorch.nn.modules import flatten as flatten
from luatorch.nn.modules import instancenorm as instancenorm
from luatorch.nn.modules import linear as linear
from luatorch.nn.modules import loss as loss
from luatorch.nn.modules import module as module
from luatorch.nn.modules import normalization as normalization
from luatorch.nn.modules import padding as padding
from luatorch.nn.modules import pixelshuffle as pixelshuffle
from luatorch.nn.modules import pooling as pooling
from luatorch.nn.modules import rnn as rnn
from luatorch.nn.modules import sparse as sparse
from luatorch.nn.modules import upsampling as upsampling
from luatorch.nn.modules import utils as utils
from luatorch.nn.modules.activation import *  # noqa: F403
from luatorch.nn.modules.batchnorm import *  # noqa: F403
from luatorch.nn.modules.container import *  # noqa: F403
from luatorch.nn.modules.conv import *  # noqa: F403
from luatorch.nn.modules.dropout import *  # noqa: F403
from luatorch.nn.modules.flatten import *  # noqa: F403
from luatorch.nn.modules.instancenorm import *  # noqa: F403
from luatorch.nn.modules.linear import *  # noqa: F403
from luatorch.nn.modules.loss import *  # noqa: F403
from luatorch.nn.modules.module import *  # noqa: F403
from luatorch.nn.modules.normalization import *  # noqa: F403
from luatorch.nn.modules.padding import *  # noqa: F403
from luatorch.nn.modules.pixelshuffle import *  # noqa: F403
from luatorch.nn.modules.pooling import *  # noqa: F403
from luatorch.nn.modules.rnn import *  # noqa: F403
from luatorch.nn.modules.sparse import *  # noqa: F403
from luatorch.nn.modules.upsampling import *  # noqa: F403
