"""How both sides train LeNet-5. These override the settings in models/lenet_5.pbtxt."""

BATCH_SIZE = 64
LEARNING_RATE = 0.02
MOMENTUM = 0.9
L2 = 3e-4
DROPOUT = 0.25
SMOOTHING = 0.1
