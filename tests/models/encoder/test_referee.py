"""Every family, pooling and precision beside sentence-transformers."""

import numpy as np
import pytest
import tiny_models
import torch
from sentence_transformers import SentenceTransformer
from transformers import AutoConfig, AutoModel

from aboveboard import Encoder
from aboveboard.models.encoder.families import FAMILIES
from aboveboard.models.encoder.layout import Layout, write_layout
from aboveboard.models.encoder.module import PooledEncoder
from aboveboard.models.source import locate

TEXTS = [
    "No",
    "Where is my new card?",
    "The bank froze the account after two late payments.",
    "Ngân hàng giảm lãi suất cho vay",
    "The borrower shall deliver audited statements within 120 days of each year's end. " * 40,
]
SIZES = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4, "max_position_embeddings": 200}


def tiny_of(family, folder):
    """With every weight drawn at random, since biases of zero and gains of one would hide a mix-up."""
    words = tiny_models.tokenizer()
    words.model_max_length = 190
    words.save_pretrained(folder)
    width = {"hidden_dim" if family == "distilbert" else "intermediate_size": 64}
    # MPNet takes 1 for padding whatever it is told, and neither 0 nor 1 is a byte of any text.
    padding = {"pad_token_id": int(family == "mpnet")}
    torch.manual_seed(0)
    model = AutoModel.from_config(AutoConfig.for_model(family, vocab_size=len(words), **SIZES | width | padding))
    with torch.no_grad():
        for weight in model.parameters():
            weight += 0.1 * torch.randn_like(weight)
    model.save_pretrained(folder)
    return folder


def referee(folder, texts=TEXTS):
    return SentenceTransformer(str(folder), device="cpu").encode(texts)


@pytest.mark.parametrize("family", [*FAMILIES, "electra"])
def test_each_family_in_float32(family, tmp_path):
    encoder = Encoder.load(tiny_of(family, tmp_path), "float32")
    assert encoder.description["method"] == "torch" or family in FAMILIES
    np.testing.assert_allclose(encoder.embed(TEXTS, truncate=True), referee(tmp_path), atol=1e-4)


@pytest.mark.parametrize("pooling", ["mean", "cls", "max"])
def test_each_pooling_as_a_graph_a_module_and_an_export(pooling, tmp_path):
    folder = tiny_of("bert", tmp_path / "model")
    write_layout(Layout(pooling=pooling, normalise=True, length=100, lower_case=False), 32, folder)
    expected, module = referee(folder), PooledEncoder.load(folder)
    np.testing.assert_allclose(Encoder.load(folder, "float32").embed(TEXTS, truncate=True), expected, atol=1e-4)
    np.testing.assert_allclose(module(*module.batch(TEXTS[:4])).detach(), expected[:4], atol=1e-4)
    module.export(tmp_path / "export")
    np.testing.assert_allclose(referee(tmp_path / "export"), expected, atol=1e-5)


def test_the_default_model_in_each_precision():
    expected = referee(locate(tiny_models.ENCODER).folder)
    np.testing.assert_allclose(Encoder.load(precision="float32").embed(TEXTS, truncate=True), expected, atol=1e-5)
    for precision in ("auto", "bfloat16"):
        found = Encoder.load(precision=precision).embed(TEXTS, truncate=True)
        assert (found * expected).sum(axis=1).min() > 0.98  # as near as 7-bit weights come


@pytest.mark.slow
def test_the_multilingual_model_at_the_precision_chosen_for_it():
    name = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    found, expected = Encoder.load(name).embed(TEXTS, truncate=True), referee(locate(name).folder)
    assert torch.cosine_similarity(torch.tensor(found), torch.tensor(expected)).min() > 0.98
