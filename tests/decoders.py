"""What the decoder's tests share: a referee, random prompts and random adapters."""

import random

import numpy as np
import torch
from transformers import AutoModelForCausalLM

from aboveboard.models.decoder.adapters import Adapter, fresh_lora
from aboveboard.models.decoder.forks import Fork, Tree


def plain_model(folder):
    return AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32, attn_implementation="eager")


@torch.inference_mode()
def one_by_one(model, trees):
    """Each prompt alone, with the whole vocabulary's logits."""
    prompts = [prompt for tree in trees for prompt in tree.prompts()]
    return [model(torch.tensor([tokens])).logits[0, -1, list(wanted)].numpy() for tokens, wanted in prompts]


def flat(logits):
    return np.concatenate([fork for tree in logits for fork in tree])


def random_tree(trunk, forks=(1, 3, 6), seed=0):
    draw = random.Random(seed)

    def tokens(count):
        return tuple(draw.choices(range(2, 250), k=count))

    return Tree(tokens(trunk), tuple(Fork(tokens(length), tokens(3)) for length in forks))


def save_random_adapter(decoder, folder, seed):
    generator = torch.Generator().manual_seed(seed)
    lora = fresh_lora(decoder.network.shapes, 4, seed)
    folder.mkdir(exist_ok=True)
    moved = {layer: (down, 0.1 * torch.randn(up.shape, generator=generator)) for layer, (down, up) in lora.items()}
    Adapter(moved).save(folder, "base")
    return folder
