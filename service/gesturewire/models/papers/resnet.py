"""ResNet-18 without its classifier. The layers have the names that the published ImageNet weights use."""

from collections import OrderedDict

from torch import Tensor, nn

FEATURES = 512


class _Block(nn.Module):
    def __init__(self, before: int, after: int) -> None:
        super().__init__()
        stride = after // before
        self.conv1, self.bn1 = nn.Conv2d(before, after, 3, stride, 1, bias=False), nn.BatchNorm2d(after)
        self.conv2, self.bn2 = nn.Conv2d(after, after, 3, 1, 1, bias=False), nn.BatchNorm2d(after)
        shortcut = [nn.Conv2d(before, after, 1, stride, bias=False), nn.BatchNorm2d(after)] if stride > 1 else []
        self.downsample = nn.Sequential(*shortcut)

    def forward(self, x: Tensor) -> Tensor:
        summed: Tensor = self.bn2(self.conv2(self.bn1(self.conv1(x)).relu())) + self.downsample(x)
        return summed.relu()


def resnet18() -> nn.Module:
    layers: OrderedDict[str, nn.Module] = OrderedDict(
        conv1=nn.Conv2d(3, 64, 7, 2, 3, bias=False), bn1=nn.BatchNorm2d(64), relu=nn.ReLU(), pool=nn.MaxPool2d(3, 2, 1)
    )
    for number, width in enumerate((64, 128, 256, FEATURES), 1):
        layers[f"layer{number}"] = nn.Sequential(_Block(max(width // 2, 64), width), _Block(width, width))
    return nn.Sequential(layers | OrderedDict(average=nn.AdaptiveAvgPool2d(1), flatten=nn.Flatten()))
