"""Features from a pretrained network. Only ``network`` imports PyTorch, and only when needed."""
