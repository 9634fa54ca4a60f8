"""A real llama.cpp server, and the GGUF files that it needs, written from a Llama model's safetensors."""

import contextlib
import json
import socket
import subprocess

import httpx2
import needs
import tenacity

HEADS_OF_ROTATED = {"q_proj": "num_attention_heads", "k_proj": "num_key_value_heads"}


def write_model(folder, path):
    """The model in `folder`, in float32 so that only the arithmetic differs from the local decoder's."""
    gguf = needs.module("gguf")
    config = json.loads((folder / "config.json").read_text())
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])

    tokenizer = json.loads((folder / "tokenizer.json").read_text())
    vocabulary = sorted(tokenizer["model"]["vocab"], key=tokenizer["model"]["vocab"].get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(vocabulary)
    writer.add_token_types([gguf.TokenType.CONTROL if t in special else gguf.TokenType.NORMAL for t in vocabulary])
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer, quiet=True)
    _write_tensors(writer, folder / "model.safetensors", config)


def write_adapter(folder, base_folder, path):
    """The LoRA adapter that peft saved in `folder`."""
    writer = needs.module("gguf").GGUFWriter(path, "llama")
    writer.add_type("adapter")
    writer.add_string("adapter.type", "lora")
    writer.add_float32("adapter.lora.alpha", json.loads((folder / "adapter_config.json").read_text())["lora_alpha"])
    _write_tensors(writer, folder / "adapter_model.safetensors", json.loads((base_folder / "config.json").read_text()))


def _write_tensors(writer, weights, config):
    from safetensors.torch import load_file

    gguf = needs.module("gguf")
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, tensor in load_file(weights).items():
        module, _, factor = name.removeprefix("base_model.model.").removesuffix(".weight").partition(".lora_")
        values = tensor.float().numpy()
        heads = HEADS_OF_ROTATED.get(module.rpartition(".")[2])
        if heads and factor != "A":
            # transformers rotates the two halves of a head, and llama.cpp its neighbouring pairs.
            values = values.reshape(config[heads], 2, -1, values.shape[1]).swapaxes(1, 2).reshape(values.shape)
        writer.add_tensor(f"{names.get_name(module)}.weight{f'.lora_{factor.lower()}' if factor else ''}", values)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


@contextlib.contextmanager
def serving(model, *arguments):
    """Yield the address of a server that has loaded the GGUF file `model`."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    address = f"http://127.0.0.1:{port}"
    command = [needs.program("llama-server"), "--model", model, "--port", port, "--offline", "--threads", 1, *arguments]
    with subprocess.Popen(map(str, command), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            for attempt in tenacity.Retrying(stop=tenacity.stop_after_delay(120), wait=tenacity.wait_fixed(0.2)):
                assert server.poll() is None, "llama-server stopped"
                with attempt:
                    httpx2.get(f"{address}/health", trust_env=False).raise_for_status()
            yield address
        finally:
            server.kill()
