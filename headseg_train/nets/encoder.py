"""The first stages of MobileNetV4-Conv-Small (Qin et al., 2024), optionally with ImageNet weights."""

import torch
from torch import nn

from headseg_runtime.errors import HeadsegError

# Each block: leading depthwise kernel, expanded width, middle depthwise kernel, output width. 0 is none.
_STRIDE_16 = [(5, 192, 5, 96), *[(0, 192, 3, 96)] * 4, (3, 384, 0, 96)]
_STRIDE_32 = [(3, 576, 3, 128), (5, 512, 5, 128), (0, 512, 5, 128), (0, 384, 5, 128)]


class ConvNorm(nn.Sequential):
    def __init__(
        self, inputs: int, outputs: int, kernel: int, *, stride: int = 1, groups: int = 1, relu: bool = True
    ) -> None:
        super().__init__()
        self.conv = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, groups=groups, bias=False)
        self.bn = nn.BatchNorm2d(outputs)
        if relu:
            self.relu = nn.ReLU(inplace=True)


class Depthwise(ConvNorm):
    def __init__(self, width: int, kernel: int, *, stride: int = 1, relu: bool = True) -> None:
        super().__init__(width, width, kernel, stride=stride, groups=width, relu=relu)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        if not torch.is_autocast_enabled("cpu"):
            return super().forward(x)
        # On a CPU, this layer's gradient is up to 40 times slower in bfloat16.
        with torch.autocast("cpu", enabled=False):
            return super().forward(x.float())


class InvertedBottleneck(nn.Module):
    def __init__(self, inputs: int, start: int, wide: int, middle: int, outputs: int, stride: int) -> None:
        super().__init__()
        self.dw_start = Depthwise(inputs, start, relu=False) if start else nn.Sequential()
        self.pw_exp = ConvNorm(inputs, wide, 1)
        self.dw_mid = Depthwise(wide, middle, stride=stride) if middle else nn.Sequential()
        self.pw_proj = ConvNorm(wide, outputs, 1, relu=False)
        self.residual = stride == 1

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        y = self.pw_proj(self.dw_mid(self.pw_exp(self.dw_start(x))))
        return x + y if self.residual else y


def _stage(inputs: int, blocks: list[tuple[int, int, int, int]]) -> nn.Sequential:
    first, *rest = blocks
    return nn.Sequential(
        InvertedBottleneck(inputs, *first, stride=2),
        *(InvertedBottleneck(first[-1], *block, stride=1) for block in rest),
    )


class Encoder(nn.Module):
    """Gives feature maps at strides 2, 4, 8, 16 and, if `deep`, 32, of widths 32, 32, 64, 96 and 128."""

    def __init__(self, planes: int, *, deep: bool) -> None:
        super().__init__()
        self.stem = ConvNorm(planes, 32, 3, stride=2)
        self.blocks = nn.ModuleList(
            [
                nn.Sequential(ConvNorm(32, 32, 3, stride=2), ConvNorm(32, 32, 1)),
                nn.Sequential(ConvNorm(32, 96, 3, stride=2), ConvNorm(96, 64, 1)),
                _stage(64, _STRIDE_16),
                *([_stage(96, _STRIDE_32)] if deep else []),
            ]
        )

    def forward(self, x: torch.Tensor) -> list[torch.Tensor]:
        maps = [self.stem(x)]
        for stage in self.blocks:
            maps.append(stage(maps[-1]))
        return maps

    def load_pretrained(self, repository: str) -> None:
        """Starts from a timm checkpoint of this architecture on Hugging Face."""
        from huggingface_hub import hf_hub_download
        from safetensors.torch import load_file

        try:
            published = load_file(hf_hub_download(repository, "model.safetensors"))
            weights = {_our_name(name): tensor for name, tensor in published.items()}
            stem = torch.zeros_like(self.stem.conv.weight)
            stem[:, :3] = weights["stem.conv.weight"]
            weights["stem.conv.weight"] = stem
            self.load_state_dict({name: weights[name] for name in self.state_dict()})
        except Exception as error:  # the hub's client raises its HTTP library's errors too
            raise HeadsegError(
                f"cannot start from the encoder {repository}: {error}\n"
                'Set `encoder = ""` under [training] to start from random weights.'
            ) from error


def _our_name(timm_name: str) -> str:
    if timm_name.startswith("bn1."):
        timm_name = f"stem.{timm_name}"
    return timm_name.replace("conv_stem.", "stem.conv.").replace(".bn1.", ".bn.")
