"""One record for each use of a layer, loss, optimiser or schedule. Each runs on both libraries.

A layer's record is the expression that makes it, and then its inputs. A tuple is the shape of
random numbers that need a gradient, an array is a constant, and a list is passed as a tuple.
"""

import numpy as np

ROWS, SIGNAL, IMAGES, VOLUMES = (4, 5), (2, 4, 7), (2, 4, 6, 5), (2, 2, 4, 3, 5)
SEQUENCE = (3, 2, 4)
CLASSES = np.array([1, 0, 4, 1])
PIXELS = np.random.default_rng(0).integers(0, 4, (2, 6, 5))
CHANCES = np.random.default_rng(1).uniform(0.05, 0.95, ROWS)
EDGES = np.array([-800, -6, -3, -1, 0, 1, 3, 6, 800.0])

ACTIVATIONS = [
    *["ReLU()", "ReLU6()", "LeakyReLU(0.2)", "Threshold(0.1, 2.0)", "ELU(0.7)", "SELU()", "GELU()"],
    *["GELU('tanh')", "SiLU()", "Mish()", "Sigmoid()", "LogSigmoid()", "Tanh()", "Softsign()"],
    *["Hardtanh(-0.5, 0.7)", "Hardsigmoid()", "Hardswish()", "Softplus(2.0, 1.5)", "PReLU()"],
    *["Softmax(dim=0)", "LogSoftmax(-1)", "Identity(3)", "Dropout().eval()", "Dropout(1.0)"],
    *["ReLU(True)", "LeakyReLU(0.1, True)", "LeakyReLU(-2.0)", "ELU(inplace=True)"],
    *["SiLU(True)", "Hardtanh(inplace=True)"],
]

PER_ELEMENT = ["MSELoss(", "L1Loss(", "SmoothL1Loss(beta=0.7, ", "HuberLoss(delta=0.6, "]
WEIGHTS = "torch.tensor([0.5, 1, 2, 0.1, 3], dtype=torch.float64)"
LOSSES = [
    *[(loss, ROWS, ROWS) for loss in PER_ELEMENT],
    ("NLLLoss(", ROWS, CLASSES),
    (f"NLLLoss({WEIGHTS}, ignore_index=1, ", ROWS, CLASSES),
    ("CrossEntropyLoss(", ROWS, CLASSES),
    ("CrossEntropyLoss(", (5,), np.array(3)),
    ("CrossEntropyLoss(ignore_index=2, ", IMAGES, PIXELS),
    (f"CrossEntropyLoss({WEIGHTS}, ignore_index=0, label_smoothing=0.2, ", ROWS, CLASSES),
    (f"CrossEntropyLoss({WEIGHTS}, label_smoothing=0.1, ", ROWS, CHANCES),
    (f"BCEWithLogitsLoss({WEIGHTS}, pos_weight={WEIGHTS}, ", ROWS, CHANCES),
    ("KLDivLoss(log_target=True, ", ROWS, ROWS),
    ("MarginRankingLoss(0.3, ", (4,), (4,), np.array([1.0, -1, -1, 1])),
]

LAYERS = [
    *[(f"nn.{activation}", ROWS) for activation in ACTIVATIONS],
    *[(f"nn.{call}reduction={r!r})", *xs) for call, *xs in LOSSES for r in ("mean", "sum", "none")],
    ("nn.MSELoss(size_average=False)", ROWS, ROWS),
    ("nn.KLDivLoss(reduction='batchmean')", ROWS, CHANCES * (CHANCES > 0.3)),
    (f"lambda x, t: nn.BCELoss({WEIGHTS})(x.sigmoid(), t.sigmoid())", ROWS, ROWS),
    ("nn.BCELoss(reduction='none')", np.array([0.0, 1, 0, 1]), np.array([0.0, 0, 1, 1])),
    ("nn.BCEWithLogitsLoss(reduction='none')", EDGES, np.full(9, 0.25)),
    ("nn.PReLU(4)", IMAGES),
    ("nn.GLU(1)", IMAGES),
    *[("nn.Linear(5, 3)", shape) for shape in (ROWS, (5,), IMAGES, (0, 5))],
    ("nn.Linear(5, 40, bias=False)", ROWS),
    ("nn.Linear(5, 3)", CHANCES),
    ("nn.Linear(5, 3).requires_grad_(False)", ROWS),
    ("nn.Embedding(6, 3)", PIXELS),
    ("nn.Embedding(6, 3)", np.array(2)),
    ("nn.Embedding(6, 3, padding_idx=-2, scale_grad_by_freq=True)", CLASSES),
    ("nn.Embedding(6, 3, max_norm=0.3)", CLASSES),
    ("nn.Conv1d(4, 6, 3, stride=2, padding=1, groups=2)", SIGNAL),
    ("nn.Conv1d(4, 2, 4, padding='same')", SIGNAL),
    ("nn.Conv2d(4, 3, (3, 2), (1, 2), (2, 1), 2, bias=False)", IMAGES),
    ("nn.Conv2d(4, 3, (3, 5), padding='same')", IMAGES[1:]),
    *[
        (f"nn.Conv2d(4, 2, 3, padding=(1, 2), padding_mode={mode!r})", IMAGES)
        for mode in ("reflect", "replicate", "circular")
    ],
    ("nn.Conv3d(2, 3, 2, padding=(1, 0, 1))", VOLUMES),
    ("nn.ConvTranspose1d(4, 2, 3, 1, 0, 1, dilation=2)", SIGNAL),
    ("nn.ConvTranspose2d(4, 6, 3, 2, 1, (1, 0), 2)", IMAGES),
    ("nn.ConvTranspose2d(4, 2, 2, 2, bias=False)", IMAGES[1:]),
    ("nn.ConvTranspose3d(2, 1, 2)", VOLUMES),
    ("nn.BatchNorm1d(5)", ROWS),
    ("nn.BatchNorm1d(4, momentum=None, affine=False)", SIGNAL),
    ("nn.BatchNorm2d(4, 1e-3, 0.3)", IMAGES),
    ("nn.BatchNorm2d(4).eval()", IMAGES),
    ("nn.BatchNorm2d(4, track_running_stats=False).eval()", IMAGES),
    ("nn.BatchNorm3d(2)", VOLUMES),
    ("nn.InstanceNorm1d(4)", SIGNAL[1:]),
    ("nn.InstanceNorm2d(4, affine=True)", IMAGES),
    ("nn.LayerNorm(5)", ROWS),
    ("nn.LayerNorm([6, 5], bias=False)", IMAGES),
    ("nn.GroupNorm(2, 4)", IMAGES),
    ("nn.MaxPool1d(3, 2, 1)", SIGNAL),
    ("nn.MaxPool2d(2)", IMAGES[1:]),
    ("nn.MaxPool2d((3, 2), 2, 1, 1, True, True)", IMAGES),
    ("nn.MaxPool3d(2, dilation=(2, 1, 1))", VOLUMES),
    ("nn.AvgPool1d(2)", SIGNAL),
    ("nn.AvgPool2d(3, 2, 1, True, False)", IMAGES),
    ("nn.AvgPool3d(2, padding=1)", VOLUMES),
    *[
        (f"nn.Adaptive{kind}Pool{rank}d({size})", shape)
        for kind in ("Avg", "Max")
        for rank, size, shape in ((1, 3, SIGNAL), (2, (None, 2), IMAGES), (3, 1, VOLUMES))
    ],
    ("nn.Dropout2d(1.0)", IMAGES),
    ("nn.Dropout1d(0.0)", SIGNAL),
    ("nn.Dropout3d().eval()", VOLUMES),
    ("nn.Flatten()", IMAGES),
    ("nn.Unflatten(1, (2, 2))", IMAGES),
    ("nn.PixelShuffle(2)", IMAGES),
    ("nn.ZeroPad2d((1, -1, 0, 2))", IMAGES),
    ("nn.ReflectionPad2d(2)", IMAGES),
    ("nn.ReplicationPad2d((0, 1, 2, 3))", IMAGES),
    ("nn.Upsample(scale_factor=2.0)", IMAGES),
    ("nn.Upsample(size=9, mode='linear')", SIGNAL),
    ("nn.Upsample(scale_factor=1.7, mode='bilinear')", IMAGES),
    ("nn.Upsample((3, 7), mode='bilinear', align_corners=True)", IMAGES),
    ("nn.Upsample(scale_factor=2.0, mode='trilinear')", VOLUMES),
    ("nn.Upsample(size=2, mode='area')", IMAGES),
    ("nn.LSTM(4, 3)", SEQUENCE),
    ("nn.LSTM(4, 3, bias=False)", (3, 4), [(1, 3), (1, 3)]),
    ("nn.LSTM(4, 2, 2, batch_first=True, bidirectional=True)", SEQUENCE, [(4, 3, 2), (4, 3, 2)]),
    ("nn.LSTM(4, 2, 2, dropout=1.0)", SEQUENCE),
    ("nn.GRU(4, 3, 2, bidirectional=True)", SEQUENCE, (4, 2, 3)),
    ("nn.RNN(4, 3, 2, 'relu')", SEQUENCE),
    ("nn.LSTMCell(5, 11)", ROWS, [(4, 11), (4, 11)]),
    ("nn.LSTMCell(5, 3)", (5,)),
    ("nn.GRUCell(5, 3)", ROWS, (4, 3)),
    ("nn.RNNCell(5, 3, bias=False)", ROWS),
    ("nn.Sequential(nn.Conv2d(4, 2, 3), nn.BatchNorm2d(2), nn.ReLU(True), nn.Flatten())", IMAGES),
    ("nn.DataParallel(nn.Linear(5, 2))", ROWS),
    ("lambda x: F.pad(x, (2, 1), value=3.0)", ROWS),
    ("lambda x: F.pad(x, (1, 1, 2, 0), value=3.0)", (0, 2)),
    ("lambda x: F.pad(x, (-2, -3))", ROWS),
    ("lambda x: F.pad(x > 1, (1, 0), value=2).long()", CLASSES),
    ("lambda x: F.normalize(x, 1.0)", ROWS),
    ("lambda x: F.one_hot(x, 6)", CLASSES),
    ("lambda x, y: F.cosine_similarity(x, y)", ROWS, ROWS),
    ("lambda q, k, v: F.scaled_dot_product_attention(q, k, v, is_causal=True)", *[SEQUENCE] * 3),
]

OPTIMIZERS = [
    "SGD(groups, 0.1)",
    "SGD(groups, 0.1, 0.9, 0.2, 0.01)",
    "SGD(groups, 0.1, 0.8, nesterov=True, maximize=True)",
    "Adam(groups)",
    "Adam(groups, 0.1, (0.8, 0.9), 1e-3, 0.1, True)",
    "AdamW(groups, 0.05)",
    "RMSprop(groups)",
    "RMSprop(groups, 0.02, 0.9, 1e-4, 0.1, 0.5, True)",
    "Adagrad(groups, 0.1, 0.05, 0.01, 0.2)",
    "Adadelta(groups)",
    "Adadelta(groups, 0.5, 0.8, 1e-3, 0.1, maximize=True)",
]

SCHEDULES = [
    "StepLR(optimizer, 3, 0.5)",
    "MultiStepLR(optimizer, [2, 5, 5])",
    "ExponentialLR(optimizer, 0.9)",
    "CosineAnnealingLR(optimizer, 4, 0.01)",
    "LambdaLR(optimizer, [lambda e: 1 / (1 + e), lambda e: 0.5**e])",
    "ReduceLROnPlateau(optimizer, patience=1, cooldown=1, min_lr=1e-3)",
]
