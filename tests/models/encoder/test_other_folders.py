"""Tiny folders with the architecture, tokenizer class and files of PhoBERT and of FinBERT."""

import json
import unicodedata

import numpy as np
import pytest
import torch
import transformers

from aboveboard import Encoder, InputError
from aboveboard.models.encoder.module import PooledEncoder
from aboveboard.models.encoder.phobert import segmented

SIZES = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 4}
HEADLINE, AS_WORDS = "ngân hàng hủy hợp đồng hàng hóa.", "ngân_hàng huỷ hợp_đồng hàng_hoá ."


def by_transformers(folder, text):
    tokens = transformers.AutoTokenizer.from_pretrained(folder)(text, return_tensors="pt")
    assert transformers.AutoTokenizer.from_pretrained(folder).unk_token_id not in tokens["input_ids"]
    return transformers.AutoModel.from_pretrained(folder)(**tokens).last_hidden_state.mean(dim=1).detach()


@pytest.fixture
def phobert(tmp_path):
    folder, words = tmp_path / "phobert", AS_WORDS.split()
    parts = {word[start:stop] for word in words for stop in range(len(word) + 1) for start in range(stop)}
    pieces = sorted(part + end for part in parts for end in ("", "@@"))
    merges = [
        f"{word[:at]} {word[at]}{'</w>' * (at == len(word) - 1)} 1" for word in words for at in range(1, len(word))
    ]
    config = transformers.RobertaConfig(
        vocab_size=len(pieces) + 5, max_position_embeddings=258, tokenizer_class="PhobertTokenizer", **SIZES
    )
    torch.manual_seed(0)
    transformers.RobertaForMaskedLM(config).save_pretrained(folder)
    (folder / "vocab.txt").write_text("".join(f"{piece} 1\n" for piece in pieces), "utf-8")
    (folder / "bpe.codes").write_text("\n".join(dict.fromkeys(merges)) + "\n", "utf-8")
    return folder


@pytest.fixture
def finbert(tmp_path):
    folder, words = tmp_path / "finbert", "[PAD] [UNK] [CLS] [SEP] [MASK] profit ##s fell sharp ##ly ."
    torch.manual_seed(0)
    config = transformers.BertConfig(vocab_size=11, num_labels=3, **SIZES)
    transformers.BertForSequenceClassification(config).save_pretrained(folder)
    (folder / "vocab.txt").write_text(words.replace(" ", "\n"))
    (folder / "tokenizer_config.json").write_text(json.dumps({"do_lower_case": True, "model_max_length": 512}))
    return folder


def test_phobert_is_given_words_in_its_own_spelling(phobert):
    forms = [HEADLINE, unicodedata.normalize("NFD", HEADLINE), AS_WORDS.replace("_", " ")]
    encoder = Encoder.load(phobert, "float32")
    assert segmented(HEADLINE) == AS_WORDS and encoder.window == 254
    np.testing.assert_allclose(encoder.embed(forms), by_transformers(phobert, AS_WORDS).expand(3, -1), atol=1e-4)


def test_phobert_without_its_merges_is_explained(phobert):
    (phobert / "bpe.codes").unlink()
    with pytest.raises(InputError, match=r"needs vocab\.txt and bpe\.codes"):
        Encoder.load(phobert)


def test_finbert_is_read_without_its_head(finbert):
    text = "Profits fell sharply."
    np.testing.assert_allclose(
        Encoder.load(finbert, "float32").embed([text]), by_transformers(finbert, text), atol=1e-4
    )


@pytest.mark.parametrize("name", ["phobert", "finbert"])
def test_an_export_after_training_reads_as_the_module_did(name, request, tmp_path):
    module, texts = PooledEncoder.load(request.getfixturevalue(name)), [HEADLINE, "Profits fell", "hàng gàn"]
    module.export(tmp_path / "export")
    found = Encoder.load(tmp_path / "export", "float32").embed(texts)
    np.testing.assert_allclose(found, module(*module.batch(texts)).detach(), atol=1e-4)


def test_every_unicode_form_has_one_embedding(tiny):
    forms = [unicodedata.normalize(form, text) for form in ("NFC", "NFD") for text in ("Hòa Thủy", "Hoà Thuỷ")]
    assert len(set(forms)) == 4 and len(np.unique(Encoder.load(tiny).embed(forms), axis=0)) == 1
