"""Models that another process serves: vLLM, llama.cpp and System One servers."""
