"""A Hugging Face decoder that answers with logits for chosen tokens at chosen places, and generates nothing."""
