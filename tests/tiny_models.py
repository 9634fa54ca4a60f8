"""Tiny models with random weights and a byte-level tokenizer, saved as a user's model folder would be."""

DECODER = "HuggingFaceTB/SmolLM2-135M-Instruct"
ENCODER = "sentence-transformers/all-MiniLM-L6-v2"

_SIZES = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 4}
_WORDS = "the a of and to in is was for loan late paid bank fraud card yes no Yes No Answer Question A B C D E F G H"


def tokenizer():
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers
    from transformers import PreTrainedTokenizerFast

    inner = Tokenizer(models.BPE())
    inner.pre_tokenizer, inner.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    trainer = trainers.BpeTrainer(special_tokens=["<pad>", "<end>"], initial_alphabet=alphabet, show_progress=False)
    inner.train_from_iterator([_WORDS, *_WORDS.split()], trainer)
    return PreTrainedTokenizerFast(tokenizer_object=inner, pad_token="<pad>", eos_token="<end>", model_max_length=512)


def save(folder, model_type="llama", seed=0, **settings):
    """A decoder, or with `model_type="bert"` an encoder. `settings` go to its configuration."""
    import torch
    from transformers import AutoConfig, AutoModel, AutoModelForCausalLM

    words, is_encoder = tokenizer(), model_type == "bert"
    usual = _SIZES | {"vocab_size": len(words), "pad_token_id": 0, "initializer_range": 0.2}
    usual |= {} if is_encoder else {"num_key_value_heads": 2, "bos_token_id": 1, "eos_token_id": 1}
    torch.manual_seed(seed)
    config = AutoConfig.for_model(model_type, **usual | settings)
    (AutoModel if is_encoder else AutoModelForCausalLM).from_config(config).save_pretrained(folder)
    words.save_pretrained(folder)
    return folder
